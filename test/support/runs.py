"""Running programs under mpirun, and comparing what they print."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Sequence

Settings = dict[str, str]
Span = dict[str, Any]

# Any MPI takes these, where it would refuse another's options.
ONE_HOST: Settings = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "PRTE_ALLOW_RUN_AS_ROOT": "1",
    "PRTE_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
}
REAL = re.compile(r"[-+]?\d+\.\d+(e[-+]\d+)?")


class Failure(Exception):
    """A command failed, or printed the wrong answer."""


class WrongAnswer(Failure):
    """A command printed the wrong answer."""


@dataclass
class Outcome:
    output: str
    errors: str
    report: dict[str, Any]

    @property
    def iterations(self) -> dict[str, int]:
        loops = self.report["loops"]
        return {kind: sum(loop["iterations"][kind] for loop in loops) for kind in ("cpu", "cuda", "opencl", "remote")}

    def moved(self, kind: str, name: str | None = None) -> int:
        """The report's bytes of one kind, for the arrays of one name or for all."""
        return sum(array["bytes"][kind] for array in self.report["arrays"] if name in (None, array["name"]))

    @property
    def devices(self) -> list[str]:
        """Their names, from a run under XMP_VERBOSE."""
        return re.findall(r"device \w+:\d+ is (.*?)(?: at [0-9a-f:.]+)?$", self.errors, re.MULTILINE)

    @property
    def seconds(self) -> float:
        """The time that an example reports for its own computation."""
        return float(re.findall(r"seconds: (\S+)", self.errors)[0])


def mix(name: str, kind: str = "opencl") -> Settings:
    """The settings for a named mix of workers. PoCL's `basic` driver gives one-core devices."""
    mixes = {
        "cpu": {"XMP_DEVICES": "none"},
        "device": {"XMP_DEVICES": kind, "XMP_DEVICE_RATIO": "1"},
        "hybrid": {"XMP_DEVICES": kind, "XMP_DEVICE_RATIO": "0.6"},
        "auto": {"XMP_DEVICES": kind},
        "two-devices": {"XMP_DEVICES": f"{kind}:0,{kind}:1", "XMP_DEVICE_RATIO": "0.7", "POCL_DEVICES": "basic basic"},
        "lenders": {"XMP_DEVICES": kind, "XMP_DEVICE_RATIO": "0.8", "XMP_REMOTE_DEVICES": "ranks"},
    }
    return {"POCL_DEVICES": "basic", "XMP_FALLBACK": "error", "XMP_HISTORY": "0", **mixes[name]}


def run(command: Sequence[str | Path], settings: Settings | None = None, limit: float = 600) -> Outcome:
    """Run a command that must succeed within `limit` seconds."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        done = subprocess.run(
            ["timeout", "-k", "2", f"{limit:.1f}", *map(str, command)],
            capture_output=True,
            text=True,
            errors="replace",
            stdin=subprocess.DEVNULL,
            # Simultaneous runs of Open MPI race to make and remove a folder that they share.
            env={**os.environ, **ONE_HOST, "TMPDIR": scratch, "XMP_REPORT": str(report), **(settings or {})},
            check=False,
        )
        facts = json.loads(report.read_text()) if report.exists() else {}
    if done.returncode != 0:
        ending = f"took over {limit:.0f} s" if done.returncode == 124 else f"exited with {done.returncode}"
        raise Failure(f"{Path(command[0]).name} {ending}:\n{done.stderr[-2000:]}")
    return Outcome(done.stdout, done.stderr, facts)


def spans_of(path: Path) -> list[Span]:
    """The spans of a run's timeline, in the order of their starts."""
    events = json.loads(path.read_text())["traceEvents"]
    tracks = {(event["pid"], event["tid"]): event["args"]["name"] for event in events if event["name"] == "thread_name"}
    spans = [event for event in events if event["ph"] == "X"]
    for span in spans:
        span.update(track=tracks[span["pid"], span["tid"]], end=span["ts"] + span["dur"])
    return sorted(spans, key=lambda span: span["ts"])


def mpirun(ranks: int) -> list[str]:
    return ["mpirun", "--bind-to", "none", "-np", str(ranks)]


def require_same(expected: str, actual: str, relative: float = 0) -> None:
    """Words must be equal, but a real number may be off by five in its last digit, or by `relative`."""

    def agree(wanted: str, got: str) -> bool:
        if not (REAL.fullmatch(wanted) and REAL.fullmatch(got)):
            return wanted == got
        digit = Decimal(1).scaleb(int(Decimal(wanted).as_tuple().exponent))
        return abs(Decimal(wanted) - Decimal(got)) <= max(5 * digit, abs(Decimal(wanted)) * Decimal(relative))

    wanted_words, words = expected.split(), actual.split()
    if not words or len(wanted_words) != len(words) or not all(map(agree, wanted_words, words)):
        raise WrongAnswer(f"expected:\n{expected}got:\n{actual}")
