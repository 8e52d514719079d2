"""How costs grow: planning with the ranks, time and memory with the problem, and the time to compile."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

from common.baselines import Baselines, by_hand_contenders, openmp_contenders
from common.kernels import BY_NAME, EXAMPLES, PROGRAMS, ROOT, Kernel
from common.setup import Setup
from common.timing import WITH_PEAK_MEMORY, figures, on_cores, paired, peak_bytes, print_row, seconds_to_run
from runs import mix, mpirun, require_same, run
from same_as_serial import sources_in

RANKS = [4, 100, 1000, 10_000, 100_000]
PLANS = {
    "rows": "Laying out an array by rows",
    "tiles": "Laying out an array by tiles",
    "reflect": "A `reflect` of tiles, with corners",
    "ghosts": "Asking two neighbours for 128 rows, in an indirect loop",
    "gmove": "A `gmove` that shifts by a row",
}


@dataclass
class Growth:
    """The larger N has ten times the arithmetic. Where memory is the bound, neither fits in a cache."""

    name: str
    sizes: tuple[int, int]
    steps: int
    array_bytes: Callable[[int], int]

    def kernel(self, size: int) -> Kernel:
        return replace(BY_NAME[self.name], macros={"N": size, "STEPS": self.steps})


GROWTHS = [
    Growth("nbody", (8192, 25905), 2, lambda n: 7 * 8 * n),
    Growth("matmul", (1400, 3016), 1, lambda n: 3 * 8 * n**2),
    Growth("jacobi", (3000, 9487), 6, lambda n: 2 * 8 * n**2),
    Growth("stencil27", (200, 431), 6, lambda n: 2 * 8 * n**3),
    Growth("kmeans", (500_000, 5_000_000), 2, lambda n: 16 * 8 * n),
    Growth("histogram", (16_000_000, 160_000_000), 4, lambda n: 8 * n),
]


def print_planning(xmpcc: Path, scratch: Path, repeats: int) -> None:
    binary, planner = scratch / "planning", xmpcc.parents[1] / "runtime/libxmpdev_pure.a"
    includes = [f"-I{ROOT / folder}" for folder in ("runtime", "include/xmpdev")]
    run(["g++", "-std=c++20", "-O2", *includes, PROGRAMS / "planning.cpp", planner, "-lfmt", "-o", binary])
    rounds = [[figures(run([binary, str(ranks)]).output) for ranks in RANKS] for _ in range(repeats)]
    print_row(["One rank's planning", *(f"{ranks:,} ranks" for ranks in RANKS), "Most over first"], True)
    for name, title in PLANS.items():
        times = [min(each[name] for each in runs) for runs in zip(*rounds)]
        growth = max(times) / times[0]
        cells = [f"{seconds * 1e6:.2f} us" for seconds in times]
        print_row([title, *cells, f"{growth:.2f}"])


def expected_output(kernel: Kernel, baselines: Baselines) -> str:
    contenders = by_hand_contenders(kernel, baselines.by_hand(kernel), 1)
    contenders = contenders or openmp_contenders(kernel, baselines.openmp(kernel), 1)
    return run(*next(iter(contenders.values()))).output


def print_growth(growth: Growth, xmpcc: Path, scratch: Path, baselines: Baselines, repeats: int) -> None:
    kernels = [growth.kernel(size) for size in growth.sizes]
    binaries = [kernel.build(xmpcc, scratch / f"size{at}") for at, kernel in enumerate(kernels)]
    launch = [*on_cores(1), *mpirun(1), *WITH_PEAK_MEMORY]
    small, large = zip(*([run([*launch, binary], mix("cpu")) for binary in binaries] for _ in range(repeats)))
    for kernel, outcomes in zip(kernels, (small, large)):
        expected = expected_output(kernel, baselines)
        for outcome in outcomes:
            require_same(expected, outcome.output, relative=1e-9)

    less, more = (kernel.work(dict(kernel.macros)).operations for kernel in kernels)
    slower = paired([outcome.seconds for outcome in large], [outcome.seconds for outcome in small])
    excess = slower / (more / less)
    arrays = growth.array_bytes(growth.sizes[1])
    before = (max(map(peak_bytes, small)) - growth.array_bytes(growth.sizes[0])) / 1e6
    after = (max(map(peak_bytes, large)) - arrays) / 1e6
    cells = [
        f"{growth.name}, N={growth.sizes[0]:,} to {growth.sizes[1]:,}",
        f"{more / less:.1f}x",
        f"{slower:.1f}x",
        f"{excess:.2f}",
        f"{arrays / 1e6:.0f} MB",
        f"{before:.0f} to {after:.0f} MB",
    ]
    print_row(cells)


def print_compiling(xmpcc: Path, scratch: Path, repeats: int) -> None:
    print_row(["Program", "`xmpcc -O2 --no-cuda`"], True)
    for source in [*sources_in(EXAMPLES), *sources_in(PROGRAMS / "kernels")]:
        command: list[str | Path] = [xmpcc, "-O2", "--no-cuda", f"-I{EXAMPLES}", source, "-o", scratch / "compiled"]
        print_row([source.name, f"{seconds_to_run(command, repeats):.2f} s"])


def measure(setup: Setup) -> None:
    xmpcc, scratch, repeats = setup.xmpcc, setup.scratch, setup.repeats
    print_planning(xmpcc, scratch, repeats)
    print()
    titles = ["Arithmetic", "Time", "Time over arithmetic", "The larger's arrays", "Peak memory beyond the arrays"]
    print_row(["On 1 core", *titles], True)
    for growth in GROWTHS:
        print_growth(growth, xmpcc, scratch, setup.baselines, repeats)
    print()
    print_compiling(xmpcc, scratch, repeats)
