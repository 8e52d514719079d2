"""The GPU bundle's timings: the mixes of workers beside each other, and a GPU's steps beside their yardsticks."""

from __future__ import annotations

import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from bundle_benchmarks import Benchmark
from runs import Failure, mix, mpirun, require_same, run
from timing import Contender, figures, paired, print_row, verdict

HYBRID_OVER_DEVICE = 0.98
OVER_HAND = 0.9
SHARE_OF_COPY = 0.8


@dataclass
class Timings:
    """The seconds of each contender's short and long runs."""

    benchmark: Benchmark
    short: dict[str, list[float]]
    long: dict[str, list[float]]
    printed: dict[str, float]

    def step(self, name: str) -> float | None:
        """Its seconds, or None if the contender was absent or noise has swallowed the difference."""
        if name not in self.long:
            return None
        fewer, more = self.benchmark.steps
        seconds = (statistics.median(self.long[name]) - statistics.median(self.short[name])) / (more - fewer)
        return seconds if seconds > 0 else None


def contenders_of(bundle: Path, benchmark: Benchmark, kind: str) -> dict[str, Contender]:
    """Those that can run here. Finding that out also fills the caches of compiled kernels."""
    command: list[str | Path] = [*mpirun(1), bundle / "benchmarks" / benchmark.name]
    contenders: dict[str, Contender] = {name: (command, mix(name, kind)) for name in ("cpu", "device", "auto")}
    run(command, {**mix("device", kind), "STEPS": "1"})
    for name in benchmark.rivals:
        try:
            run([bundle / "by_hand" / name], {"STEPS": "1"})
            contenders[name] = ([bundle / "by_hand" / name], {})
        except Failure as failure:
            if name != "cublas":
                raise
            print(f"warning: going on without cuBLAS: {failure}", file=sys.stderr)
    return contenders


def time_steps(contenders: dict[str, Contender], steps: int, repeats: int) -> tuple[dict[str, list[float]], str]:
    """The contenders take turns, and must all print the same, which is returned too."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    expected = ""
    for _ in range(repeats):
        for name, (command, settings) in contenders.items():
            try:
                outcome = run(command, {**settings, "STEPS": str(steps)})
                expected = expected or outcome.output
                require_same(expected, outcome.output, relative=1e-9)
            except Failure as failure:
                raise Failure(f"{name}, {steps} steps: {failure}") from failure
            times[name].append(outcome.seconds)
    return times, expected


def measure(bundle: Path, benchmark: Benchmark, kind: str, repeats: int) -> Timings:
    """The CPU workers alone are spared the long run."""
    contenders = contenders_of(bundle, benchmark, kind)
    short, _ = time_steps(contenders, benchmark.steps[0], repeats)
    del contenders["cpu"]
    long, output = time_steps(contenders, benchmark.steps[1], repeats)
    return Timings(benchmark, short, long, figures(output))


def print_mixes(timings: Timings) -> None:
    for steps, times in zip(timings.benchmark.steps, (timings.short, timings.long)):
        cells = [
            f"{statistics.median(times[name]):.4f} s" if name in times else "" for name in ("cpu", "device", "auto")
        ]
        speed = paired(times["device"], times["auto"])
        outcome = verdict(str(HYBRID_OVER_DEVICE), speed >= HYBRID_OVER_DEVICE)
        print_row([timings.benchmark.name, str(steps), *cells, f"{speed:.3f}x ({outcome})"])


def over_rival(timings: Timings, rival: str, seconds: float) -> str:
    theirs = timings.step(rival)
    if theirs is None:
        return "not measured"
    outcome = "" if rival == "cublas" else f" ({verdict(str(OVER_HAND), theirs / seconds >= OVER_HAND)})"
    return f"{theirs / seconds:.2f}x of {theirs * 1e3:.3f} ms{outcome}"


def print_step(timings: Timings, copy_rate: float | None) -> None:
    benchmark, seconds = timings.benchmark, timings.step("device")
    if seconds is None:
        print_row([benchmark.name, "lost in the noise", *[""] * 5])
        return
    work = benchmark.kernel.work({**timings.printed, **benchmark.kernel.macros, "STEPS": 1})
    rate = (work.read + work.written) / seconds
    share = ""
    if copy_rate and rate:
        outcome = verdict(str(SHARE_OF_COPY), rate / copy_rate >= SHARE_OF_COPY)
        share = f"{rate / copy_rate:.2f}" + (f" ({outcome})" if benchmark.is_stencil else "")
    rates = [f"{work.operations / seconds / 1e9:.1f}", f"{rate / 1e9:.1f}" if rate else ""]
    rivals = [
        over_rival(timings, name, seconds) if name in benchmark.rivals else ""
        for name in (benchmark.kernel_name, "cublas")
    ]
    print_row([benchmark.name, f"{seconds * 1e3:.3f} ms", *rates, share, *rivals])


def time_all(bundle: Path, benchmarks: Sequence[Benchmark], kind: str, repeats: int) -> int:
    """Return how many benchmarks failed. The others are timed all the same."""
    copy_rate = figures(run([bundle / "by_hand/copy"]).output)["copy"] if kind == "cuda" else None
    if copy_rate:
        print(f"A copy within the GPU reads and writes {copy_rate / 1e9:.0f} GB/s.\n")
    measured, failures = [], []
    print_row(["Whole run", "Steps", "CPU only", "Device only", "Hybrid", "Hybrid's speed over the device's"], True)
    for benchmark in benchmarks:
        try:
            measured.append(measure(bundle, benchmark, kind, repeats))
            print_mixes(measured[-1])
        except Failure as failure:
            failures.append(f"FAIL {benchmark.name}: {failure}")
            print_row([benchmark.name, "FAIL", *[""] * 4])
    print()
    titles = ["Time", "Gflop/s", "GB/s", "Share of a copy's", "Speed over CUDA by hand", "Over cuBLAS"]
    print_row(["A step on the device", *titles], True)
    for timings in measured:
        print_step(timings, copy_rate)
    print("", *failures, sep="\n")
    return len(failures)
