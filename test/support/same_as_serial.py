"""Check that programs print what they print with their directives ignored.

A program is a source file or a folder of them. In its first comment, `ranks: 2 4` replaces the rank
counts, `xmpcc: --option` adds an option, and `self-checking` marks one with no serial meaning, which must print `ok`.
One that does not use the ranks itself also runs with lenders, wherever it runs on both the CPU and a device.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Sequence

from runs import Failure, mix, mpirun, require_same, run

WARNINGS = ["-Wall", "-Wextra", "-Werror"]
USES_RANKS = r"xmp nodes|nodes \w+[(\[]\*|MPI_Init|\]:\["


def sources_in(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.c"), *folder.glob("*.cpp")])


def build(program: Path, xmpcc: Path, binary: Path, flags: Sequence[str] = ()) -> None:
    """Build `binary`, and beside it a JSON file that says how to run it and what it must print."""
    sources = sources_in(program) if program.is_dir() else [program]
    is_cxx = any(source.suffix == ".cpp" for source in sources)
    standard = ["-std=c++20"] if is_cxx else []
    heading = "".join(source.read_text().split("*/")[0] for source in sources)
    expected = "ok\n"
    if "self-checking" not in heading:
        run(["g++" if is_cxx else "gcc", "-O2", *standard, *sources, "-lm", "-o", binary])
        expected = run([binary]).output
    options = re.findall(r"xmpcc: (-\S+)", heading)
    warnings = run([xmpcc, "-O2", "--verify-ir", *standard, *flags, *options, *sources, "-o", binary]).errors
    ranks = re.search(r"ranks: ([\d ]+)", heading)
    splits_itself = any(re.search(r"schedule\(|device spawn", source.read_text()) for source in sources)
    offloads = any(re.search("device loop|--device-loops", source.read_text()) for source in sources)
    facts = {
        "expected": expected,
        "ranks": ranks and ranks[1].split(),
        "splits_itself": splits_itself,
        "offloads": offloads,
        "uses_ranks": any(re.search(USES_RANKS, file.read_text()) for file in [*sources, *program.glob("*.h")]),
        "is_checked": "--check" in flags,
        # Under a sanitizer's allocator, no block's bounds are known, so a loop may stay on the CPU.
        "is_sanitized": any(flag.startswith("-fsanitize=") for flag in flags),
        "was_warned": "[-Wxmp-" in warnings,
    }
    binary.with_suffix(".json").write_text(json.dumps(facts))


def check_run(binary: Path, launcher: Sequence[str], name: str, kind: str, limit: float = 600) -> None:
    """Run what build() made. Unless the balancer decides, the workers of the mix, and no others, must take part."""
    facts = json.loads(binary.with_suffix(".json").read_text())
    fallback = "warn" if facts["was_warned"] or facts["is_sanitized"] else "error"
    outcome = run([*launcher, binary], {"XMP_CPU_WORKERS": "2", **mix(name, kind), "XMP_FALLBACK": fallback}, limit)
    require_same(facts["expected"], outcome.output)
    took_part = (outcome.iterations["cpu"] > 0, outcome.iterations["remote" if name == "lenders" else kind] > 0)
    may_leave_out = name == "auto" or (facts["splits_itself"] and name not in ("cpu", "device"))
    may_leave_out |= facts["is_checked"] or facts["is_sanitized"]
    if facts["offloads"] and not may_leave_out and took_part != (name != "device", name != "cpu"):
        raise Failure(f"the wrong workers ran the iterations: {outcome.iterations}")


def check(binary: Path, ranks: Sequence[str], mixes: Sequence[str], kind: str = "opencl") -> None:
    facts = json.loads(binary.with_suffix(".json").read_text())
    runs = [(count, name) for count in facts["ranks"] or ranks for name in (mixes if facts["offloads"] else ["cpu"])]
    # Each of two lenders offers its CPU workers and a device.
    if facts["offloads"] and not facts["uses_ranks"] and "hybrid" in mixes:
        runs.append(("3", "lenders"))
    for count, name in runs:
        try:
            check_run(binary, mpirun(int(count)), name, kind)
        except Failure as failure:
            raise Failure(f"{binary.name} on {count} ranks, {name}: {failure}") from failure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xmpcc", type=Path, required=True)
    parser.add_argument("--ranks", default="1,3")
    parser.add_argument("--on", default="cpu,device,hybrid,two-devices")
    parser.add_argument("--device", choices=["cuda", "opencl"], default=os.environ.get("TEST_DEVICE", "opencl"))
    parser.add_argument("--allow-warnings", action="store_true", help="those of the host compiler")
    parser.add_argument("--flags", default=os.environ.get("TEST_XMPCC_FLAGS", ""), help="further options of xmpcc's")
    parser.add_argument("program", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        binary = Path(scratch, options.program.stem)
        try:
            flags = [*options.flags.split(), *(["-Werror=xmp"] if options.allow_warnings else WARNINGS)]
            build(options.program, options.xmpcc, binary, flags)
            check(binary, options.ranks.split(","), options.on.split(","), options.device)
        except Failure as failure:
            sys.exit(str(failure))


if __name__ == "__main__":
    main()
