"""What the parts of scripts/bench are given."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from common.baselines import Baselines
from common.kernels import Kernel
from common.timing import compiled


@dataclass(frozen=True)
class Setup:
    xmpcc: Path
    device: str  # "cuda" or "opencl".
    repeats: int
    is_brief: bool  # Whether to measure only what the performance page shows.
    kernels: list[Kernel]
    cores: list[int]
    baselines: Baselines
    scratch: Path
    plots: Path

    def compiled(self, source: Path, name: str, *flags: str) -> Path:
        return compiled(self.xmpcc, source, self.scratch / name, f"--devices={self.device}", *flags)

    def print_plot(self, name: str, description: str, picture: str) -> None:
        (self.plots / name).write_text(picture)
        print(f"![{description}]({name})\n")
