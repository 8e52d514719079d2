"""Loops that steal: on one worker and on two, beside the serial recursion and OpenMP tasks."""

from __future__ import annotations

import statistics
from pathlib import Path

from common.kernels import EXAMPLES
from common.openmp import with_openmp_tasks
from common.setup import Setup
from common.timing import Contender, on_cores, paired, print_row, rounds
from runs import Failure, mix, mpirun, run

SIZES = {"tree_search": 40000, "quadrature": 200000}
SPEEDS = {
    "One CPU worker, over serial": ("one worker", "serial"),
    "Two CPU workers, over one": ("two workers", "one worker"),
    "Two CPU workers, over OpenMP tasks on two cores": ("two workers", "OpenMP"),
    "Two PoCL devices, over one": ("two devices", "one device"),
    "The same under `XMP_STEAL=host`": ("through the host", "one device"),
}


def contenders_of(setup: Setup, name: str) -> dict[str, Contender]:
    scratch, source = setup.scratch, EXAMPLES / f"{name}.c"
    size = f"-DN={SIZES[name]}"
    flags = ["-O3", "-march=native", f"-I{source.parent}", size]
    run(["gcc", *flags, source, "-lm", "-o", scratch / "serial"])
    contenders: dict[str, Contender] = {"serial": ([scratch / "serial"], {})}
    tasks = with_openmp_tasks(source, scratch / source.name)
    for compiler in ("gcc", "clang-19"):
        run([compiler, *flags, "-fopenmp", tasks, "-lm", "-o", scratch / compiler])
        contenders[compiler] = ([*on_cores(2), scratch / compiler], {"OMP_NUM_THREADS": "2"})
    command: list[str | Path] = [*on_cores(2), *mpirun(1), setup.compiled(source, "ours", "--devices=opencl", size)]
    two = {**mix("device"), "POCL_DEVICES": "basic basic"}
    settings = {
        "one worker": {**mix("cpu"), "XMP_CPU_WORKERS": "1"},
        "two workers": {**mix("cpu"), "XMP_CPU_WORKERS": "2"},
        "one device": mix("device"),
        "two devices": two,
    }
    if not setup.is_brief:
        settings["through the host"] = {**two, "XMP_STEAL": "host"}
    return {**contenders, **{title: (command, each) for title, each in settings.items()}}


def figures_of(setup: Setup, name: str) -> dict[str, str]:
    contenders = contenders_of(setup, name)
    launches = [worker["launches"] for worker in run(*contenders["two devices"]).report["loops"][0]["workers"]]
    if launches != [1, 1]:
        raise Failure(f"{name}: expected one launch on each of two devices, not {launches}")
    times = rounds(contenders, setup.repeats)
    times["OpenMP"] = min(times["gcc"], times["clang-19"], key=statistics.median)
    speeds = {title: f"{paired(times[old], times[new]):.2f}x" for title, (new, old) in SPEEDS.items() if new in times}
    return {"Serial time": f"{statistics.median(times['serial']):.2f} s", **speeds}


def measure(setup: Setup) -> None:
    columns = [figures_of(setup, name) for name in SIZES]
    print_row(["", *(f"{name}, N={size:,}" for name, size in SIZES.items())], True)
    for title in columns[0]:
        print_row([title, *(column[title] for column in columns)])
