"""Check every program of the GPU bundle on a device alone, in hybrid and balanced, then time the benchmarks."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from bench import BENCHMARKS, worker_mixes
from runs import Failure
from same_as_serial import check
from timing import print_row, race


def check_all(bundle: Path, kind: str) -> int:
    """Return how many programs failed."""
    binaries = [facts.with_suffix("") for facts in sorted(bundle.glob("checks/*.json"))]
    failed = 0
    for binary in binaries:
        try:
            check(binary, ["1", "2"], ["device", "hybrid", "auto"], kind)
            print(f"ok   {binary.name}", flush=True)
        except Failure as failure:
            failed += 1
            print(f"FAIL {failure}", flush=True)
    print(f"{len(binaries) - failed} passed, {failed} failed\n")
    return failed


def time_all(bundle: Path, kind: str, repeats: int) -> None:
    print_row(["Program", "CPU only", "Device only", "Hybrid"], True)
    for benchmark in BENCHMARKS:
        for size in (benchmark.size, benchmark.gpu_size) if kind == "cuda" else (benchmark.size,):
            binary = bundle / "benchmarks" / f"{benchmark.name}-{size}"
            baseline, *others = race(worker_mixes(binary, kind), repeats).values()
            ratios = [f"{baseline / seconds:.2f}x ({seconds:.4f} s)" for seconds in others]
            print_row([f"{benchmark.name}, N={size}", f"{baseline:.4f} s", *ratios])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "opencl"], default="cuda")
    parser.add_argument("--only", choices=["checks", "timings"])
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    bundle = Path(__file__).resolve().parents[1]
    if options.only != "timings" and check_all(bundle, options.device):
        sys.exit(1)
    try:
        if options.only != "checks":
            time_all(bundle, options.device, options.repeats)
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
