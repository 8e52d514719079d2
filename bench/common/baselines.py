"""Building and launching the baselines: the same source with OpenMP, and code tuned by hand."""

from __future__ import annotations

import functools
import hashlib
import re
from pathlib import Path
from typing import Sequence

from common.kernels import EXAMPLES, Kernel
from common.openmp import with_openmp
from common.timing import Contender, on_cores
from runs import Failure, Settings, mpirun, run

COMPILERS = {"gcc": {".c": "gcc", ".cpp": "g++"}, "clang": {".c": "clang-19", ".cpp": "clang++-19"}}
NATIVE = ["-O3", "-march=native"]
# OpenBLAS falls back to SSE3 on a processor that is newer than it is, so its kernels are chosen by feature.
OPENBLAS_CORES = {"avx512vl": "SkylakeX", "avx2": "Haswell"}


@functools.cache
def processor_features() -> list[str]:
    line = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return line[1].split() if line else []


def tuning() -> list[str]:
    """What someone who tunes by hand adds to NATIVE. Neither option changes a result."""
    return ["-fno-math-errno", *(["-mprefer-vector-width=512"] if "avx512f" in processor_features() else [])]


def openblas_core() -> str | None:
    return next((core for feature, core in OPENBLAS_CORES.items() if feature in processor_features()), None)


def require_openblas_core(errors: str) -> None:
    """A program that calls OpenBLAS says on standard error which kernels it got."""
    for core in re.findall(r"OpenBLAS core: (\S+)", errors):
        if openblas_core() not in (None, core):
            raise Failure(f"OpenBLAS ran its {core} kernels instead of those for {openblas_core()}")


def uses_openblas(source: Path) -> bool:
    return "<cblas.h>" in source.read_text()


def threads(count: int) -> Settings:
    return {"OMP_NUM_THREADS": str(count), "OMP_PROC_BIND": "true" if count > 1 else "false"}


class Baselines:
    """Keeps binaries in a folder, and builds one again only if its text, its options or the processor has changed."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder

    def built(self, compiler: str, source: Path, flags: Sequence[str], libraries: Sequence[str] = ()) -> Path:
        command = [COMPILERS[compiler][source.suffix], *NATIVE, "-fopenmp", f"-I{EXAMPLES}", *flags]
        text = run([*command, "-E", "-P", source]).output
        version = run([command[0], "--version"]).output
        digest = hashlib.sha256(repr([command, libraries, text, version, processor_features()]).encode()).hexdigest()
        binary = self.folder / f"{source.stem}-{compiler}-{digest[:16]}"
        if not binary.exists():
            unfinished = binary.with_suffix(".part")
            run([*command, source, *libraries, "-lm", "-o", unfinished])
            unfinished.rename(binary)
        return binary

    def openmp(self, kernel: Kernel) -> dict[str, Path]:
        """A binary from each compiler."""
        if kernel.openmp is None:
            return {}
        copy = with_openmp(kernel.source, self.folder / kernel.file, kernel.openmp)
        return {name: self.built(name, copy, [*kernel.flags, f"-I{kernel.source.parent}"]) for name in COMPILERS}

    def by_hand(self, kernel: Kernel) -> dict[str, Path]:
        """A binary from each compiler, or one that calls OpenBLAS, which needs gcc's OpenMP runtime."""
        if kernel.by_hand is None:
            return {}
        flags = [*kernel.flags, *tuning(), *run(["mpicc", "--showme:compile"]).output.split()]
        libraries = run(["mpicc", "--showme:link"]).output.split()
        if uses_openblas(kernel.by_hand):
            return {"OpenBLAS": self.built("gcc", kernel.by_hand, flags, [*libraries, "-lopenblas"])}
        return {name: self.built(name, kernel.by_hand, flags, libraries) for name in COMPILERS}


def openmp_contenders(kernel: Kernel, binaries: dict[str, Path], cores: int) -> dict[str, Contender]:
    return {name: ([*on_cores(cores), *kernel.command(binary)], threads(cores)) for name, binary in binaries.items()}


def by_hand_contenders(kernel: Kernel, binaries: dict[str, Path], cores: int) -> dict[str, Contender]:
    """Each binary with a thread on each core, and with a rank on each."""
    core = openblas_core()
    settings = {"OPENBLAS_CORETYPE": core} if core else {}
    return {
        name if ranks == 1 else f"{name}, {ranks} ranks": (
            [*on_cores(cores), *mpirun(ranks), *kernel.command(binary)],
            {**threads(cores // ranks), **settings},
        )
        for name, binary in binaries.items()
        for ranks in sorted({1, cores})
    }
