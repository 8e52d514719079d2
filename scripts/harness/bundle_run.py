"""Check every program of the GPU bundle on a device alone, in hybrid and balanced, then time the benchmarks."""

from __future__ import annotations

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bundle_benchmarks import LARGE, SMALL
from bundle_stealing import time_stealing
from bundle_timings import time_all
from runs import Failure
from same_as_serial import check
from timing import positive


def passes(binary: Path, kind: str) -> bool:
    try:
        check(binary, ["1", "2"], ["device", "hybrid", "auto"], kind)
    except Failure as failure:
        print(f"FAIL {failure}\n", end="", flush=True)
        return False
    print(f"ok   {binary.name}\n", end="", flush=True)
    return True


def check_all(bundle: Path, kind: str, jobs: int) -> int:
    """Return how many programs failed."""
    first, *others = [facts.with_suffix("") for facts in sorted(bundle.glob("checks/*.json"))]
    # The first runs alone, since StarPU measures the buses then.
    results = [passes(first, kind)]
    with ThreadPoolExecutor(jobs) as pool:
        results += pool.map(lambda binary: passes(binary, kind), others)
    print(f"{results.count(True)} passed, {results.count(False)} failed\n")
    return results.count(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "opencl"], default="cuda")
    parser.add_argument("--only", choices=["checks", "timings"])
    parser.add_argument("--kernels", metavar="A,B", help="time only these, such as nbody,matmul-6000")
    parser.add_argument("--repeats", type=positive, default=3)
    parser.add_argument("--jobs", type=positive, default=1, help="how many programs are checked at once")
    options = parser.parse_args()

    benchmarks = [*SMALL, *LARGE] if options.device == "cuda" else SMALL
    if options.kernels:
        wanted = set(options.kernels.split(","))
        for name in sorted(wanted - {name for each in benchmarks for name in (each.name, each.kernel_name)}):
            parser.error(f"there is no kernel '{name}'; choose from {', '.join(each.name for each in benchmarks)}")
        benchmarks = [each for each in benchmarks if wanted & {each.name, each.kernel_name}]

    bundle = Path(__file__).resolve().parents[1]
    if options.only != "timings" and check_all(bundle, options.device, options.jobs):
        sys.exit(1)
    try:
        if options.only != "checks" and time_all(bundle, benchmarks, options.device, options.repeats):
            sys.exit(1)
        if options.only != "checks" and not options.kernels:
            time_stealing(bundle, options.device, options.repeats)
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
