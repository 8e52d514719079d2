"""The GPU bundle's parts go on after a failure, stop in time, and their results become the docs' tables."""

import json
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from common.kernels import ROOT
from gpu_bundle.report import report
from gpu_bundle.results import Part, latest, read_records
from runs import run

COMMON = {"start": "1", "kind": "cuda", "is_toy": False, "device": "Some GPU", "host": "a host", "commit": "abc"}


def timed(program, workers, steps, seconds, **others):
    work = {"operations": 4e9, "bytes": 1e9}
    facts = {"part": "dense", "status": "ok", "program": program, "workers": workers, "steps": steps}
    return {**COMMON, **facts, **work, "seconds": seconds, **others}


PRODUCT = [
    timed("matmul-9", "cpu", 1, 8.0),
    timed("matmul-9", "device", 1, 1.0),
    timed("matmul-9", "auto", 1, 0.8),
    timed("matmul-9", "device", 11, 1.1),
    timed("matmul-9", "matmul.cu", 1, 1.0),
    timed("matmul-9", "matmul.cu", 11, 1.09),
]


class Bundle(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.results = self.folder / "results.jsonl"

    def attempt(self, part, command, limit):
        part.attempt(
            {"program": command[0], "workers": "cpu"}, limit, lambda left: {"said": run(command, None, left).output}
        )
        return read_records(self.results)[-1]

    def test_a_part_outlives_failures_and_hangs_but_not_its_time(self):
        part = Part("first", 600, self.results, COMMON, set())
        self.assertEqual(self.attempt(part, ["false"], 60)["status"], "FAIL")
        self.assertIn("took over", self.attempt(part, ["sleep", "500"], 0.1)["error"])
        self.assertEqual(self.attempt(part, ["echo", "fine"], 60)["said"], "fine\n")
        part.deadline = time.monotonic()
        self.assertEqual(self.attempt(part, ["true"], 60)["status"], "skipped")
        self.assertIn("Failed: false, cpu; sleep, cpu.\n\nLeft out: true", report(read_records(self.results)))

    def test_a_later_start_replaces_only_what_it_ran(self):
        later = [timed("matmul-9", "device", 1, 0.5, start="2"), {**PRODUCT[0], "start": "2", "status": "skipped"}]
        self.assertEqual(latest(PRODUCT + later), [PRODUCT[0], *PRODUCT[2:], later[0]])

    def test_runs_that_disagree_give_no_figure(self):
        wrong = {**COMMON, "part": "dense", "program": "matmul-9", "workers": "auto", "status": "FAIL"}
        self.assertNotIn("|", report([*PRODUCT, {**wrong, "is_wrong": True}]))

    def record(self, records):
        self.results.write_text("".join(json.dumps(each) + "\n" for each in records) + '{"cut sh')
        (self.folder / "performance.md").write_text((ROOT / "docs/performance.md").read_text())
        command = [sys.executable, ROOT / "bench/gpu_bundle/record.py", self.results, self.folder]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def test_results_become_a_table_and_a_plot(self):
        self.assertEqual(self.record(PRODUCT).stderr, "")
        page = (self.folder / "performance.md").read_text()
        self.assertIn("| matmul-9 | 1 | 8.0000 s | 1.0000 s | 0.8000 s | 1.25x |", page)
        self.assertIn("| matmul-9 | 10.000 ms | 400 | 100 |  | 0.90x |  |", page)
        self.assertIn("## Kernels", page)
        self.assertIn("matmul-9", (self.folder / "gpu.svg").read_text())

    def test_the_simulated_gpu_gives_the_docs_no_figure(self):
        self.assertIn("no speed figures", self.record([{**each, "device": "Simulated GPU"} for each in PRODUCT]).stderr)
        self.assertFalse((self.folder / "gpu.svg").exists())


if __name__ == "__main__":
    unittest.main()
