"""Plain loops under xmpcc beside OpenMP, beside code tuned by hand, and beside the roofline."""

from __future__ import annotations

import re
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from common.baselines import (
    by_hand_contenders,
    openmp_contenders,
    require_openblas_core,
    threads,
    tuning,
)
from common.kernels import PROGRAMS, Kernel
from common.pages import BLUE, ORANGE, svg
from common.roofline import Roofline
from common.setup import Setup
from common.timing import Contender, figures, on_cores, paired, print_row
from runs import Failure, mix, mpirun, require_same, run

BASELINES = {"OpenMP": "the same source with OpenMP", "by hand": "code tuned by hand"}
# A way of building or launching a baseline gets no more rounds once it is this much slower than another.
HOPELESS = 1.5


@dataclass
class Programs:
    kernel: Kernel
    ours: Path
    openmp: dict[str, Path]
    by_hand: dict[str, Path]


@dataclass
class Result:
    name: str
    seconds: float
    roofline: str
    speeds: dict[str, float]  # Ours over that of each baseline that the kernel has.


def fastest(versions: dict[str, dict[str, Contender]], repeats: int) -> tuple[dict[str, list[float]], str]:
    """The times of each version's best way, and what they all print. The ways take turns."""
    times: dict[str, dict[str, list[float]]] = {name: {way: [] for way in ways} for name, ways in versions.items()}
    expected = ""
    for _ in range(repeats):
        for name, ways in times.items():
            for way, each in ways.items():
                try:
                    outcome = run(*versions[name][way])
                    expected = expected or outcome.output
                    require_same(expected, outcome.output, relative=1e-9)
                    require_openblas_core(outcome.errors)
                except Failure as failure:
                    raise Failure(f"{name}, {way}: {failure}") from failure
                each.append(outcome.seconds)
            least = min(map(min, ways.values()), default=0.0)
            times[name] = {way: each for way, each in ways.items() if min(each) <= HOPELESS * least}
    return {name: min(ways.values(), key=statistics.median) for name, ways in times.items() if ways}, expected


def time_kernel(programs: Programs, cores: int, roofline: Roofline, repeats: int) -> Result:
    kernel = programs.kernel
    command = [*on_cores(cores), *mpirun(1), *kernel.command(programs.ours)]
    versions: dict[str, dict[str, Contender]] = {
        "OpenMP": openmp_contenders(kernel, programs.openmp, cores),
        "ours": {"xmpcc": (command, {**mix("cpu"), "XMP_CPU_WORKERS": str(cores)})},
        "by hand": by_hand_contenders(kernel, programs.by_hand, cores),
    }
    try:
        results, output = fastest(versions, repeats)
    except Failure as failure:
        raise Failure(f"{kernel.name}, {failure}") from failure
    ours = results.pop("ours")
    seconds = statistics.median(ours)
    least, limit = roofline.bound(kernel.work({**figures(output), **kernel.macros}))
    speeds = {name: paired(times, ours) for name, times in results.items()}
    return Result(kernel.name, seconds, f"{least / seconds:.0%} of {limit}", speeds)


def summary(results: Sequence[Result], cores: int) -> str:
    """A median, since one kernel's huge ratio would carry a mean."""
    lines = []
    for baseline, words in BASELINES.items():
        if speeds := [each.speeds[baseline] for each in results if baseline in each.speeds]:
            lines.append(
                f"- Against {words}, the median speed is **{statistics.median(speeds):.2f}x**. "
                f"The {len(speeds)} benchmarks range from {min(speeds):.2f}x to {max(speeds):.2f}x."
            )
    return "\n".join([f"On {cores} CPU core{'s' * (cores > 1)}:", *lines])


def plot(results: Sequence[Result]) -> str:
    speeds = [speed for each in results for speed in each.speeds.values()]
    script = [
        f"set logscale x 2; set xrange [{min(0.5, 0.9 * min(speeds))}:{max(2, 1.2 * max(speeds))}]; set format x '%gx'",
        f"set yrange [{len(results)}:-1]; set ytics scale 0; set grid xtics ytics linetype 1 linecolor '#e4e4e4'",
        "set xlabel 'Speed of xmpcc over the baseline (right is faster)'; set key outside top center horizontal",
        "set arrow from 1, graph 0 to 1, graph 1 nohead",
        "set ytics (" + ", ".join(f"'{each.name}' {row}" for row, each in enumerate(results)) + ")",
        "$speeds << END",
        *(" ".join(str(each.speeds.get(name, "NaN")) for name in BASELINES) for each in results),
        "END",
        f"plot $speeds using 1:0 pointtype 7 linecolor '{BLUE}' title 'OpenMP', "
        f"'' using 2:0 pointtype 5 linecolor '{ORANGE}' title 'Tuned by hand'",
    ]
    return svg(720, 120 + 18 * len(results), script)


def print_speeds(setup: Setup, all_programs: Sequence[Programs], cores: int) -> None:
    probe = setup.baselines.built("gcc", PROGRAMS / "roofline.c", tuning())
    # A shared machine may lend a core elsewhere for a second at a time.
    probes = [figures(run([*on_cores(cores), probe], threads(cores)).output) for _ in range(setup.repeats)]
    roofline = Roofline({name: max(each[name] for each in probes) for name in probes[0]})
    results = [time_kernel(programs, cores, roofline, setup.repeats) for programs in all_programs]
    results.sort(key=lambda each: -each.speeds.get("OpenMP", 0))

    print(summary(results, cores), end="\n\n")
    setup.print_plot(f"kernels-{cores}.svg", "Each kernel's speed over its baselines'", plot(results))
    print_row(["Kernel", "Time", "Speed over OpenMP", "Over code tuned by hand", "Share of the roofline"], True)
    for each in results:
        speeds = [f"{each.speeds[name]:.2f}x" if name in each.speeds else "" for name in BASELINES]
        print_row([each.name, f"{each.seconds:.3f} s", *speeds, each.roofline])
    double, single, read = (roofline.rates[name] / 1e9 for name in ("double", "float", "read"))
    print(
        f"\nThe measured peaks are {double:.0f} Gflop/s in `double` and {single:.0f} in `float`, "
        f"{read:.0f} GB/s reading, and {roofline.traffic / 1e9:.0f} GB/s reading and writing.\n"
    )


def lines_of_code(source: Path) -> int:
    """Those with more than comments and white space."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", source.read_text(), flags=re.DOTALL)
    return sum(bool(line.strip()) for line in text.splitlines())


def print_sizes(kernels: Sequence[Kernel]) -> None:
    shared = lines_of_code(PROGRAMS / "by_hand/slab.h")
    print_row(["Kernel", "Size", "Lines of code", "Directives among them", "Lines by hand"], True)
    for kernel in kernels:
        size = " ".join(f"{name}={value}" for name, value in kernel.macros.items())
        directives = kernel.source.read_text().count("#pragma xmp")
        by_hand = f"{lines_of_code(kernel.by_hand)} + {shared} shared" if kernel.by_hand else ""
        print_row([kernel.name, size, str(lines_of_code(kernel.source)), str(directives), by_hand])


def measure(setup: Setup) -> None:
    baselines = setup.baselines
    all_programs = [
        Programs(
            each, each.build(setup.xmpcc, setup.scratch / each.name), baselines.openmp(each), baselines.by_hand(each)
        )
        for each in setup.kernels
    ]
    for cores in setup.cores:
        print_speeds(setup, all_programs, cores)
    if not setup.is_brief:
        print_sizes(setup.kernels)
