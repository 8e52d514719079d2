"""The balancer beside each side alone and beside a sweep of fixed ratios, with one CPU worker and one device."""

from __future__ import annotations

import subprocess
from dataclasses import dataclass
from pathlib import Path

from common.timing import Contender, compiled, edited, paired, print_row, race, rounds, verdict
from runs import mix, mpirun

SLACK = 1.03


@dataclass
class Example:
    name: str
    flags: list[str]
    efficiency: float | None = None  # The target, if it has one.


EXAMPLES = [
    Example("nbody", ["-DN=8192", "-DSTEPS=8"], 0.95),
    Example("matmul", ["-DN=1400"], 0.90),
    Example("cky", ["-DN=150000"], 0.90),
    Example("jacobi", ["-DN=2048", "-DSTEPS=40"]),
    Example("logreg", ["-DN=300000", "-DSTEPS=20"]),
    Example("advection", ["-DN=192", "-DSTEPS=40", "-DCOLUMNS=1"]),
]


@dataclass
class Sweep:
    title: str
    fixed: dict[float, float]  # Seconds, by ratio.
    best_ratio: float
    over_best: float  # The balancer's time over that ratio's.
    efficiency: float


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
    ratios = sorted({round(cpu * f / (cpu * f + device), 3) for f in (0.4, 0.7, 0.85, 1, 1.2, 2)})
    times = race({str(ratio): at(ratio) for ratio in ratios}, 2).values()
    curve = {0.0: cpu, **dict(zip(ratios, times, strict=True)), 1.0: device}
    best = min(curve, key=curve.__getitem__)

    # The best of many noisy times is too low, so that ratio is timed afresh. A far slower device is not.
    contenders: dict[str, Contender] = {"cpu": at(0), "adaptive": ([*mpirun(1), binary], settings), "best": at(best)}
    if device < 5 * cpu:
        contenders["device"] = at(1)
    final = rounds(contenders, repeats + 2)
    devices = final.get("device", [seconds * device / cpu for seconds in final["cpu"]])
    ideal = [1 / (1 / one + 1 / other) for one, other in zip(final["cpu"], devices, strict=True)]
    title = f"{example.name}, {example.flags[0].removeprefix('-D')}"
    return Sweep(title, curve, best, paired(final["adaptive"], final["best"]), paired(ideal, final["adaptive"]))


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
            f"{each.over_best} linecolor '#d9480f' linewidth 2 title 'automatic'",
            *(f"{ratio} {time}" for ratio, time in near.items()),
            "e",
        ]
    picture = subprocess.run(["gnuplot"], input="\n".join(script), text=True, capture_output=True, check=True)
    path.write_text(picture.stdout)


def print_overhead(root: Path, scratch: Path, kind: str, repeats: int) -> None:
    calls = 200_000
    binary = compiled(root, root / "bench/programs/tiny_loop.c", scratch / "tiny", f"-DCALLS={calls}")
    (seconds,) = race({"tiny": ([*mpirun(1), binary], mix("auto", kind))}, repeats).values()
    micros = seconds / calls * 1e6
    print_row(["With a device present", "Measured", "Target"], True)
    print_row(["A call of a tiny loop with a reduction", f"{micros:.2f} us", verdict("10 us", micros <= 10)])


def print_balance(root: Path, scratch: Path, kind: str, repeats: int) -> None:
    print_row(
        ["Program", "CPU alone", "Device alone", "Efficiency", "Best fixed ratio", "Time over that ratio's"], True
    )
    sweeps = []
    for example in EXAMPLES:
        sweeps.append(result := sweep(root, scratch, example, kind, repeats))
        efficiency = f"{result.efficiency:.2f}"
        if example.efficiency:
            efficiency += f" ({verdict(f'{example.efficiency:.2f}', result.efficiency >= example.efficiency)})"
        over = f"{result.over_best:.3f} ({verdict(str(SLACK), result.over_best <= SLACK)})"
        alone = [f"{result.fixed[ratio]:.2f} s" for ratio in (0, 1)]
        print_row([result.title, *alone, efficiency, f"{result.best_ratio:.2f}", over])
    plot(sweeps, root / "build/balance.svg")
    print("\nThe plot is build/balance.svg.\n")
    print_overhead(root, scratch, kind, repeats)
