"""The benchmark kernels: their sizes, the work that they do, and what each is compared with."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from common.roofline import Work
from runs import run

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
PROGRAMS = ROOT / "bench/programs"

Figures = dict[str, float]


@dataclass(frozen=True)
class Kernel:
    file: str
    macros: dict[str, int]
    work: Callable[[Figures], Work]  # From the macros and the figures that the program prints.
    arguments: tuple[str, ...] = ()  # The macros that the program takes as arguments instead.
    openmp: str | None = ""  # Its further clauses, or None where OpenMP would take too long to be run.
    suffix: str = ""

    @property
    def source(self) -> Path:
        return EXAMPLES / self.file if (EXAMPLES / self.file).exists() else PROGRAMS / "kernels" / self.file

    @property
    def name(self) -> str:
        return self.source.stem + self.suffix

    @property
    def by_hand(self) -> Path | None:
        source = PROGRAMS / "by_hand" / self.file
        return source if source.exists() else None

    @property
    def flags(self) -> list[str]:
        return [f"-D{name}={value}" for name, value in self.macros.items() if name not in self.arguments]

    def command(self, binary: Path) -> list[str | Path]:
        return [binary, *(str(self.macros[name]) for name in self.arguments)]

    def build(self, xmpcc: Path, binary: Path) -> Path:
        """For CPU workers alone: the CUDA kernels would take most of the time to compile."""
        run([xmpcc, "-O2", "--no-cuda", f"-I{EXAMPLES}", *self.flags, self.source, "-o", binary])
        return binary


def on_grid(dimensions: int, point: Work) -> Callable[[Figures], Work]:
    """The same work at each of N ** dimensions points, in each step."""
    return lambda f: point.times(f["N"] ** dimensions * f.get("STEPS", 1))


def cky(f: Figures) -> Work:
    splits = sum((words**3 - words) / 6 for words in range(1, 17)) / 16
    return Work(3 * 48 * splits, lanes="float").times(f["N"])


def himeno(f: Figures) -> Work:
    return Work(34, 52, 4, "float").times((f["N"] - 1) ** 2 * (2 * f["N"] - 1) * f["STEPS"])


def lennard_jones(f: Figures) -> Work:
    """Only the distance is counted for a pair, since the program does not say how many are within the cut-off."""
    atoms, pairs = f["N"] ** 3, f["pairs"]
    return Work(9 * pairs + 12 * atoms, 4 * pairs + 52 * atoms, 48 * atoms).times(f["STEPS"])


def mandelbrot(f: Figures) -> Work:
    return Work(9 * f["iterations"], 4, 4).times(f["N"] ** 2 * f["STEPS"])


def multigrid(f: Figures) -> Work:
    """The coarser grids add a third to a cycle, and the coarser cycles a third to the run."""
    return Work(43, 16, 16).times(4 ** f["LEVELS"] * f["STEPS"] * (4 / 3) ** 2)


def plasma(f: Figures) -> Work:
    return Work(17, 16, 16).times(f["N"] * 2 ** f["BITS"] * f["STEPS"])


def sparse_cg(f: Figures) -> Work:
    entries = 18  # The mean of a row.
    return Work(2 * entries + 10, 12 * entries + 32, 32).times(f["N"] * (f["STEPS"] + 1))


NBODY_PRIVATES = "private(j, fx, fy, fz, dx, dy, dz, r2, pull)"
PRODUCT = on_grid(3, Work(2))

# The programs that memory bounds have arrays of several times a last-level cache.
KERNELS = [
    Kernel("nbody.c", {"N": 8192, "STEPS": 2}, on_grid(2, Work(18)), openmp=NBODY_PRIVATES),
    Kernel("matmul.c", {"N": 1000}, PRODUCT),
    Kernel("matmul.c", {"N": 1024}, PRODUCT, openmp=None, suffix="-1024"),
    Kernel("matmul.c", {"N": 3000}, PRODUCT, openmp=None, suffix="-3000"),
    Kernel("jacobi.c", {"N": 3000, "STEPS": 24}, on_grid(2, Work(7, 8, 16))),
    Kernel("advection.c", {"N": 256, "STEPS": 50, "COLUMNS": 1}, on_grid(3, Work(9, 4, 4, "float"))),
    Kernel("himeno.c", {"N": 128, "STEPS": 12}, himeno),
    Kernel("stencil27.c", {"N": 200, "STEPS": 20}, on_grid(3, Work(30, 8, 8))),
    Kernel("convolution.c", {"N": 2048, "STEPS": 16}, on_grid(2, Work(98, 4, 4, "float"))),
    Kernel("transposed_product.c", {"N": 800, "STEPS": 2}, on_grid(3, Work(2, lanes="float"))),
    Kernel("kmeans.c", {"N": 200_000, "STEPS": 10}, on_grid(1, Work(24 * 49 + 18, 128))),
    Kernel("black_scholes.c", {"N": 2_000_000, "STEPS": 4}, on_grid(1, Work(27, 48, 8))),
    Kernel("mandelbrot.c", {"N": 700, "STEPS": 3}, mandelbrot, openmp="schedule(dynamic)"),
    Kernel("lennard_jones.c", {"N": 40, "STEPS": 30}, lennard_jones),
    Kernel("histogram.c", {"N": 16_000_000, "STEPS": 12}, on_grid(1, Work(5, 8))),
    Kernel("logreg.c", {"N": 500_000, "STEPS": 20}, on_grid(1, Work(135, 264))),
    Kernel("cky.c", {"N": 30_000}, cky, openmp="schedule(dynamic, 64)"),
    Kernel("unequal_nodes.c", {"N": 500_000}, on_grid(1, Work(500, 0, 8))),
    Kernel("cg.cpp", {"N": 2000, "STEPS": 20}, on_grid(2, Work(15, 24, 32))),
    Kernel("sparse_cg.c", {"N": 400_000, "STEPS": 40}, sparse_cg, openmp="schedule(guided)"),
    Kernel("lattice_boltzmann.c", {"N": 1024, "STEPS": 20}, on_grid(2, Work(209, 72, 72)), ("N", "STEPS")),
    Kernel("plasma.c", {"N": 4096, "BITS": 10, "STEPS": 10}, plasma),
    Kernel("multigrid.cpp", {"LEVELS": 11, "STEPS": 4}, multigrid),
]
BY_NAME = {kernel.name: kernel for kernel in KERNELS}
