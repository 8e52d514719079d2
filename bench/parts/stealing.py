"""Loops that steal: on one worker and on two, beside the serial recursion and OpenMP tasks."""

from __future__ import annotations

import statistics
from pathlib import Path

from common.openmp import with_openmp_tasks
from common.timing import Contender, compiled, on_cores, paired, print_row, rounds, verdict
from runs import Failure, mix, mpirun, run

SIZES = {"tree_search": 40000, "quadrature": 400000}
OVER_ONE_WORKER = 1.8
OVER_SERIAL_TIME = 1.5


def contenders_of(root: Path, scratch: Path, name: str) -> dict[str, Contender]:
    source = root / "examples" / f"{name}.c"
    size = f"-DN={SIZES[name]}"
    flags = ["-O3", "-march=native", f"-I{source.parent}", size]
    run(["gcc", *flags, source, "-lm", "-o", scratch / "serial"])
    contenders: dict[str, Contender] = {"serial": ([scratch / "serial"], {})}
    tasks = with_openmp_tasks(source, scratch / source.name)
    for compiler in ("gcc", "clang-19"):
        run([compiler, *flags, "-fopenmp", tasks, "-lm", "-o", scratch / compiler])
        contenders[compiler] = ([*on_cores(2), scratch / compiler], {"OMP_NUM_THREADS": "2"})
    command: list[str | Path] = [*on_cores(2), *mpirun(1), compiled(root, source, scratch / "ours", size)]
    two = {**mix("device"), "POCL_DEVICES": "basic basic"}
    settings = {
        "one worker": {**mix("cpu"), "XMP_CPU_WORKERS": "1"},
        "two workers": {**mix("cpu"), "XMP_CPU_WORKERS": "2"},
        "one device": mix("device"),
        "two devices": two,
        "through the host": {**two, "XMP_STEAL": "host"},
    }
    return {**contenders, **{title: (command, each) for title, each in settings.items()}}


def print_stealing(root: Path, scratch: Path, repeats: int) -> None:
    titles = ["Serial", "One worker's time over that", "Two workers over one", "Over OpenMP tasks", "One device"]
    print_row(["Program", *titles, "Two devices over one", "The same through the host"], True)
    for name, size in SIZES.items():
        contenders = contenders_of(root, scratch, name)
        launches = [worker["launches"] for worker in run(*contenders["two devices"]).report["loops"][0]["workers"]]
        if launches != [1, 1]:
            raise Failure(f"{name}: expected one launch on each of two devices, not {launches}")
        times = rounds(contenders, repeats)
        alone = paired(times["one worker"], times["serial"])
        workers, devices, relayed = (
            paired(times[one], times[two])
            for one, two in (
                ("one worker", "two workers"),
                ("one device", "two devices"),
                ("one device", "through the host"),
            )
        )
        tasks = min(paired(times[compiler], times["two workers"]) for compiler in ("gcc", "clang-19"))
        cells = [
            f"{statistics.median(times['serial']):.2f} s",
            f"{alone:.2f} ({verdict(str(OVER_SERIAL_TIME), alone <= OVER_SERIAL_TIME)})",
            f"{workers:.2f}x ({verdict(str(OVER_ONE_WORKER), workers >= OVER_ONE_WORKER)})",
            f"{tasks:.2f}x ({verdict('1', tasks > 1)})",
            f"{statistics.median(times['one device']):.2f} s",
            f"{devices:.2f}x ({verdict(str(OVER_ONE_WORKER), devices >= OVER_ONE_WORKER)})",
            f"{relayed:.2f}x",
        ]
        print_row([f"{name}, N={size:,}", *cells])
