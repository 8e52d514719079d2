"""Build the GPU bundle's programs into a folder, with what each must print and its generated sources."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Callable

from common.kernels import EXAMPLES, PROGRAMS, ROOT
from common.timing import compiled, edited
from gpu_bundle.benchmarks import TIMED_PARTS, Benchmark
from runs import Failure, run
from same_as_serial import build, sources_in

XMPCC = ROOT / "build/bin/xmpcc"
STEPS_AT_RUN_TIME = [f"-I{EXAMPLES}", "-include", str(PROGRAMS / "steps.h")]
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


def build_rival(bundle: Path, name: str, flags: list[str]) -> None:
    source = PROGRAMS / "cuda" / f"{name}.cu"
    run(["nvcc", "-std=c++20", "-O3", *GPUS, *flags, source, "-ldl", "-o", bundle / "by_hand" / name])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toy", action="store_true", help="use sizes that a simulated GPU can run")
    parser.add_argument("bundle", type=Path)
    parser.add_argument("names", nargs="*", help="the only programs and benchmarks besides the first part's")
    options = parser.parse_args()
    bundle = options.bundle.resolve()
    for folder in ("checks", "benchmarks", "by_hand"):
        (bundle / folder).mkdir()
    commit = subprocess.run(["git", "-C", ROOT, "describe", "--always", "--dirty"], capture_output=True, check=False)
    (bundle / "build.json").write_text(json.dumps({"is_toy": options.toy, "commit": commit.stdout.decode().strip()}))

    programs = [*sources_in(EXAMPLES), *ROOT.glob("test/programs/*")]
    benchmarks = [each.as_toy() if options.toy else each for part in TIMED_PARTS.values() for each in part]
    known = {*(program.stem for program in programs), *(each.name for each in benchmarks)}
    for name in sorted(set(options.names) - known):
        parser.error(f"there is no example, test program or benchmark '{name}'")
    wanted = {*(options.names or known), *(name for each in TIMED_PARTS["first"] for name in (each.name, each.program))}
    copied = ["-DMEBIBYTES=1", "-DCOPIES=1"] if options.toy else []
    jobs: list[Callable[[], object]] = [partial(build_rival, bundle, "copy", [f"-I{EXAMPLES}", *copied])]
    for program in programs:
        sources = sources_in(program) if program.is_dir() else [program]
        if program.stem in wanted and any("device loop" in source.read_text() for source in sources):
            jobs.append(partial(build, program, XMPCC, bundle / "checks" / program.stem))
    for each in (each for each in benchmarks if each.name in wanted):
        size, source = f"-DN={each.size}", EXAMPLES / f"{each.program}.c"
        without_steps = partial(compiled, XMPCC, source, bundle / "benchmarks" / each.name, size)
        jobs.append(partial(build_benchmark, bundle, each) if each.steps else without_steps)
        jobs += [partial(build_rival, bundle, name, [*STEPS_AT_RUN_TIME, size]) for name in each.rivals]
    try:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(lambda job: job(), jobs))
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
