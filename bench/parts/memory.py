"""The memory that a rank takes beyond its arrays."""

from __future__ import annotations

from common.kernels import EXAMPLES
from common.setup import Setup
from common.timing import WITH_PEAK_MEMORY, peak_bytes, print_row
from runs import mix, mpirun, run

SIZE = 4096


def measure(setup: Setup) -> None:
    binary = setup.compiled(EXAMPLES / "jacobi.c", "jacobi", f"-DN={SIZE}", "-DSTEPS=2")
    print_row([f"Ranks of jacobi, N={SIZE}", "A rank's arrays and shadows", "Its peak memory beyond those"], True)
    for ranks in (1, 2, 4):
        peak = peak_bytes(run([*mpirun(ranks), *WITH_PEAK_MEMORY, binary], mix("cpu")))
        arrays = (2 * SIZE // ranks + 2) * SIZE * 8
        print_row([str(ranks), f"{arrays / 1e6:.0f} MB", f"{(peak - arrays) / 1e6:.0f} MB"])
