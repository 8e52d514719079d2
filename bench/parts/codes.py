"""The simulation codes beside the same sources with OpenMP, and the bytes that they move in a step."""

from __future__ import annotations

import statistics
from dataclasses import dataclass
from pathlib import Path

from common.kernels import EXAMPLES
from common.openmp import with_openmp
from common.setup import Setup
from common.timing import Contender, paired, print_row, rounds
from runs import mix, mpirun, run
from seams import bytes_per_step


@dataclass
class Code:
    file: str
    size: str
    flags: list[str]
    steps: int

    def command(self, binary: Path, steps: int) -> list[str | Path]:
        """One without flags takes its size and steps as arguments."""
        return [binary] if self.flags else [binary, self.size.split()[0], str(steps)]


CODES = [
    Code("lattice_boltzmann.c", "512 x 512", [], 200),
    Code("plasma.c", "1024 x 1024", ["-DN=1024", "-DBITS=10"], 70),
    Code("sparse_cg.c", "400,000 rows", ["-DN=400000"], 40),
    Code("multigrid.cpp", "2048 x 2048", ["-DLEVELS=11"], 8),
]


def measure(setup: Setup) -> None:
    scratch = setup.scratch
    titles = ["Directive lines", "With OpenMP", "Speed over that", "Reproducible", "Bytes a step"]
    print_row(["Program", *titles], True)
    for code in CODES:
        source = EXAMPLES / code.file
        flags = [*code.flags, f"-DSTEPS={code.steps}"]
        ours, theirs = setup.compiled(source, "ours", *flags), scratch / "theirs"
        gcc = ["g++" if source.suffix == ".cpp" else "gcc", "-O3", "-march=native", "-fopenmp", f"-I{source.parent}"]
        run([*gcc, *flags, with_openmp(source, scratch / code.file), "-lm", "-o", theirs])
        command = [*mpirun(1), *code.command(ours, code.steps)]
        two = {**mix("cpu"), "XMP_CPU_WORKERS": "2"}
        contenders: dict[str, Contender] = {
            "OpenMP": (code.command(theirs, code.steps), {"OMP_NUM_THREADS": "2"}),
            "ours": (command, two),
            "reproducible": (command, {**two, "XMP_REPRODUCIBLE": "1"}),
        }
        times = rounds(contenders, setup.repeats)
        speed, fixed = (paired(times["OpenMP"], times[name]) for name in ("ours", "reproducible"))

        outcomes = []
        for steps in (2, 4):
            setup.compiled(source, "ours", *code.flags, f"-DSTEPS={steps}")
            outcomes.append(run([*mpirun(1), *code.command(ours, steps)], mix("hybrid", setup.device)))
        cells = [
            str(source.read_text().count("#pragma xmp")),
            f"{statistics.median(times['OpenMP']):.2f} s",
            f"{speed:.2f}x",
            f"{fixed:.2f}x",
            f"{bytes_per_step(outcomes[0], outcomes[1], 2):,.0f}",
        ]
        print_row([f"{source.stem}, {code.size}", *cells])
