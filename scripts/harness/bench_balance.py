"""The balancer beside each side alone and beside a sweep of fixed ratios, with one CPU worker and one device."""

from __future__ import annotations

import subprocess
from dataclasses import dataclass
from pathlib import Path

from runs import mix, mpirun, run
from timing import Contender, compiled, edited, print_row, race, verdict

SLACK = 1.03


@dataclass
class Example:
    name: str
    flags: list[str]
    efficiency: float | None = None  # The target, if it has one.


EXAMPLES = [
    Example("nbody", ["-DN=8192", "-DSTEPS=8"], 0.95),
    Example("matmul", ["-DN=1500"], 0.90),
    Example("cky", ["-DN=150000"], 0.90),
    Example("jacobi", ["-DN=2048", "-DSTEPS=40"]),
    Example("logreg", ["-DN=500000", "-DSTEPS=20"]),
    Example("advection", ["-DN=224", "-DSTEPS=40", "-DCOLUMNS=1"]),
]


@dataclass
class Sweep:
    title: str
    fixed: dict[float, float]  # Seconds, by ratio.
    adaptive: float
    adaptive_ratio: float


def sweep(root: Path, scratch: Path, example: Example, kind: str, repeats: int) -> Sweep:
    source = root / "examples" / f"{example.name}.c"
    binary = fixable = compiled(root, source, scratch / "adaptive", *example.flags)
    if " schedule(dynamic)" in source.read_text():  # A fixed ratio applies only without a schedule.
        unscheduled = edited(source, scratch / "unscheduled.c", {" schedule(dynamic)": ""})
        fixable = compiled(root, unscheduled, scratch / "fixable", *example.flags)
    settings = {**mix("auto", kind), "XMP_CPU_WORKERS": "1"}

    def at(ratio: float) -> Contender:
        return [*mpirun(1), fixable], {**settings, "XMP_DEVICE_RATIO": str(ratio)}

    # The ratios crowd around the one at which the sides' speeds alone would balance.
    cpu, device = race({"cpu": at(0), "device": at(1)}, 1).values()
    ratios = sorted({0, 1, *(round(cpu * f / (cpu * f + device), 3) for f in (0.4, 0.7, 0.85, 1, 1.2, 2))})
    adaptive: Contender = ([*mpirun(1), binary], settings)
    *fixed, seconds = race({**{str(ratio): at(ratio) for ratio in ratios}, "adaptive": adaptive}, repeats, min).values()
    iterations = run(*adaptive).iterations
    title = f"{example.name}, {example.flags[0].removeprefix('-D')}"
    return Sweep(title, dict(zip(ratios, fixed, strict=True)), seconds, iterations[kind] / sum(iterations.values()))


def plot(sweeps: list[Sweep], path: Path) -> None:
    script = [
        "set terminal svg size 960,560 font 'sans,12' background '#ffffff'",
        "set multiplot layout 2,3",
        "set xlabel 'fixed device ratio'; set ylabel 'time over the best'; set key top left; set grid",
    ]
    for each in sweeps:
        best = min(each.fixed.values())
        near = {ratio: seconds / best for ratio, seconds in each.fixed.items() if seconds < 3 * best}
        script += [
            f"set title '{each.title}'; set yrange [0.8:*]",
            "plot '-' with linespoints pointtype 7 pointsize 0.5 linecolor '#1f5fa8' title 'fixed', "
            f"{each.adaptive / best} linecolor '#d9480f' linewidth 2 title 'automatic'",
            *(f"{ratio} {time}" for ratio, time in near.items()),
            "e",
        ]
    picture = subprocess.run(["gnuplot"], input="\n".join(script), text=True, capture_output=True, check=True)
    path.write_text(picture.stdout)


def print_overhead(root: Path, scratch: Path, kind: str, repeats: int) -> None:
    calls = 200_000
    binary = compiled(root, root / "scripts/harness/tiny_loop.c", scratch / "tiny", f"-DCALLS={calls}")
    (seconds,) = race({"tiny": ([*mpirun(1), binary], mix("auto", kind))}, repeats).values()
    micros = seconds / calls * 1e6
    print_row(["With a device present", "Measured", "Target"], True)
    print_row(["A call of a tiny loop with a reduction", f"{micros:.2f} us", verdict("10 us", micros <= 10)])


def print_balance(root: Path, scratch: Path, kind: str, repeats: int) -> None:
    heading = ["Program", "CPU alone", "Device alone", "Automatic", "Its iterations on the device", "Efficiency"]
    print_row([*heading, "Best fixed ratio", "Time over that ratio's"], True)
    sweeps = []
    for example in EXAMPLES:
        sweeps.append(result := sweep(root, scratch, example, kind, repeats))
        cpu, device = result.fixed[0], result.fixed[1]
        efficiency = 1 / result.adaptive / (1 / cpu + 1 / device)
        target = (
            f" ({verdict(str(example.efficiency), efficiency >= example.efficiency)})" if example.efficiency else ""
        )
        ratio, best = min(result.fixed.items(), key=lambda item: item[1])
        over = result.adaptive / best
        times = [f"{seconds:.3f} s" for seconds in (cpu, device, result.adaptive)]
        cells = [f"{result.adaptive_ratio:.2f}", f"{efficiency:.2f}{target}", f"{ratio:.2f}"]
        print_row([result.title, *times, *cells, f"{over:.3f} ({verdict(str(SLACK), over <= SLACK)})"])
    plot(sweeps, root / "build/balance.svg")
    print("\nThe plot is build/balance.svg.\n")
    print_overhead(root, scratch, kind, repeats)
