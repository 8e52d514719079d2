"""The bytes that the stencil examples must move in each step: their seams within ranks, and their halos.

A byte counts once for each way that it goes: to a device, from one, between two, or over MPI.
"""

from __future__ import annotations

from runs import Outcome

KINDS = ("to_devices", "from_devices", "between_devices", "mpi")
# For each mix: the devices' share, and the seams between a rank's memories.
SHARES = {"device": (1.0, 0), "hybrid": (0.6, 1), "two-devices": (0.7, 2)}


def bytes_per_step(short: Outcome, long: Outcome, more_steps: int) -> float:
    """From two runs that differ only in their number of steps."""
    return sum(long.moved(kind) - short.moved(kind) for kind in KINDS) / more_steps


def jacobi_bytes(size: int, ranks: int, workers: str) -> float:
    """Rows cross each boundary both ways. A rank's last rows are on a device, and its first only with no CPU share."""
    share, seams = SHARES[workers]
    device_ends = 2 if share == 1 else 1
    return 8.0 * size * 2 * (ranks * seams + (ranks - 1) * (1 + device_ends))


def advection_bytes(size: int, ranks: int, workers: str) -> float:
    """The ranks stand in two columns, and faces cross each boundary one way."""
    share, seams = SHARES[workers]
    rows = ranks // 2
    device_ends = 2 if share == 1 else 1
    faces = rows * seams + (rows - 1) * (1 + device_ends) + (1 + 2 * share)
    return 4.0 * size * size * faces
