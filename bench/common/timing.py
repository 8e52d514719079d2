"""Timing programs against each other, and printing the tables."""

from __future__ import annotations

import argparse
import os
import re
import statistics
import timeit
from pathlib import Path
from typing import Sequence

from common.kernels import EXAMPLES
from runs import Failure, Outcome, Settings, require_same, run

Contender = tuple[Sequence["str | Path"], Settings]
WITH_PEAK_MEMORY = ["time", "-f", "peak %M KiB"]


def rounds(contenders: dict[str, Contender], repeats: int) -> dict[str, list[float]]:
    """The seconds of each run. They take turns, after a round that fills the caches of compiled kernels.

    All must print what the first does, apart from the rounding of reordered sums.
    """
    times: dict[str, list[float]] = {name: [] for name in contenders}
    expected = ""
    for _ in range(repeats + 1):
        for name, (command, settings) in contenders.items():
            outcome = run(command, settings)
            expected = expected or outcome.output
            require_same(expected, outcome.output, relative=1e-9)
            times[name].append(outcome.seconds)
    return {name: each[1:] for name, each in times.items()}


def race(contenders: dict[str, Contender], repeats: int) -> dict[str, float]:
    """The median seconds of each."""
    return {name: statistics.median(each) for name, each in rounds(contenders, repeats).items()}


def paired(times: list[float], others: list[float]) -> float:
    """The median ratio within a round, which a machine's drift affects less than it does a ratio of medians."""
    return statistics.median(time / other for time, other in zip(times, others))


def seconds_to_run(command: Sequence[str | Path], repeats: int) -> float:
    """The median wall time, start-up included."""
    return statistics.median(timeit.repeat(lambda: run(command), repeat=repeats, number=1))


def on_cores(count: int) -> list[str]:
    """A prefix that keeps a command to the first of this process's cores, with one hardware thread of each."""
    cores: dict[str, int] = {}
    for thread in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{thread}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(thread), thread)
    if count > len(cores):
        raise Failure(f"this needs {count} cores, and there are {len(cores)}")
    return ["taskset", "-c", ",".join(map(str, list(cores.values())[:count]))]


def processor_name() -> str:
    return next(iter(re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())), "an unnamed processor")


def peak_bytes(outcome: Outcome) -> int:
    """The most memory that any rank had, in a run under WITH_PEAK_MEMORY."""
    return 1024 * max(map(int, re.findall(r"peak (\d+) KiB", outcome.errors)))


def figures(output: str) -> dict[str, float]:
    """The numbers that a program prints, each by the word before it."""
    return {name: float(value) for name, value in re.findall(r"(\w+) (-?\d[\d.]*(?:e[-+]\d+)?)", output)}


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive integer")
    return int(text)


def print_row(cells: Sequence[str], is_heading: bool = False) -> None:
    print("| " + " | ".join(cells) + " |" + ("\n" + "|---" * len(cells) + "|" if is_heading else ""), flush=True)


def compiled(xmpcc: Path, source: Path, binary: Path, *flags: str) -> Path:
    run([xmpcc, "-O2", "-I", EXAMPLES, *flags, source, "-o", binary])
    return binary


def edited(source: Path, copy: Path, replacements: dict[str, str]) -> Path:
    """A copy of a source, in which each of these texts occurs once."""
    text = source.read_text()
    for old, new in replacements.items():
        before, after = text.split(old)
        text = before + new + after
    copy.write_text(text)
    return copy
