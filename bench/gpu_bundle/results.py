"""The GPU bundle's results file: a JSON object on each line, for each program that was started or left out."""

from __future__ import annotations

import json
import os
import threading
import time
from pathlib import Path
from typing import Any, Callable

from runs import Failure, WrongAnswer

Record = dict[str, Any]


def read_records(path: Path) -> list[Record]:
    """A line that was cut short, as when the node was taken away, is left out."""
    lines = path.read_text().splitlines() if path.exists() else []
    records = []
    for line in lines:
        try:
            records.append(json.loads(line))
        except json.JSONDecodeError:
            continue
    return records


def title_of(record: Record) -> str:
    """What tells a run from the others of its part, except from its own repeats."""
    details = [f"{name} {record[name]}" for name in ("ranks", "steps") if name in record]
    return ", ".join([record["program"], record["workers"], *details])


def latest(records: list[Record]) -> list[Record]:
    """Of a run that several starts of the bundle have made, only the last one's repeats count."""
    made = [each for each in records if each["status"] != "skipped"]
    last = {(each["part"], title_of(each)): each["start"] for each in [*records, *made]}
    return [each for each in records if each["start"] == last[each["part"], title_of(each)]]


class Part:
    """Runs programs until its time is up. No failure stops it, and each result is on the disk at once."""

    def __init__(self, name: str, seconds: float, results: Path, common: Record, done: set[str]) -> None:
        """Every record gets the fields of `common`. Runs whose titles are in `done` are not made again."""
        self.name, self.results, self.common, self.done = name, results, common, done
        self.deadline = time.monotonic() + seconds
        self.lock = threading.Lock()

    def attempt(
        self, run: Record, limit: float, action: Callable[[float], Record], is_optional: bool = False
    ) -> Record:
        """`action` gets the seconds that it may take, and returns what it found."""
        if title_of(run) in self.done:
            return {}
        started = time.monotonic()
        record = {"part": self.name, **run, **self.common, "status": "skipped"}
        if (left := self.deadline - started) >= 1:
            try:
                record |= {"status": "ok", **action(min(limit, left))}
            except (Failure, ValueError, LookupError) as failure:
                was_cut_short = left < limit and time.monotonic() >= self.deadline
                is_wrong = isinstance(failure, WrongAnswer)
                status = "skipped" if (was_cut_short or is_optional) and not is_wrong else "FAIL"
                record |= {"status": status, "error": str(failure), "is_wrong": is_wrong}
        record["wall"] = round(time.monotonic() - started, 2)
        with self.lock, self.results.open("a") as file:
            file.write(json.dumps(record) + "\n")
            file.flush()
            os.fsync(file.fileno())
            found = f": {record['seconds']} s" if "seconds" in record else ""
            error = f": {record['error']}" if "error" in record else ""
            print(f"{record['status']:7} {title_of(record)}{found}{error}", flush=True)
        return record
