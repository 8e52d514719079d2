"""Sparse conjugate gradients across ranks: against PETSc, and what the inspection, the messages and the memory cost."""

from __future__ import annotations

import statistics
from pathlib import Path

from common.kernels import EXAMPLES, PROGRAMS
from common.setup import Setup
from common.timing import WITH_PEAK_MEMORY, on_cores, paired, peak_bytes, print_row, rounds
from runs import mix, mpirun, run

ROWS, STEPS = 1_000_000, 100
ONE_WORKER = {**mix("cpu"), "XMP_CPU_WORKERS": "1"}


def remote_columns(ranks: int) -> int:
    """How many distinct elements of other ranks the rows of the example's matrix use, summed over the ranks."""
    block = -(-ROWS // ranks)

    def reach(row: int) -> int:
        return 1 + 16 * row // ROWS

    used = set()
    for edge in range(block, ROWS, block):
        for row in range(edge - 16**2, edge + 16**2):
            for k in range(-reach(row), reach(row) + 1):
                column = row + k * abs(k)
                if abs(k) <= reach(column) and column // block != row // block:
                    used.add((row // block, column))
    return len(used)


def built_with_petsc(setup: Setup) -> Path:
    binary, flags = setup.scratch / "petsc_cg", run(["pkg-config", "--cflags", "--libs", "petsc"]).output.split()
    sizes = [f"-DROWS={ROWS}", f"-DSTEPS={STEPS}"]
    run(["mpicc", "-O2", f"-I{EXAMPLES}", *sizes, PROGRAMS / "by_hand/petsc_cg.c", *flags, "-o", binary])
    return binary


def measure(setup: Setup) -> None:
    whole, bare = (
        setup.compiled(EXAMPLES / "sparse_cg.c", f"cg{steps}", f"-DN={ROWS}", f"-DSTEPS={steps}")
        for steps in (STEPS, 0)
    )
    launch = [*on_cores(2), *mpirun(2)]
    petsc, one_thread = built_with_petsc(setup), {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    times = rounds({"petsc": ([*launch, petsc], one_thread), "ours": ([*launch, whole], ONE_WORKER)}, setup.repeats)
    # With no steps, the example inspects the matrix and multiplies by it once.
    first = rounds({"ours": ([*launch, bare], ONE_WORKER)}, setup.repeats)["ours"]
    steps = [(long - short) / STEPS for long, short in zip(times["ours"], first)]
    print_row([f"sparse_cg on 2 ranks, {ROWS:,} rows, {STEPS} steps", "Figure"], True)
    print_row(["Time, with the inspection", f"{statistics.median(times['ours']):.2f} s"])
    print_row(["Speed over PETSc's, without its assembly", f"{paired(times['petsc'], times['ours']):.2f}x"])
    print_row(["The inspection and the first product", f"{paired(first, steps):.1f} steps"])
    print()
    print_row(["Ranks", "A step's bytes, over those of the distinct remote elements", "A rank's peak memory"], True)
    for ranks in (1, 2, 4):
        long, short = (run([*mpirun(ranks), *WITH_PEAK_MEMORY, each], ONE_WORKER) for each in (whole, bare))
        sent = (long.moved("mpi", "d") - short.moved("mpi", "d")) / STEPS
        ratio = f"{sent / (8 * remote_columns(ranks)):.2f}" if ranks > 1 else ""
        print_row([str(ranks), ratio, f"{peak_bytes(long) / 1e6:.0f} MB"])
