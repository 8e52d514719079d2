"""Building a program once, and running it for its report or its trace."""

import functools
import os
import tempfile
from pathlib import Path

from runs import mix, mpirun, run, spans_of

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"
SCRATCH = tempfile.TemporaryDirectory()


@functools.cache
def built(source, *flags):
    binary = Path(tempfile.mkdtemp(dir=SCRATCH.name), source.stem)
    run([os.environ["XMPCC"], "--no-cuda", "-O2", "-Wall", "-Wextra", "-Werror", *flags, source, "-o", binary])
    return binary


def launch(binary, workers, ranks=1, arguments=(), **settings):
    return run([*mpirun(ranks), binary, *arguments], {"XMP_CPU_WORKERS": "1", **mix(workers), **settings})


def traced(binary, workers, ranks=1, arguments=(), **settings):
    path = Path(SCRATCH.name, "trace.json")
    launch(binary, workers, ranks, arguments, XMP_TRACE=str(path), **settings)
    return spans_of(path)
