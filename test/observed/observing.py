"""Building a program once, and running it for its report or its trace."""

import functools
import json
import os
import tempfile
from pathlib import Path

from runs import mix, mpirun, run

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
    """The spans of a run's timeline, in the order of their starts."""
    path = Path(SCRATCH.name, "trace.json")
    launch(binary, workers, ranks, arguments, XMP_TRACE=str(path), **settings)
    events = json.loads(path.read_text())["traceEvents"]
    tracks = {(event["pid"], event["tid"]): event["args"]["name"] for event in events if event["name"] == "thread_name"}
    spans = [event for event in events if event["ph"] == "X"]
    for span in spans:
        span.update(track=tracks[span["pid"], span["tid"]], end=span["ts"] + span["dur"])
    return sorted(spans, key=lambda span: span["ts"])
