"""Three examples on each mix of workers, and the memory that a rank takes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from common.timing import Contender, on_cores, print_row, race, verdict
from runs import mix, mpirun, run

MEGABYTE = 1e6


@dataclass
class Benchmark:
    name: str
    size: int
    target: float  # For one core over the baseline.

    def source(self, root: Path) -> Path:
        return root / "examples" / f"{self.name}.c"


BENCHMARKS = [
    Benchmark("nbody", 8192, 3),
    Benchmark("matmul", 1000, 3),
    Benchmark("jacobi", 2048, 0.95),
]


def worker_mixes(binary: Path, kind: str) -> dict[str, Contender]:
    command: list[str | Path] = [*mpirun(1), binary]
    names = {"CPU only": "cpu", "device only": "device", "hybrid": "auto"}
    return {title: (command, mix(name, kind)) for title, name in names.items()}


def print_speeds(root: Path, scratch: Path, kind: str, repeats: int) -> None:
    one_core = on_cores(1)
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
        outcome = verdict(f"{benchmark.target}x", baseline / others[0] >= benchmark.target)
        ratios = [f"{baseline / seconds:.2f}x" for seconds in others]
        print_row([f"{benchmark.name}, N={benchmark.size}", f"{baseline:.3f} s", *ratios, outcome])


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
