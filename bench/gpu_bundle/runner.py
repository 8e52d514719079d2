"""What the GPU bundle's parts run. Each starts with what matters most, since its time may run out."""

from __future__ import annotations

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from common.timing import figures
from gpu_bundle.benchmarks import Benchmark
from gpu_bundle.results import Part, Record
from runs import Settings, mix, mpirun, require_same, run
from same_as_serial import check_run

# A check takes a second or two. The first runs on a node also load the driver.
CHECK_SECONDS = 20
TIMING_SECONDS = 40
FIRST_TIMING_SECONDS = 15


@dataclass
class Runner:
    bundle: Path
    kind: str
    jobs: int
    answers: dict[tuple[str, str], str] = field(default_factory=dict)  # By benchmark and steps.

    def name_device(self, limit: float) -> Record:
        outcome = run([self.bundle / "checks/nbody"], {**mix("device", self.kind), "XMP_VERBOSE": "1"}, limit)
        return {"device": ", ".join(outcome.devices)}

    def on_first_device(self, workers: str) -> Settings:
        """The programs that are written by hand use only that one."""
        return mix(workers, f"{self.kind}:0")

    def check_one(self, binary: Path, ranks: int, workers: str, limit: float) -> Record:
        check_run(binary, mpirun(ranks) if ranks > 1 else [], workers, self.kind, limit)
        return {}

    def check(self, part: Part, programs: list[str], mixes: dict[str, int]) -> None:
        """`mixes` has the ranks for each. A program that names its own gets the fewest or the most of those."""
        with ThreadPoolExecutor(self.jobs) as pool:
            for workers, wanted in mixes.items():
                for program in programs:
                    binary = self.bundle / "checks" / program
                    named = json.loads(binary.with_suffix(".json").read_text())["ranks"] or [wanted]
                    ranks = int(named[0 if wanted == 1 else -1])
                    action = partial(self.check_one, binary, ranks, workers)
                    pool.submit(
                        part.attempt, {"program": program, "workers": workers, "ranks": ranks}, CHECK_SECONDS, action
                    )

    def time_one(self, benchmark: Benchmark, binary: Path, settings: Settings, limit: float) -> Record:
        """All that run a benchmark for the same steps must print the same."""
        outcome = run([binary], settings, limit)
        expected = self.answers.setdefault((benchmark.name, settings.get("STEPS", "")), outcome.output)
        require_same(expected, outcome.output, relative=1e-9)
        if not benchmark.steps:
            return {"seconds": outcome.seconds, "loop": outcome.report["loops"][0]}
        work = benchmark.kernel.work({**figures(outcome.output), **benchmark.kernel.macros, "STEPS": 1})
        return {"seconds": outcome.seconds, "operations": work.operations, "bytes": work.read + work.written}

    def time(self, part: Part, benchmarks: list[Benchmark], repeats: int) -> None:
        """The CPU workers alone make only the short run, once."""
        limit = FIRST_TIMING_SECONDS if part.name == "first" else TIMING_SECONDS

        def attempt(benchmark: Benchmark, workers: str, steps: int) -> None:
            is_rival = workers.endswith(".cu")
            binary = self.bundle / ("by_hand/" + workers[:-3] if is_rival else "benchmarks/" + benchmark.name)
            settings = {**({} if is_rival else self.on_first_device(workers)), "STEPS": str(steps)}
            action = partial(self.time_one, benchmark, binary, settings)
            title = {"program": benchmark.name, "workers": workers, "steps": steps}
            # The node may lack cuBLAS.
            part.attempt(title, limit, action, is_optional=workers == "cublas.cu")

        for repeat in range(repeats):
            for each in benchmarks:
                rivals = [f"{name}.cu" for name in each.rivals if self.kind == "cuda"]
                for workers in ["device", *rivals]:
                    for steps in each.steps:
                        attempt(each, workers, steps)
                attempt(each, "auto", each.steps[1])
            for each in benchmarks:
                attempt(each, "auto", each.steps[0])
                if repeat == 0:
                    attempt(each, "cpu", each.steps[0])

    def time_copy(self, limit: float) -> Record:
        return {"bytes_a_second": figures(run([self.bundle / "by_hand/copy"], None, limit).output)["copy"]}

    def time_stealing(self, part: Part, benchmarks: list[Benchmark], repeats: int) -> None:
        mixes = {
            "one device": self.on_first_device("device"),
            "device": {**mix("device", self.kind), "XMP_STEAL": "halves"},
            "auto": {**mix("auto", self.kind), "XMP_STEAL": "halves"},
            "cpu": mix("cpu"),
        }
        for _ in range(repeats):
            for workers, settings in mixes.items():
                for each in benchmarks:
                    action = partial(self.time_one, each, self.bundle / "benchmarks" / each.name, settings)
                    part.attempt({"program": each.name, "workers": workers}, TIMING_SECONDS, action)
