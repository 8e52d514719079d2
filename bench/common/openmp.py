"""Turning a program with device loops into the same program with OpenMP."""

from __future__ import annotations

import re
from pathlib import Path


def with_openmp(source: Path, copy: Path, clauses: str = "") -> Path:
    """Each device loop becomes a `parallel for` with the same reductions, and each atomic update stays atomic.

    `clauses` go on every loop, for what xmpcc works out and OpenMP must be told: private variables, and uneven work.
    """

    def parallel_for(line: re.Match[str]) -> str:
        kept = re.findall(r"\b(?:reduction|private|firstprivate)\s*\(.*?\)", line[0])
        return " ".join(["#pragma omp parallel for", *kept, clauses])

    text = re.sub(r"#pragma xmp device loop.*", parallel_for, source.read_text())
    copy.write_text(text.replace("#pragma xmp device atomic", "#pragma omp atomic"))
    return copy


def with_openmp_tasks(source: Path, copy: Path) -> Path:
    """Each spawn becomes a task. The one loop's reduction variables, which are at file scope, become per-thread."""
    text = source.read_text()
    gathering = ""
    for operator, name in re.findall(r"reduction\((\w+|\+):(\w+)\)", text):
        text = re.sub(rf"(?m)^\w+ {name};", r"_Thread_local \g<0>", text)
        gathering += f"{{ __typeof__({name}) all = 0;\n#pragma omp parallel reduction({operator}:all)\n"
        gathering += f"all = {name};\n{name} = all; }}\n"
    text = re.sub(r"#pragma xmp device loop.*", "#pragma omp parallel for schedule(dynamic)", text)
    copy.write_text(text.replace("xmp device spawn", "omp task").replace("#pragma xmp task on p[0]", gathering))
    return copy
