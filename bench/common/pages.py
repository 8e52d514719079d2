"""Writing measured figures and plots into the docs."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path
from typing import Sequence

from runs import Failure

BLUE, ORANGE = "#1f5fa8", "#d9480f"


def filled(page: Path, regions: dict[str, str]) -> str:
    """The page's text, with each region between `<!-- measured: NAME -->` and `<!-- end -->` replaced."""
    text = page.read_text()
    for name, content in regions.items():
        found = re.search(rf"<!-- measured: {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if not found:
            raise Failure(f"{page} has no region '{name}'")
        text = f"{text[: found.start(1)]}\n{content.strip()}\n\n{text[found.end(1) :]}"
    return text


def svg(width: int, height: int, script: Sequence[str]) -> str:
    """The picture that a gnuplot script draws."""
    terminal = f"set terminal svg size {width},{height} noenhanced font 'sans,12' background 'white'"
    commands = "\n".join([terminal, *script])
    picture = subprocess.run(["gnuplot"], input=commands, text=True, capture_output=True, check=True).stdout
    return re.sub(r"<g [^>]*>\s*</g>\s*", "", picture)
