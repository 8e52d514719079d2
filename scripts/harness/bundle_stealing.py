"""The GPU bundle's loops that steal, on every device, or on the halves of the only one."""

from __future__ import annotations

from pathlib import Path

from runs import mix, mpirun, run
from timing import Contender, print_row, race

# By the kind of device. PoCL stands in for OpenCL's.
STEALING_SIZES = {
    "cuda": {"tree_search": 4000000, "quadrature": 2000000},
    "opencl": {"tree_search": 400, "quadrature": 2000},
}


def time_stealing(bundle: Path, kind: str, repeats: int) -> None:
    mixes = {
        "CPU only": mix("cpu"),
        "One device": {**mix("device", kind), "XMP_DEVICES": f"{kind}:0"},
        "All devices, or two halves": {**mix("device", kind), "XMP_STEAL": "halves"},
        "Those and the CPU": {**mix("auto", kind), "XMP_STEAL": "halves"},
    }
    print_row(["A loop that steals", *mixes, "The devices steal", "Tasks of each", "Steals between them"], True)
    for name, size in STEALING_SIZES[kind].items():
        command: list[str | Path] = [*mpirun(1), bundle / "benchmarks" / f"{name}-{size}"]
        contenders: dict[str, Contender] = {title: (command, settings) for title, settings in mixes.items()}
        times = [f"{seconds:.4f} s" for seconds in race(contenders, repeats).values()]
        (loop,) = run(*contenders["All devices, or two halves"]).report["loops"]
        tasks = ", ".join(str(worker["tasks"]) for worker in loop["workers"])
        steals = sum(worker["steals_across"] for worker in loop["workers"])
        print_row([f"{name}-{size}", *times, loop["stealing"], tasks, str(steals)])
