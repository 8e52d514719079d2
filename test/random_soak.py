"""Run the cases of random_habits.py in batches, and list those that warn, fall back, fail or differ from serial.

The folder of a batch with such a case is kept. The status is 1 if there is any.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import random_habits
from support.runs import Failure, mix, mpirun, run

DIAGNOSTIC = re.compile(r"^(\S+):(\d+):\d+: (warning|error): (.*)$", re.MULTILINE)


class Batch:
    def __init__(self, numbers, folder, options):
        self.numbers, self.folder, self.options = list(numbers), folder, options
        self.faults = {}
        self.warned = set()

    def blame(self, number, fault):
        self.faults.setdefault(number, fault)

    def compile(self):
        """Whether it succeeded. Blames the cases that xmpcc speaks of, and drops those that it refuses."""
        sources = random_habits.write(self.numbers, self.folder)
        command = [
            self.options.xmpcc,
            "--no-cuda",
            "--verify-ir",
            *self.options.flags.split(),
            *sources,
            "-o",
            self.folder / "parallel",
        ]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        refused = set()
        for path, line, severity, message in DIAGNOSTIC.findall(done.stderr):
            before = "\n".join(Path(path).read_text().split("\n")[: int(line)]) if Path(path) in sources else ""
            numbers = re.findall(r"/\* case (\d+) \*/", before)
            if numbers and (severity == "error" or "[-Wxmp-" in message):
                self.blame(int(numbers[-1]), message)
                (refused if severity == "error" else self.warned).add(int(numbers[-1]))
        if done.returncode != 0 and not refused:
            raise Failure(done.stderr[-2000:])
        self.numbers = [number for number in self.numbers if number not in refused]
        return done.returncode == 0

    def build(self):
        while not self.compile():
            if not self.numbers:
                raise Failure("all cases are refused")
        compiler = "g++" if random_habits.is_cxx(self.numbers[0]) else "gcc"
        run([compiler, "-w", *random_habits.write(self.numbers, self.folder), "-o", self.folder / "serial"])
        self.expected = dict(zip(self.numbers, run([self.folder / "serial"]).output.splitlines()))

    def check(self, numbers, ranks, workers, fallback):
        """Goes on after a case that ends the run."""
        output = self.folder / "output"
        settings = {"XMP_CPU_WORKERS": "2", **mix(workers), "XMP_FALLBACK": fallback}
        settings["POCL_CACHE_DIR"] = str(self.folder / "cache")
        while numbers:
            command = [*mpirun(ranks), self.folder / "parallel", *map(str, numbers)]
            try:
                errors = run(["sh", "-c", f'"$@" >{output}', "sh", *command], settings).errors
            except Failure as failure:
                errors = str(failure)
            lines = output.read_text().splitlines()
            for number, line in zip(numbers, lines):
                if line != self.expected[number]:
                    self.blame(number, f"wrong answer on {ranks} ranks, {workers}")
            messages = re.findall(r".*(?:error|warning|Signal):.*", errors)
            if len(lines) < len(numbers):
                self.blame(numbers[len(lines)], f"ends the run on {ranks} ranks, {workers}: {messages[:1] or errors}")
            elif fallback == "error" and (messages or "exited with" in errors):
                self.blame(numbers[0], f"or a later case complains on {ranks} ranks, {workers}: {errors}")
            numbers = numbers[len(lines) + 1 :]

    def test(self):
        self.build()
        for launch in self.options.on.split(","):
            ranks, workers = launch.split(":")
            self.check([number for number in self.numbers if number not in self.warned], int(ranks), workers, "error")
            self.check([number for number in self.numbers if number in self.warned], int(ranks), workers, "warn")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xmpcc", required=True)
    parser.add_argument("--flags", default="", help="further options of xmpcc's")
    parser.add_argument("--on", default="1:cpu,1:device,3:hybrid", help="ranks and workers of each run")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=5000)
    options = parser.parse_args()
    failed = 0
    end = options.first + options.count
    for start in range(options.first - options.first % random_habits.BATCH, end, random_habits.BATCH):
        numbers = range(max(start, options.first), min(start + random_habits.BATCH, end))
        batch = Batch(numbers, Path(tempfile.mkdtemp(prefix=f"cases{numbers[0]}-")), options)
        try:
            batch.test()
        except Failure as failure:
            batch.faults[numbers[0]] = f"or a later case stops the batch: {failure}"
        for number, fault in sorted(batch.faults.items()):
            print(f"case {number}: {fault}")
        failed += len(batch.faults)
        kept = f", kept in {batch.folder}" if batch.faults else ""
        print(f"cases {numbers[0]} to {numbers[-1]}: {len(batch.faults)} failed{kept}", flush=True)
        if not batch.faults:
            shutil.rmtree(batch.folder)
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
