"""Timing programs against each other, and printing the tables."""

from __future__ import annotations

import argparse
import os
import re
import statistics
from pathlib import Path
from typing import Sequence

from runs import Failure, Settings, require_same, run

Contender = tuple[Sequence["str | Path"], Settings]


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


def on_cores(count: int) -> list[str]:
    """A prefix that keeps a command to the first of this process's cores, with one hardware thread of each."""
    cores: dict[str, int] = {}
    for thread in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{thread}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(thread), thread)
    if count > len(cores):
        raise Failure(f"this needs {count} cores, and there are {len(cores)}")
    return ["taskset", "-c", ",".join(map(str, list(cores.values())[:count]))]


def figures(output: str) -> dict[str, float]:
    """The numbers that a program prints, each by the word before it."""
    return {name: float(value) for name, value in re.findall(r"(\w+) (-?\d[\d.]*(?:e[-+]\d+)?)", output)}


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive integer")
    return int(text)


def print_row(cells: Sequence[str], is_heading: bool = False) -> None:
    print("| " + " | ".join(cells) + " |" + ("\n" + "|---" * len(cells) + "|" if is_heading else ""), flush=True)


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else 'MISSED'}"


def compiled(root: Path, source: Path, binary: Path, *flags: str) -> Path:
    run([root / "build/bin/xmpcc", "-O2", "-I", root / "examples", *flags, source, "-o", binary])
    return binary


def edited(source: Path, copy: Path, replacements: dict[str, str]) -> Path:
    """A copy of a source, in which each of these texts occurs once."""
    text = source.read_text()
    for old, new in replacements.items():
        before, after = text.split(old)
        text = before + new + after
    copy.write_text(text)
    return copy
