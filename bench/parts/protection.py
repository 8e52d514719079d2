"""What it costs that the runtime watches pages and blocks, and follows pointers."""

from __future__ import annotations

from pathlib import Path

from common.kernels import PROGRAMS
from common.setup import Setup
from common.timing import Contender, compiled, paired, rounds
from runs import mix


def ratio(setup: Setup, measured: Contender, baseline: Contender) -> float:
    times = rounds({"measured": measured, "baseline": baseline}, 2 * setup.repeats + 1)
    return paired(times["measured"], times["baseline"])


def measure(setup: Setup) -> None:
    sweep, device = setup.compiled(PROGRAMS / "sweep.c", "sweep"), mix("device", setup.device)
    reads, writes = (ratio(setup, ([sweep, how], device), ([sweep, how, "first"], device)) for how in ("read", "write"))
    print(
        f"- Reading 64 MiB by page faults takes {reads:.2f} times as long as fetching it in one copy and then "
        f"reading it. For writing, that is {writes:.2f}."
    )
    source = PROGRAMS / "allocations.c"
    serial = compiled(Path("gcc"), source, setup.scratch / "allocations-serial")
    cost = ratio(setup, ([setup.compiled(source, "allocations")], mix("cpu")), ([serial], {}))
    print(f"- With no device, a loop of `malloc` and `free` takes {cost:.2f} times as long as in the serial build.")
    tree = setup.compiled(PROGRAMS / "tree.c", "tree")
    first, later = (ratio(setup, ([tree, loop], device), ([tree], device)) for loop in ("0", "4"))
    print(
        f"- The first loop over a tree of a million nodes walks it and sends it, in {first:.1f} times as long as the "
        f"host took to build it. Each later one checks that it is unchanged, in {later:.2f} of that time."
    )
