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
