"""Check and time xmpdev on a GPU, in parts that each fit a short slot."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections import Counter
from datetime import datetime, timezone
from pathlib import Path

from common.timing import positive, processor_name
from gpu_bundle.benchmarks import TIMED_PARTS
from gpu_bundle.report import report
from gpu_bundle.results import Part, latest, read_records, title_of
from gpu_bundle.runner import CHECK_SECONDS, TIMING_SECONDS, Runner

BUNDLE = Path(__file__).resolve().parents[3]
PARTS = ["first", "checks", *list(TIMED_PARTS)[1:]]
# Each leaves room to kill a program that hangs.
FIRST_SECONDS = 85
PART_SECONDS = 450


def parse_options(known_programs: set[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", metavar="A,B", default=",".join(PARTS), help="these parts. Default: %(default)s")
    parser.add_argument("--kernels", metavar="A,B", help="only these programs, such as nbody,matmul-6000")
    parser.add_argument("--results", type=Path, default=Path("gpu-results.jsonl"), help="the file to add to")
    parser.add_argument("--resume", action="store_true", help="leave out the runs that have passed in that file")
    parser.add_argument("--device", choices=["cuda", "opencl"], default="cuda")
    parser.add_argument("--seconds", type=positive, help="how long each part may take")
    parser.add_argument("--repeats", type=positive, default=3)
    parser.add_argument("--jobs", type=positive, default=4, help="how many programs are checked at once")
    options = parser.parse_args()
    options.only = options.only.replace("timings", ",".join(PARTS[2:])).split(",")
    options.kernels = set(options.kernels.split(",")) if options.kernels else known_programs
    for given, known, what in ((options.only, PARTS, "part"), (options.kernels, sorted(known_programs), "program")):
        for name in sorted(set(given) - set(known)):
            parser.error(f"there is no {what} '{name}'; choose from {', '.join(known)}")
    try:
        options.results.parent.mkdir(parents=True, exist_ok=True)
        with options.results.open("a") as file:
            # The last line may have been cut short.
            file.write("\n" if file.tell() else "")
    except OSError as error:
        parser.error(str(error))
    return options


def run_part(part: Part, runner: Runner, options: argparse.Namespace, checks: list[str]) -> None:
    benchmarks = [
        each.as_toy() if part.common["is_toy"] else each
        for each in TIMED_PARTS.get(part.name, [])
        if {each.name, each.program} & options.kernels and (BUNDLE / "benchmarks" / each.name).exists()
    ]
    if part.name == "first":
        runner.check(part, [each.program for each in benchmarks], {"device": 1, "hybrid": 2})
        runner.time(part, benchmarks, 1)
    elif part.name == "checks":
        runner.check(part, [each for each in checks if each in options.kernels], {"device": 1, "hybrid": 2, "auto": 1})
    elif part.name == "stealing":
        runner.time_stealing(part, benchmarks, options.repeats)
    else:
        if part.name == "stencils" and benchmarks and runner.kind == "cuda":
            part.attempt({"program": "copy", "workers": "copy.cu"}, TIMING_SECONDS, runner.time_copy)
        runner.time(part, benchmarks, options.repeats)


def main() -> int:
    checks = sorted(facts.stem for facts in BUNDLE.glob("checks/*.json"))
    timed = [path.name for path in BUNDLE.glob("benchmarks/*")]
    options = parse_options({*checks, *timed, *(name.split("-")[0] for name in timed)})
    runner = Runner(BUNDLE, options.device, options.jobs)
    common = {
        **json.loads((BUNDLE / "build.json").read_text()),
        "start": datetime.now(timezone.utc).isoformat(),
        "kind": options.device,
        "host": f"{len(os.sched_getaffinity(0))} threads of {processor_name()}",
    }
    earlier = latest([each for each in read_records(options.results) if each["kind"] == options.device])
    for name in options.only:
        print(f"\n== {name}", flush=True)
        own = [each for each in earlier if each["part"] == name and options.resume]
        passes = Counter(title_of(each) for each in own if each["status"] == "ok" and each["program"] != "devices")
        repeats = 1 if name in ("first", "checks") else options.repeats
        done = {title for title, count in passes.items() if count >= (1 if ", cpu" in title else repeats)}
        seconds = options.seconds or (FIRST_SECONDS if name == "first" else PART_SECONDS)
        part = Part(name, seconds, options.results, common, done)
        if "device" not in common:
            named = part.attempt({"program": "devices", "workers": "device"}, CHECK_SECONDS, runner.name_device)
            common["device"] = named.get("device", "")
        run_part(part, runner, options, checks)

    records = [each for each in read_records(options.results) if each["kind"] == options.device]
    print(f"\n{report(latest(records))}")
    return int(any(each["status"] == "FAIL" and each["start"] == common["start"] for each in records))


if __name__ == "__main__":
    sys.exit(main())
