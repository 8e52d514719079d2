"""Build the GPU bundle's programs into a folder, with what each must print and its generated sources."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Callable

from bundle_benchmarks import LARGE, SMALL, Benchmark
from bundle_stealing import STEALING_SIZES
from kernels import EXAMPLES, ROOT, YARDSTICK
from runs import Failure, run
from same_as_serial import build, sources_in
from timing import compiled, edited

XMPCC = ROOT / "build/bin/xmpcc"
STEPS_AT_RUN_TIME = [f"-I{EXAMPLES}", "-include", str(YARDSTICK / "steps.h")]
# For a program that computes once.
REPEATED = {
    "start = stopwatch();\n": "start = stopwatch();\n  for (int step = 0; step < STEPS; step++) {\n",
    "\n  double checksum": "  }\n\n  double checksum",
}
# Machine code for the GPUs that xmpcc has it for, and PTX for later ones.
GPUS = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=[sm_90,compute_90]"]


def build_benchmark(bundle: Path, benchmark: Benchmark) -> None:
    """Keep the object too, with weak CUDA kernels, so that nvcc alone can relink it with edited ones."""
    folder = bundle / "kernels" / benchmark.name
    folder.mkdir(parents=True)
    source, program = benchmark.kernel.source, folder / "program.o"
    with tempfile.TemporaryDirectory() as scratch:
        if "STEPS" not in source.read_text():
            source = edited(source, Path(scratch, source.name), REPEATED)
        flags = [*STEPS_AT_RUN_TIME, *benchmark.kernel.flags]
        run(["env", "-C", folder, XMPCC, "-O2", "--tmp", "-c", *flags, source, "-o", program])
    run([XMPCC, program, "-o", bundle / "benchmarks" / benchmark.name])
    run(["objcopy", "--wildcard", "--weaken-symbol=xmp_loop_*_cuda", program])


def build_rival(nvcc: Path, bundle: Path, name: str, flags: list[str]) -> None:
    source = YARDSTICK / "cuda" / f"{name}.cu"
    run([nvcc, "-std=c++20", "-O3", *GPUS, *flags, source, "-ldl", "-o", bundle / "by_hand" / name])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nvcc", type=Path)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("checks", nargs="*", help="the only programs to check")
    options = parser.parse_args()
    nvcc, bundle = options.nvcc, options.bundle.resolve()
    for folder in ("checks", "benchmarks", "by_hand"):
        (bundle / folder).mkdir()

    programs = [*sources_in(EXAMPLES), *ROOT.glob("test/programs/*")]
    for name in sorted(set(options.checks) - {program.stem for program in programs}):
        parser.error(f"there is no example or test program '{name}'")
    programs = [program for program in programs if program.stem in options.checks or not options.checks]
    jobs: list[Callable[[], object]] = [
        *(partial(build, program, XMPCC, bundle / "checks" / program.stem) for program in programs),
        *(partial(build_benchmark, bundle, benchmark) for benchmark in [*SMALL, *LARGE]),
        partial(build_rival, nvcc, bundle, "copy", [f"-I{EXAMPLES}"]),
    ]
    for name, size in (each for sizes in STEALING_SIZES.values() for each in sizes.items()):
        binary = bundle / "benchmarks" / f"{name}-{size}"
        jobs.append(partial(compiled, ROOT, EXAMPLES / f"{name}.c", binary, f"-DN={size}"))
    for benchmark in LARGE:
        flags = [*STEPS_AT_RUN_TIME, f"-DN={benchmark.size}"]
        jobs += [partial(build_rival, nvcc, bundle, name, flags) for name in benchmark.rivals]
    try:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(lambda job: job(), jobs))
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
