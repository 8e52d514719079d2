"""Time the examples beside a baseline in the same run, and check every result."""

from __future__ import annotations

import argparse
import os
import re
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from runs import Failure, Settings, mix, mpirun, require_same, run

MEGABYTE = 1e6


@dataclass
class Benchmark:
    name: str
    size: int
    gpu_size: int
    target: float  # For one core over the baseline.

    def source(self, root: Path) -> Path:
        return root / "examples" / f"{self.name}.c"


BENCHMARKS = [
    Benchmark("nbody", 8192, 131072, 3),
    Benchmark("matmul", 1000, 6000, 3),
    Benchmark("jacobi", 2048, 16384, 0.95),
]

Contender = tuple[Sequence["str | Path"], Settings]


def race(contenders: dict[str, Contender], repeats: int) -> dict[str, float]:
    """The median seconds of each. They take turns, after a round that fills the caches of compiled kernels.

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
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def worker_mixes(binary: Path, kind: str) -> dict[str, Contender]:
    command: list[str | Path] = [*mpirun(1), binary]
    names = {"CPU only": "cpu", "device only": "device", "hybrid": "auto"}
    return {title: (command, mix(name, kind)) for title, name in names.items()}


def print_row(cells: Sequence[str], is_heading: bool = False) -> None:
    print("| " + " | ".join(cells) + " |" + ("\n" + "|---" * len(cells) + "|" if is_heading else ""), flush=True)


def print_speeds(root: Path, scratch: Path, kind: str, repeats: int) -> None:
    one_core: list[str | Path] = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    print_row(["Program", "Baseline", "One core", "CPU only", "Device only", "Hybrid", "One-core target"], True)
    for benchmark in BENCHMARKS:
        serial, parallel = scratch / "serial", scratch / "parallel"
        flags: list[str | Path] = [f"-DN={benchmark.size}", benchmark.source(root), "-lm", "-o"]
        run(["gcc", "-O3", "-march=native", *flags, serial])
        run([root / "build/bin/xmpcc", "-O2", *flags, parallel])
        contenders: dict[str, Contender] = {
            "baseline": ([*one_core, serial], {}),
            "one core": ([*one_core, *mpirun(1), parallel], mix("cpu")),
            **worker_mixes(parallel, kind),
        }
        baseline, *others = race(contenders, repeats).values()
        verdict = f"{benchmark.target}x: {'met' if baseline / others[0] >= benchmark.target else 'MISSED'}"
        ratios = [f"{baseline / seconds:.2f}x" for seconds in others]
        print_row([f"{benchmark.name}, N={benchmark.size}", f"{baseline:.3f} s", *ratios, verdict])


def print_memory(root: Path, scratch: Path) -> None:
    size = 4096
    binary = scratch / "parallel"
    run([root / "build/bin/xmpcc", "-O2", f"-DN={size}", "-DSTEPS=2", root / "examples/jacobi.c", "-o", binary])
    print_row([f"Ranks of jacobi, N={size}", "A rank's arrays and shadows", "Its peak memory beyond those"], True)
    for ranks in (1, 2, 4):
        errors = run([*mpirun(ranks), "time", "-f", "peak %M KiB", binary], mix("cpu")).errors
        peak = 1024 * max(map(int, re.findall(r"peak (\d+) KiB", errors)))
        arrays = (2 * size // ranks + 2) * size * 8
        print_row([str(ranks), f"{arrays / MEGABYTE:.0f} MB", f"{(peak - arrays) / MEGABYTE:.0f} MB"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "opencl"], required=True)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    root = Path(__file__).resolve().parents[2]
    with tempfile.TemporaryDirectory() as scratch:
        try:
            print_speeds(root, Path(scratch), options.device, options.repeats)
            print()
            print_memory(root, Path(scratch))
        except Failure as failure:
            sys.exit(str(failure))


if __name__ == "__main__":
    main()
