"""Puts, the transpose and array I/O beside hand-written MPI, and the memory that the collective routines take."""

from __future__ import annotations

import statistics
from collections import defaultdict

from common.kernels import PROGRAMS
from common.setup import Setup
from common.timing import paired, print_row
from runs import mpirun, run

TITLES = {
    "created": "A put, beside `MPI_Win_create`",
    "allocated": "A put, beside `MPI_Win_allocate`",
    "transpose": "`xmp_transpose`",
    "write": "`xmp_fwrite_darray_all`",
    "read": "`xmp_fread_darray_all`",
}
ROUTINES = ["transpose", "gather", "pack", "sort", "write"]


def measure(setup: Setup) -> None:
    folder, file = PROGRAMS / "local_view", setup.scratch / "array"
    binary = setup.compiled(folder / "race.c", "race")
    times: dict[tuple[str, int], tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for _ in range(5):
        for line in run(["mpirun", "-np", "2", binary, str(3 * setup.repeats), file]).output.splitlines():
            name, count, *seconds = line.split()
            for each, time in zip(times[name, int(count)], seconds):
                each.append(float(time))
    print_row(["On two ranks", "Bytes", "By hand", "Time over that"], True)
    for (name, size), (ours, theirs) in times.items():
        by_hand = f"{statistics.median(theirs) * 1e6:.3f} us"
        print_row([TITLES[name], f"{size:,}", by_hand, f"{paired(ours, theirs):.2f}"])

    print()
    binary = setup.compiled(folder / "memory.c", "memory")
    print_row(["Memory added, in shares of one array", *ROUTINES], True)
    for ranks in (2, 8):
        print_row([f"{ranks} ranks", *(run([*mpirun(ranks), binary, name, file]).output.strip() for name in ROUTINES)])
