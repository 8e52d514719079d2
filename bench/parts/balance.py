"""The balancer beside each side alone and beside a sweep of fixed ratios, with one CPU worker and one device."""

from __future__ import annotations

from dataclasses import dataclass

from common.kernels import EXAMPLES
from common.pages import BLUE, ORANGE, svg
from common.setup import Setup
from common.timing import Contender, edited, paired, print_row, race, rounds
from runs import mix, mpirun

# The performance page has the first two: one that gains from a slow device, and one that cannot.
FLAGS = {
    "nbody": ["-DN=8192", "-DSTEPS=8"],
    "jacobi": ["-DN=2048", "-DSTEPS=40"],
    "matmul": ["-DN=1400"],
    "cky": ["-DN=150000"],
    "logreg": ["-DN=300000", "-DSTEPS=20"],
    "advection": ["-DN=192", "-DSTEPS=40", "-DCOLUMNS=1"],
}


@dataclass
class Sweep:
    title: str
    fixed: dict[float, float]  # Seconds, by ratio.
    best_ratio: float
    over_best: float  # The balancer's time over that ratio's.


def sweep(setup: Setup, name: str) -> Sweep:
    source, flags = EXAMPLES / f"{name}.c", FLAGS[name]
    binary = fixable = setup.compiled(source, "adaptive", *flags)
    if " schedule(dynamic)" in source.read_text():  # A fixed ratio applies only without a schedule.
        unscheduled = edited(source, setup.scratch / "unscheduled.c", {" schedule(dynamic)": ""})
        fixable = setup.compiled(unscheduled, "fixable", *flags)
    settings = {**mix("auto", setup.device), "XMP_CPU_WORKERS": "1"}

    def at(ratio: float) -> Contender:
        return [*mpirun(1), fixable], {**settings, "XMP_DEVICE_RATIO": str(ratio)}

    # The ratios crowd around the one at which the sides' speeds alone would balance.
    cpu, device = race({"cpu": at(0), "device": at(1)}, 1).values()
    ratios = sorted({round(cpu * f / (cpu * f + device), 3) for f in (0.4, 0.7, 0.85, 1, 1.2, 2)})
    times = race({str(ratio): at(ratio) for ratio in ratios}, 1 if setup.is_brief else 2).values()
    curve = {0.0: cpu, **dict(zip(ratios, times)), 1.0: device}
    best = min(curve, key=curve.__getitem__)

    # The best of many noisy times is too low, so that ratio is timed afresh.
    final = rounds({"adaptive": ([*mpirun(1), binary], settings), "best": at(best)}, setup.repeats + 2)
    return Sweep(f"{name}, {flags[0].removeprefix('-D')}", curve, best, paired(final["adaptive"], final["best"]))


def plot(sweeps: list[Sweep]) -> str:
    rows = (len(sweeps) + 1) // 2
    script = [
        f"set multiplot layout {rows},2",
        "set xlabel 'Fixed share of the device'; set ylabel 'Time over the best'; set key top left",
    ]
    for each in sweeps:
        best = min(each.fixed.values())
        near = {ratio: seconds / best for ratio, seconds in each.fixed.items() if seconds < 3 * best}
        script += [
            f"set title '{each.title}'; set xrange [0:{max(0.1, *near)}]",
            f"set yrange [{min(0.8, each.over_best)}:{1.25 * max(each.over_best, *near.values())}]",
            f"plot '-' with linespoints pointtype 7 pointsize 0.5 linecolor '{BLUE}' title 'fixed', "
            f"{each.over_best} linecolor '{ORANGE}' linewidth 2 title 'automatic'",
            *(f"{ratio} {time}" for ratio, time in near.items()),
            "e",
        ]
    return svg(800, 300 * rows, script)


def measure(setup: Setup) -> None:
    sweeps = [sweep(setup, name) for name in list(FLAGS)[: 2 if setup.is_brief else None]]
    setup.print_plot("balance.svg", "Time at each fixed split, with the automatic split as a line", plot(sweeps))
    print_row(["Program", "CPU alone", "Device alone", "Best fixed ratio", "Automatic time over that ratio's"], True)
    for each in sweeps:
        alone = [f"{each.fixed[ratio]:.2f} s" for ratio in (0, 1)]
        print_row([each.title, *alone, f"{each.best_ratio:.2f}", f"{each.over_best:.2f}"])
