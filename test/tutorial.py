"""Follow docs/tutorial.md: save its program, apply each of its changes, and run each of its commands."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from support.runs import ONE_HOST


def lines_of(change, sign):
    return "".join(line[1:] for line in change.splitlines(keepends=True) if line[0] in f" {sign}")


text = (Path(__file__).parents[1] / "docs/tutorial.md").read_text()
commands = 0
with tempfile.TemporaryDirectory() as folder:
    program = Path(folder, "heat.c")
    path = f"{Path(os.environ['XMPCC']).parent}:{os.environ['PATH']}"
    settings = {**os.environ, **ONE_HOST, "PATH": path, "TMPDIR": folder}
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if kind == "c":
            program.write_text(block)
        elif kind == "diff":
            assert program.read_text().count(lines_of(block, "-")) == 1, block
            program.write_text(program.read_text().replace(lines_of(block, "-"), lines_of(block, "+")))
        else:
            subprocess.run(["timeout", "-k", "2", "120", "bash", "-exc", block], cwd=folder, env=settings, check=True)
            commands += 1
    assert commands > 0 and float(Path(folder, "expected").read_text()) > 0
