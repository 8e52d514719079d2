"""Plain loops under xmpcc beside OpenMP, beside code tuned by hand, and beside the roofline."""

from __future__ import annotations

import re
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from common.baselines import (
    Baselines,
    by_hand_contenders,
    openmp_contenders,
    require_openblas_core,
    threads,
    tuning,
    uses_openblas,
)
from common.kernels import PROGRAMS, Kernel
from common.roofline import Roofline
from common.timing import Contender, figures, on_cores, paired, print_row, verdict
from runs import Failure, mix, mpirun, require_same, run

MEAN_OVER_OPENMP = 2
LEAST_OVER_OPENMP = 0.97
OVER_HAND = 0.95
OVER_OPENBLAS = 0.85
# A way of building or launching a baseline gets no more rounds once it is this much slower than another.
HOPELESS = 1.5


@dataclass
class Programs:
    kernel: Kernel
    ours: Path
    openmp: dict[str, Path]
    by_hand: dict[str, Path]


@dataclass
class Fastest:
    """The best way of running one version of a program."""

    way: str
    times: list[float]

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)


def fastest(versions: dict[str, dict[str, Contender]], repeats: int) -> tuple[dict[str, Fastest], str]:
    """Time all the ways of each version in turns. Also return what they print, on which they must agree."""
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
    ranked = {name: [Fastest(*way) for way in ways.items()] for name, ways in times.items() if ways}
    return {name: min(ways, key=lambda way: way.seconds) for name, ways in ranked.items()}, expected


def print_kernel(programs: Programs, cores: int, roofline: Roofline, repeats: int) -> dict[str, float]:
    """Return our speed over each baseline that the kernel has."""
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
    speeds = {name: paired(result.times, ours.times) for name, result in results.items()}
    least, limit = roofline.bound(kernel.work({**figures(output), **kernel.macros}))
    cells = [kernel.name, f"{ours.seconds:.4f} s", f"{least / ours.seconds:.0%} of {limit}"]
    for name, target in targets(kernel).items():
        if name in results:
            speed = f"{speeds[name]:.2f}x ({verdict(str(target), speeds[name] >= target)})"
            cells += [f"{results[name].seconds:.4f} s ({results[name].way})", speed]
        else:
            cells += ["", ""]
    print_row(cells)
    return speeds


def targets(kernel: Kernel) -> dict[str, float]:
    is_library = kernel.by_hand is not None and uses_openblas(kernel.by_hand)
    return {"OpenMP": LEAST_OVER_OPENMP, "by hand": OVER_OPENBLAS if is_library else OVER_HAND}


def print_summary(kernels: Sequence[Kernel], speeds: Sequence[dict[str, float]]) -> None:
    print_row(["Speed over", "Kernels", "Geometric mean", "Least", "Kernels under their target"], True)
    for name in ("OpenMP", "by hand"):
        rows = [(each[name], kernel) for kernel, each in zip(kernels, speeds) if name in each]
        if rows:
            mean = statistics.geometric_mean(speed for speed, _ in rows)
            outcome = f" ({verdict(str(MEAN_OVER_OPENMP), mean >= MEAN_OVER_OPENMP)})" if name == "OpenMP" else ""
            missed = ", ".join(kernel.name for speed, kernel in rows if speed < targets(kernel)[name])
            least = min(speed for speed, _ in rows)
            print_row([name, str(len(rows)), f"{mean:.2f}x{outcome}", f"{least:.2f}x", missed or "none"])


def print_speeds(all_programs: Sequence[Programs], baselines: Baselines, cores: int, repeats: int) -> None:
    probe = baselines.built("gcc", PROGRAMS / "roofline.c", tuning())
    # A shared machine may lend a core elsewhere for a second at a time.
    probes = [figures(run([*on_cores(cores), probe], threads(cores)).output) for _ in range(repeats)]
    roofline = Roofline({name: max(each[name] for each in probes) for name in probes[0]})
    title = f"On {cores} core{'s' if cores > 1 else ''}"
    rates = [f"{roofline.rates[name] / 1e9:.0f} Gflop/s" for name in ("double", "float")]
    rates += [f"{rate / 1e9:.1f} GB/s" for rate in (roofline.rates["read"], roofline.traffic)]
    print_row([title, "In double", "In float", "Reading", "Reading and writing"], True)
    print_row(["Measured peak", *rates])
    print()
    print_row([title, "xmpcc", "Roofline", "OpenMP", "Speed over that", "By hand", "Speed over that"], True)
    speeds = [print_kernel(programs, cores, roofline, repeats) for programs in all_programs]
    print()
    print_summary([programs.kernel for programs in all_programs], speeds)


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


def print_kernels(
    xmpcc: Path, scratch: Path, kept: Path, kernels: Sequence[Kernel], core_counts: Sequence[int], repeats: int
) -> None:
    """The baselines' binaries stay in `kept` for the next run."""
    baselines = Baselines(kept)
    all_programs = [
        Programs(each, each.build(xmpcc, scratch / each.name), baselines.openmp(each), baselines.by_hand(each))
        for each in kernels
    ]
    for cores in core_counts:
        print_speeds(all_programs, baselines, cores, repeats)
        print()
    print_sizes(kernels)
