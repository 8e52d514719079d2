"""What the automatic placement of data costs: in bytes, and in time beside directives placed by hand."""

from __future__ import annotations

from common.kernels import EXAMPLES
from common.setup import Setup
from common.timing import Contender, edited, paired, print_row, rounds
from runs import mix, mpirun, run
from seams import advection_bytes, bytes_per_step, jacobi_bytes

SAMPLES = 1_000_000
SAMPLE_BYTES = 32 * 8
STEP_LOOP = "  for (int step = 0; step < STEPS; step++) {\n"
DEVICE_LOOP = "#pragma xmp device loop"
BY_HAND = {
    STEP_LOOP: "#pragma xmp device replicate (sample, label, weight)\n" + STEP_LOOP,
    DEVICE_LOOP: "#pragma xmp device replicate_sync in (weight)\n" + DEVICE_LOOP,
}


def print_logreg(setup: Setup) -> None:
    source = EXAMPLES / "logreg.c"
    sources = {"by hand": edited(source, setup.scratch / "by_hand.c", BY_HAND), "automatic": source}
    contenders: dict[str, Contender] = {
        name: ([*mpirun(1), setup.compiled(each, name, f"-DN={SAMPLES}")], mix("device", setup.device))
        for name, each in sources.items()
    }
    by_hand, automatic = rounds(contenders, 2 * setup.repeats).values()
    copies = run(*contenders["automatic"]).moved("to_devices", "sample") / (SAMPLES * SAMPLE_BYTES)
    print_row([f"logreg, N={SAMPLES}, on the device", "Measured"], True)
    print_row(["Times that a sample is sent", f"{copies:.3f}"])
    ratio = paired(automatic, by_hand)
    print_row(["Time over the copy with data directives", f"{ratio:.3f}"])


def print_stencils(setup: Setup) -> None:
    print_row(["Program", "Ranks", "Workers", "Bytes moved in a step", "Over the least possible"], True)
    for name, size, least in (("jacobi", 1024, jacobi_bytes), ("advection", 160, advection_bytes)):
        source = EXAMPLES / f"{name}.c"
        binaries = [setup.compiled(source, f"{name}{steps}", f"-DN={size}", f"-DSTEPS={steps}") for steps in (4, 10)]
        for workers in ("device", "hybrid"):
            short, long = (run([*mpirun(4), binary], mix(workers, setup.device)) for binary in binaries)
            moved = bytes_per_step(short, long, 6)
            ratio = moved / least(size, 4, workers)
            print_row([f"{name}, N={size}", "4", workers, f"{moved:.0f}", f"{ratio:.3f}"])


def measure(setup: Setup) -> None:
    print_logreg(setup)
    print()
    print_stencils(setup)
