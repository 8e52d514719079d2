"""Build the GPU bundle's programs into a folder, with what each must print and its generated sources."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from bench import BENCHMARKS, Benchmark
from runs import run
from same_as_serial import build, sources_in


def build_benchmark(root: Path, bundle: Path, benchmark: Benchmark, size: int) -> None:
    """Keep the object too, with weak CUDA kernels, so that nvcc alone can relink it with edited ones."""
    name = f"{benchmark.name}-{size}"
    folder = bundle / "kernels" / name
    folder.mkdir(parents=True)
    os.chdir(folder)
    xmpcc = root / "build/bin/xmpcc"
    run([xmpcc, "-O2", "--tmp", "-c", f"-DN={size}", benchmark.source(root), "-o", "program.o"])
    run([xmpcc, "program.o", "-o", bundle / "benchmarks" / name])
    run(["objcopy", "--wildcard", "--weaken-symbol=xmp_loop_*_cuda", "program.o"])


def main() -> None:
    root = Path(__file__).resolve().parents[2]
    bundle = Path(sys.argv[1]).resolve()
    for folder in ("checks", "benchmarks"):
        (bundle / folder).mkdir()
    for program in [*sources_in(root / "examples"), *root.glob("test/programs/*")]:
        build(program, root / "build/bin/xmpcc", bundle / "checks" / program.stem)
    for benchmark in BENCHMARKS:
        for size in (benchmark.size, benchmark.gpu_size):
            build_benchmark(root, bundle, benchmark, size)


if __name__ == "__main__":
    main()
