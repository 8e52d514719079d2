"""Common shapes of loops under xmpcc, beside the best of gcc, Clang and Clang's Polly."""

from __future__ import annotations

import contextlib
import statistics
from pathlib import Path

from common.baselines import COMPILERS, threads
from common.kernels import EXAMPLES, PROGRAMS
from common.openmp import with_openmp
from common.setup import Setup
from common.timing import Contender, on_cores, paired, print_row
from parts.kernels import fastest
from runs import Failure, mix, mpirun, require_same, run

SHAPES = PROGRAMS / "shapes"
POLLY = ["-mllvm", "-polly"]
# The additions and multiplications of the sums, by which the triangles are compared with the rectangle.
OPERATIONS = {
    "product": 2 * 900 * 1000 * 1100,
    "gram": 1200 * 1201 * 1000,
    "mirrored": 900 * 899 * 1000,
    "triangular_factor": 900 * 901 * 1000,
    "triangular_in_place": 900 * 899 * 1000,
}


def baselines_of(setup: Setup, source: Path, cores: int) -> dict[str, Path]:
    """On several cores, the serial builds take part too, since threads can slow a short loop down."""
    build, flags = setup.baselines.built, [f"-I{SHAPES}"]
    binaries = {name: build(name, source, flags) for name in COMPILERS}
    expected = run([binaries["gcc"]]).output
    pollies = {"Polly": POLLY}
    if cores > 1:
        copy = with_openmp(source, setup.baselines.folder / source.name)
        binaries |= {f"{name} with OpenMP": build(name, copy, flags) for name in COMPILERS}
        pollies["parallel Polly"] = [*POLLY, "-mllvm", "-polly-parallel"]
    for name, options in pollies.items():
        # Polly 19 crashes on some of these loops, and gives a wrong answer for others. It then takes no part.
        with contextlib.suppress(Failure):
            binary = build("clang", source, [*flags, *options], ["-lgomp"])
            require_same(expected, run([binary], threads(cores)).output, relative=1e-9)
            binaries[name] = binary
    return binaries


def race(setup: Setup, source: Path, ours: Path, cores: int) -> tuple[float, float]:
    """Our seconds, and our speed over the fastest baseline's."""
    prefix = on_cores(cores)
    others: dict[str, Contender] = {
        name: ([*prefix, binary], threads(cores)) for name, binary in baselines_of(setup, source, cores).items()
    }
    own: Contender = ([*prefix, *mpirun(1), ours], {**mix("cpu"), "XMP_CPU_WORKERS": str(cores)})
    try:
        times, _ = fastest({"best": others, "ours": {"xmpcc": own}}, setup.repeats)
    except Failure as failure:
        raise Failure(f"{source.stem}, {failure}") from failure
    return statistics.median(times["ours"]), paired(times["best"], times["ours"])


def measure(setup: Setup) -> None:
    rows = []
    for source in sorted(SHAPES.glob("*.c")):
        ours = setup.scratch / source.stem
        run([setup.xmpcc, "-O2", "--no-cuda", f"-I{EXAMPLES}", source, "-o", ours])
        rows.append((source.stem, race(setup, source, ours, 1), race(setup, source, ours, 2)))
    rows.sort(key=lambda row: -row[1][1])
    one = statistics.geometric_mean(speed for _, (_, speed), _ in rows)
    two = statistics.geometric_mean(speed for _, _, (_, speed) in rows)
    print(f"The geometric mean of the {len(rows)} speeds is **{one:.2f}x** on one core, and **{two:.2f}x** on two.\n")
    print_row(["Shape", "Time on one core", "Gflop/s", "Speed over the best, on one core", "On two"], True)
    for name, (seconds, speed), (_, shared_speed) in rows:
        rate = f"{OPERATIONS[name] / seconds / 1e9:.0f}" if name in OPERATIONS else ""
        print_row([name, f"{seconds:.3f} s", rate, f"{speed:.2f}x", f"{shared_speed:.2f}x"])
