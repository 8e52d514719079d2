"""What the automatic placement of data costs: in bytes, and in time beside directives placed by hand."""

from __future__ import annotations

from pathlib import Path

from common.timing import Contender, compiled, edited, paired, print_row, rounds, verdict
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


def print_logreg(root: Path, scratch: Path, kind: str, repeats: int) -> None:
    source = root / "examples/logreg.c"
    sources = {"by hand": edited(source, scratch / "by_hand.c", BY_HAND), "automatic": source}
    contenders: dict[str, Contender] = {
        name: ([*mpirun(1), compiled(root, each, scratch / name, f"-DN={SAMPLES}")], mix("device", kind))
        for name, each in sources.items()
    }
    by_hand, automatic = rounds(contenders, 2 * repeats).values()
    copies = run(*contenders["automatic"]).moved("to_devices", "sample") / (SAMPLES * SAMPLE_BYTES)
    print_row([f"logreg, N={SAMPLES}, on the device", "Measured", "Target"], True)
    print_row(["Times that a sample is sent", f"{copies:.3f}", verdict("1", copies == 1)])
    ratio = paired(automatic, by_hand)
    print_row(["Time over the copy with data directives", f"{ratio:.3f}", verdict("1.01", ratio <= 1.01)])


def print_stencils(root: Path, scratch: Path, kind: str) -> None:
    print_row(["Program", "Ranks", "Workers", "Bytes moved in a step", "Over its seams and halos", "Target"], True)
    for name, size, least in (("jacobi", 1024, jacobi_bytes), ("advection", 160, advection_bytes)):
        source = root / "examples" / f"{name}.c"
        binaries = [
            compiled(root, source, scratch / f"{name}{steps}", f"-DN={size}", f"-DSTEPS={steps}") for steps in (4, 10)
        ]
        for workers in ("device", "hybrid"):
            short, long = (run([*mpirun(4), binary], mix(workers, kind)) for binary in binaries)
            moved = bytes_per_step(short, long, 6)
            ratio = moved / least(size, 4, workers)
            print_row(
                [f"{name}, N={size}", "4", workers, f"{moved:.0f}", f"{ratio:.3f}", verdict("1.05", ratio <= 1.05)]
            )


def print_transfers(root: Path, scratch: Path, kind: str, repeats: int) -> None:
    print_logreg(root, scratch, kind, repeats)
    print()
    print_stencils(root, scratch, kind)
