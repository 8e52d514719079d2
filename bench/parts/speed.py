"""Three examples on each mix of workers, beside the serial program."""

from __future__ import annotations

import statistics

from common.baselines import NATIVE
from common.kernels import EXAMPLES
from common.setup import Setup
from common.timing import Contender, on_cores, paired, print_row, rounds
from runs import mix, mpirun, run

SIZES = {"nbody": 8192, "matmul": 1000, "jacobi": 2048}
MIXES = {"All cores": "cpu", "Device only": "device", "Cores and device": "auto"}


def measure(setup: Setup) -> None:
    print_row(["Program", "Serial time", "One core", *MIXES], True)
    for name, size in SIZES.items():
        source, serial = EXAMPLES / f"{name}.c", setup.scratch / "serial"
        run(["gcc", *NATIVE, f"-DN={size}", source, "-lm", "-o", serial])
        command = [*mpirun(1), str(setup.compiled(source, name, f"-DN={size}"))]
        contenders: dict[str, Contender] = {
            "serial": ([*on_cores(1), serial], {}),
            "one core": ([*on_cores(1), *command], mix("cpu")),
            **{title: (command, mix(workers, setup.device)) for title, workers in MIXES.items()},
        }
        baseline, *others = rounds(contenders, setup.repeats).values()
        speeds = [f"{paired(baseline, times):.2f}x" for times in others]
        print_row([f"{name}, N={size}", f"{statistics.median(baseline):.2f} s", *speeds])
