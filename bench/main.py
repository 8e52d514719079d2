"""Time the examples beside a baseline in the same run, and check every result."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

from common.kernels import BY_NAME, KERNELS, ROOT, Kernel
from common.timing import positive
from hosts import CACHE, DAEMON, can_isolate
from parts.balance import print_balance
from parts.codes import print_codes
from parts.global_view import print_global_view
from parts.kernels import print_kernels
from parts.local_view import print_local_view
from parts.scale import print_scale
from parts.speed import print_memory, print_speeds
from parts.stealing import print_stealing
from parts.transfers import print_transfers
from runs import Failure

PARTS = "kernels scale speed memory transfers balance global-view local-view codes stealing remote".split()


def print_remote(scratch: Path, repeats: int) -> None:
    if not (DAEMON.exists() and can_isolate()):
        print("Remote devices need scripts/install-remote, and the right to make network namespaces.")
        return
    program = [sys.executable, Path(__file__).parent / "parts/remote.py", scratch, repeats]
    if subprocess.run(list(map(str, program)), check=False).returncode != 0:
        raise Failure("the remote devices' benchmark failed")


def named_kernels(text: str) -> list[Kernel]:
    for name in text.split(","):
        if name not in BY_NAME:
            raise argparse.ArgumentTypeError(f"there is no kernel '{name}'; choose from {', '.join(BY_NAME)}")
    return [BY_NAME[name] for name in dict.fromkeys(text.split(","))]


def parse_options() -> argparse.Namespace:
    cache = CACHE / "baselines"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "opencl"], required=True)
    parser.add_argument("--repeats", type=positive, default=5)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--xmpcc", type=Path, help="with --only kernels or scale: use this compiler, and build nothing")
    group = parser.add_argument_group("options of the part 'kernels'")
    group.add_argument("--kernels", type=named_kernels, default=KERNELS, metavar="A,B", help="default: all")
    group.add_argument("--cores", type=positive, nargs="+", default=[1, 2], metavar="N", help="default: 1 2")
    group.add_argument("--baselines", type=Path, default=cache, metavar="FOLDER", help="keeps their binaries")
    options = parser.parse_args()
    if options.xmpcc and options.only not in ("kernels", "scale"):
        parser.error("--xmpcc needs --only kernels or --only scale")
    return options


def main() -> None:
    options = parse_options()
    root, xmpcc = ROOT, (options.xmpcc or ROOT / "build/bin/xmpcc").absolute()
    kept = options.baselines.absolute()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        parts: dict[str, Callable[[], None]] = {
            "kernels": lambda: print_kernels(xmpcc, scratch, kept, options.kernels, options.cores, options.repeats),
            "scale": lambda: print_scale(xmpcc, scratch, kept, options.repeats),
            "speed": lambda: print_speeds(root, scratch, options.device, options.repeats),
            "memory": lambda: print_memory(root, scratch),
            "transfers": lambda: print_transfers(root, scratch, options.device, options.repeats),
            "balance": lambda: print_balance(root, scratch, options.device, options.repeats),
            "global-view": lambda: print_global_view(root, scratch, options.repeats),
            "local-view": lambda: print_local_view(root, scratch, options.repeats),
            "codes": lambda: print_codes(root, scratch, options.device, options.repeats),
            "stealing": lambda: print_stealing(root, scratch, options.repeats),
            "remote": lambda: print_remote(scratch, options.repeats),
        }
        try:
            for name in [options.only] if options.only else PARTS:
                parts[name]()
                print()
        except Failure as failure:
            sys.exit(str(failure))


if __name__ == "__main__":
    main()
