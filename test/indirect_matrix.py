"""Compare programs/indirect.c with its serial build, on random meshes and distributions, in every mix of workers.

A case depends on its seed alone. Each takes a minute or two, so no test runs this.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path
from subprocess import run

HERE = Path(__file__).resolve().parent
FORMATS = ["block", "cyclic", "cyclic(3)", "cyclic(64)", "block(4*POINTS+1)"]


def macros_of(seed: int) -> list[str]:
    """Some meshes have fewer points than ranks, and in some each point is near only its own rank's."""
    chance = random.Random(seed)
    points = chance.choice([4, 50, 1203, 9001])
    macros = {
        "SEED": seed,
        "POINTS": points,
        "SPREAD": chance.choice([1, 40, points]),
        "POINT_FORMAT": chance.choice(FORMATS),
        "EDGE_FORMAT": chance.choice(FORMATS),
    }
    return [f"-D{name}={value}" for name, value in macros.items()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xmpcc", required=True)
    parser.add_argument("--first", type=int, default=1, help="the first seed; default: %(default)s")
    parser.add_argument("--count", type=int, default=10, help="default: %(default)s")
    parser.add_argument("--ranks", default="1,2,3,4,5,6", help="default: %(default)s")
    parser.add_argument("--on", default="cpu,device,hybrid,auto,two-devices", help="default: %(default)s")
    options = parser.parse_args()
    source = (HERE / "programs/indirect.c").read_text().replace("ranks: 1 3", "")
    failures = 0
    for seed in range(options.first, options.first + options.count):
        macros = macros_of(seed)
        print(f"seed {seed}: {' '.join(macros)}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            program = Path(scratch, "indirect.c")
            program.write_text("".join(f"#define {each[2:].replace('=', ' ', 1)}\n" for each in macros) + source)
            checker = [sys.executable, HERE / "support/same_as_serial.py", "--xmpcc", options.xmpcc]
            choices = ["--flags=--no-cuda", "--ranks", options.ranks, "--on", options.on]
            failures += run([*checker, *choices, program], check=False).returncode != 0
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
