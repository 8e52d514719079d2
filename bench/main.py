"""Time programs beside their baselines, and check every result.

By default it measures what docs/performance.md shows, and writes the figures there and in README.md.
With --only, --all, --kernels or --cores it only prints them. Plots are left in build/plots.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

from common.baselines import Baselines
from common.kernels import BY_NAME, KERNELS, ROOT, Kernel
from common.machine import describe_run
from common.pages import filled
from common.setup import Setup
from common.timing import positive
from hosts import CACHE
from parts import (
    balance,
    codes,
    global_view,
    indirect,
    kernels,
    local_view,
    memory,
    protection,
    remote,
    scale,
    scheduling,
    shapes,
    speed,
    stealing,
    transfers,
)
from runs import Failure

Part = Callable[[Setup], None]  # It prints Markdown.

ON_THE_PAGE: dict[str, Part] = {
    "kernels": kernels.measure,
    "shapes": shapes.measure,
    "speed": speed.measure,
    "balance": balance.measure,
    "scheduling": scheduling.measure,
    "protection": protection.measure,
    "stealing": stealing.measure,
    "global-view": global_view.measure,
    "indirect": indirect.measure,
    "memory": memory.measure,
    "remote": remote.measure,
}
PARTS: dict[str, Part] = {
    **ON_THE_PAGE,
    "codes": codes.measure,
    "transfers": transfers.measure,
    "scale": scale.measure,
    "local-view": local_view.measure,
}


def named_kernels(text: str) -> list[Kernel]:
    for name in text.split(","):
        if name not in BY_NAME:
            raise argparse.ArgumentTypeError(f"there is no kernel '{name}'; choose from {', '.join(BY_NAME)}")
    return [BY_NAME[name] for name in dict.fromkeys(text.split(","))]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--only", choices=PARTS, help="run this part, at full length")
    which.add_argument("--all", action="store_true", help="run all parts, at full length")
    parser.add_argument("--repeats", type=positive, default=3, help="timed rounds; default: %(default)s")
    parser.add_argument("--device", choices=["cuda", "opencl"], default="opencl", help="default: cuda, given a GPU")
    parser.add_argument("--xmpcc", type=Path, help="use this compiler, and build nothing")
    group = parser.add_argument_group("options of the part 'kernels'")
    group.add_argument("--kernels", type=named_kernels, metavar="A,B", help="only these")
    group.add_argument("--cores", type=positive, nargs="+", metavar="N", help="default: 2, or at full length 1 2")
    group.add_argument("--baselines", type=Path, default=CACHE / "baselines", help="the folder for their binaries")
    return parser.parse_args()


def printed_by(name: str, setup: Setup) -> str:
    print(f"== {name}", file=sys.stderr, flush=True)
    start, text = time.monotonic(), io.StringIO()
    try:
        with contextlib.redirect_stdout(text):
            PARTS[name](setup)
    finally:
        print(text.getvalue(), flush=True)
    print(f"== {name} took {time.monotonic() - start:.0f} s", file=sys.stderr, flush=True)
    return text.getvalue()


def write_pages(root: Path, regions: dict[str, str], plots: Path) -> None:
    """The README quotes the first paragraph on the kernels."""
    page, readme = root / "docs/performance.md", root / "README.md"
    texts = {page: filled(page, regions), readme: filled(readme, {"kernels": regions["kernels"].split("\n\n")[0]})}
    for path, text in texts.items():
        path.write_text(text)
    for plot in plots.glob("*.svg"):
        shutil.copy(plot, page.parent)
    print(f"== wrote {page}, its plots, and {readme}", file=sys.stderr)


def main() -> None:
    options = parse_options()
    is_brief = not (options.only or options.all)
    plots = ROOT / "build/plots"
    shutil.rmtree(plots, ignore_errors=True)
    plots.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(
            xmpcc=(options.xmpcc or ROOT / "build/bin/xmpcc").absolute(),
            device=options.device,
            repeats=options.repeats,
            is_brief=is_brief,
            kernels=options.kernels or [each for each in KERNELS if each.openmp is not None or not is_brief],
            cores=options.cores or ([2] if is_brief else [1, 2]),
            baselines=Baselines(options.baselines.absolute()),
            scratch=Path(scratch),
            plots=plots,
        )
        regions = {"machine": describe_run(setup)}
        print(regions["machine"], end="\n\n", flush=True)
        for name in [options.only] if options.only else ON_THE_PAGE if is_brief else PARTS:
            regions[name] = printed_by(name, setup)
    if is_brief and not (options.kernels or options.cores):
        write_pages(ROOT, regions, plots)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
