"""Puts, the transpose and array I/O beside hand-written MPI, and the memory that the collective routines take."""

from __future__ import annotations

import statistics
from collections import defaultdict
from pathlib import Path

from common.timing import compiled, paired, print_row, verdict
from runs import mpirun, run

TITLES = {
    "created": ("A put, beside `MPI_Win_create`", 1.1),
    "allocated": ("A put, beside `MPI_Win_allocate`", 1.1),
    "transpose": ("`xmp_transpose`", 1.2),
    "write": ("`xmp_fwrite_darray_all`", 1.2),
    "read": ("`xmp_fread_darray_all`", 1.2),
}
ROUTINES = ["transpose", "gather", "pack", "sort", "write"]


def print_local_view(root: Path, scratch: Path, repeats: int) -> None:
    folder, binary, file = root / "bench/programs/local_view", scratch / "race", scratch / "array"
    compiled(root, folder / "race.c", binary)
    times: dict[tuple[str, int], tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for _ in range(5):
        for line in run(["mpirun", "-np", "2", binary, str(3 * repeats), file]).output.splitlines():
            name, count, *seconds = line.split()
            for each, time in zip(times[name, int(count)], seconds):
                each.append(float(time))
    print_row(["On two ranks", "Bytes", "By hand", "Time over that", "Target"], True)
    for (name, size), (ours, theirs) in times.items():
        (title, target), ratio = TITLES[name], paired(ours, theirs)
        by_hand = f"{statistics.median(theirs) * 1e6:.3f} us"
        print_row([title, f"{size:,}", by_hand, f"{ratio:.2f}", verdict(str(target), ratio <= target)])

    print()
    compiled(root, folder / "memory.c", binary)
    print_row(["Memory added, in shares of one array", *ROUTINES], True)
    for ranks in (2, 8):
        print_row([f"{ranks} ranks", *(run([*mpirun(ranks), binary, name, file]).output.strip() for name in ROUTINES)])
