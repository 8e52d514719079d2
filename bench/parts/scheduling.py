"""What the scheduler costs: a device that is of no use, a call of a loop, many live arrays, and too little memory."""

from __future__ import annotations

import statistics
import time
from pathlib import Path

from common.kernels import EXAMPLES, PROGRAMS
from common.setup import Setup
from common.timing import Contender, paired, print_row, race, rounds
from runs import Settings, mix, mpirun, require_same, run

PROGRAM_FLAGS = {"jacobi": ["-DN=2048", "-DSTEPS=100"], "nbody": ["-DN=8192", "-DSTEPS=16"], "matmul": ["-DN=2000"]}
CALLS = 50_000
FEW_ARRAYS = 4000
LARGE_SIZE = 10_600  # Two grids of 0.9 GB.


def wall_seconds(binary: Path, settings: Settings) -> float:
    start = time.perf_counter()
    run([*mpirun(1), binary], settings)
    return time.perf_counter() - start


def print_idle_device(setup: Setup, binaries: dict[str, Path]) -> None:
    present = mix("auto", setup.device)
    cache = {"XMP_HISTORY": "1", "XDG_CACHE_HOME": str(setup.scratch)}
    print_row(["Whole run", "With no device", "With one: a first run, over that", "A later run"], True)
    for name, binary in binaries.items():
        contenders = [mix("cpu"), present, {**present, **cache}]
        _, *turns = ([wall_seconds(binary, each) for each in contenders] for _ in range(3 * setup.repeats + 1))
        alone, *others = map(list, zip(*turns))
        ratios = [f"{paired(times, alone):.2f}" for times in others]
        print_row(
            [f"{name}, {PROGRAM_FLAGS[name][0].removeprefix('-D')}", f"{statistics.median(alone):.2f} s", *ratios]
        )


def hybrid_share(setup: Setup, binary: Path) -> float:
    """Its speed over the sum of one CPU worker's and the device's."""
    contenders: dict[str, Contender] = {
        name: ([*mpirun(1), binary], {**mix(name, setup.device), "XMP_CPU_WORKERS": "1"})
        for name in ("cpu", "device", "auto")
    }
    times = rounds(contenders, setup.repeats)
    turns = zip(times["cpu"], times["device"], times["auto"])
    return statistics.median(1 / both / (1 / cpu + 1 / device) for cpu, device, both in turns)


def print_calls(setup: Setup) -> None:
    mixes = {"No device": "cpu", "A device that is left out": "auto", "Shared with a device": "hybrid"}
    print_row(["One call of a tiny loop", *mixes], True)
    for title, flags in (("Without a reduction", []), ("With one", ["-DREDUCES"])):
        command = [*mpirun(1), str(setup.compiled(PROGRAMS / "tiny_loop.c", "tiny", f"-DCALLS={CALLS}", *flags))]
        times = race(
            {name: (command, {**mix(name, setup.device), "XMP_CPU_WORKERS": "1"}) for name in mixes.values()},
            setup.repeats,
        )
        print_row([title, *(f"{seconds / CALLS * 1e6:.1f} us" for seconds in times.values())])


def growth_with_arrays(setup: Setup, binary: Path, *arguments: str) -> float:
    few, many = (
        race({"only": ([*mpirun(1), binary, str(count), *arguments], mix("device", setup.device))}, setup.repeats)
        for count in (FEW_ARRAYS, 10 * FEW_ARRAYS)
    )
    return many["only"] / few["only"]


def cost_of_windows(setup: Setup) -> float:
    """On PoCL, with 1 GiB of memory, over the same with ample memory."""
    binary = setup.compiled(EXAMPLES / "jacobi.c", "large", f"-DN={LARGE_SIZE}", "-DSTEPS=1")
    ample, short = (run([*mpirun(1), binary], {**mix("device"), "POCL_MEMORY_LIMIT": limit}) for limit in ("8", "1"))
    require_same(ample.output, short.output, relative=1e-9)
    return short.seconds / ample.seconds


def measure(setup: Setup) -> None:
    binaries = {name: setup.compiled(EXAMPLES / f"{name}.c", name, *flags) for name, flags in PROGRAM_FLAGS.items()}
    print_idle_device(setup, binaries)
    print()
    print_calls(setup)
    together = hybrid_share(setup, binaries["nbody"])
    print(f"\n- One CPU worker and the device together run N-body at {together:.2f} of the sum of their speeds.")
    arrays = setup.compiled(PROGRAMS / "many_arrays.c", "arrays")
    rows, blocks = growth_with_arrays(setup, arrays), growth_with_arrays(setup, arrays, "apart")
    print(
        f"- A loop on each of {10 * FEW_ARRAYS:,} live arrays takes {blocks:.1f} times as long as on {FEW_ARRAYS:,}, "
        f"and {rows:.1f} times if they are the rows of one block."
    )
    if setup.device == "opencl":
        cost = cost_of_windows(setup)
        print(f"- A Jacobi step on 1.8 GB takes {cost:.2f} times as long on a device of 1 GiB as on one that holds it.")
