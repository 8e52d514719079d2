"""Tables of the GPU bundle's results, as Markdown."""

from __future__ import annotations

import statistics
from dataclasses import dataclass

from gpu_bundle.results import Record, title_of


def table(titles: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(cells) + " |" for cells in [titles, *rows]]
    return "\n".join([lines[0], "|---" * len(titles) + "|", *lines[1:]]) if rows else ""


def shown(number: float | None, form: str) -> str:
    return "" if number is None else form.format(number)


def ratio(top: float | None, bottom: float | None) -> float | None:
    return top / bottom if top and bottom else None


@dataclass
class Timings:
    """The runs of one benchmark."""

    name: str
    runs: list[Record]

    @property
    def steps(self) -> list[int]:
        return sorted({each["steps"] for each in self.runs if "steps" in each})

    def seconds(self, workers: str, steps: int | None = None) -> float | None:
        times = [each["seconds"] for each in self.runs if (each["workers"], each.get("steps")) == (workers, steps)]
        return statistics.median(times) if times else None

    def step(self, workers: str) -> float | None:
        """Its seconds, or None if a run is missing or noise has swallowed the difference."""
        short, long = (self.seconds(workers, self.steps[end]) for end in (0, -1))
        if short is None or long is None or long <= short:
            return None
        return (long - short) / (self.steps[-1] - self.steps[0])


def timings_in(records: list[Record]) -> list[Timings]:
    """A benchmark whose runs have disagreed has no figures, since any of them may be the wrong one."""
    wrong = {each["program"] for each in records if each.get("is_wrong")}
    timed = [each for each in records if "seconds" in each and each["program"] not in wrong]
    names = dict.fromkeys(each["program"] for each in timed)
    return [Timings(name, [each for each in timed if each["program"] == name]) for name in names]


def whole_runs(benchmarks: list[Timings]) -> str:
    rows = []
    for each in benchmarks:
        for steps in each.steps:
            cpu, device, both = (each.seconds(workers, steps) for workers in ("cpu", "device", "auto"))
            times = [shown(seconds, "{:.4f} s") for seconds in (cpu, device, both)]
            rows.append([each.name, str(steps), *times, shown(ratio(device, both), "{:.2f}x")])
    return table(["Whole run", "Steps", "CPU only", "GPU only", "Both", "Both, over the GPU's speed"], rows)


def single_steps(benchmarks: list[Timings], copy_rate: float | None) -> str:
    rows = []
    for each in benchmarks:
        if not each.steps or (seconds := each.step("device")) is None:
            continue
        work = each.runs[-1]
        rates = [shown(ratio(work[amount] / 1e9, seconds), "{:.0f}") for amount in ("operations", "bytes")]
        share = shown(ratio(work["bytes"] / seconds, copy_rate), "{:.2f}")
        rivals = [ratio(each.step(f"{name}.cu"), seconds) for name in (each.name.split("-")[0], "cublas")]
        rows.append([each.name, f"{seconds * 1e3:.3f} ms", *rates, share, *(shown(x, "{:.2f}x") for x in rivals)])
    titles = ["Time", "Gflop/s", "GB/s", "Share of a copy's", "Speed over CUDA by hand", "Over cuBLAS"]
    return table(["A step on the GPU", *titles], rows)


def stealing(benchmarks: list[Timings]) -> str:
    mixes = {
        "cpu": "CPU only",
        "one device": "One GPU",
        "device": "All GPUs, or two halves",
        "auto": "Those and the CPU",
    }
    rows = []
    for each in benchmarks:
        if each.steps:
            continue
        loop: Record = next(
            (run["loop"] for run in each.runs if run["workers"] == "device"), {"stealing": "", "workers": []}
        )
        steals = sum(worker["steals_across"] for worker in loop["workers"])
        times = [shown(each.seconds(workers), "{:.4f} s") for workers in mixes]
        rows.append([each.name, *times, loop["stealing"], str(steals)])
    return table(["A loop that steals", *mixes.values(), "The GPUs steal", "Steals between them"], rows)


def report(records: list[Record]) -> str:
    def distinct(field: str) -> str:
        return "; ".join(dict.fromkeys(each[field] for each in records if each.get(field))) or "unknown"

    checks = [each for each in records if "ranks" in each]
    copy_rate = next((each["bytes_a_second"] for each in records if "bytes_a_second" in each), None)
    benchmarks = timings_in(records)
    paragraphs = [
        f"Device: {distinct('device')}. Host: {distinct('host')}. Commit: {distinct('commit')}.",
        "These sizes only test the bundle, and the times mean nothing." * any(each["is_toy"] for each in records),
        f"{sum(each['status'] == 'ok' for each in checks)} of {len(checks)} checks printed the serial answer."
        * bool(checks),
        whole_runs(benchmarks),
        shown(ratio(copy_rate, 1e9), "A copy within the GPU reads and writes {:.0f} GB/s."),
        single_steps(benchmarks, copy_rate),
        stealing(benchmarks),
    ]
    for status, heading in (("FAIL", "Failed"), ("skipped", "Left out")):
        if titles := dict.fromkeys(title_of(each) for each in records if each["status"] == status):
            paragraphs.append(f"{heading}: {'; '.join(titles)}.")
    return "\n\n".join(filter(None, paragraphs))
