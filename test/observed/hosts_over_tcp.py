"""MPI between three hosts, of which one has no device."""

import json
import os
import signal
import unittest
from pathlib import Path

from networked import NETWORK, started
from observing import EXAMPLES, HERE, SCRATCH, built
from runs import require_same, run
from same_as_serial import build, sources_in

HOSTS = [NETWORK.add(name) for name in ("ash", "beech", "cedar")]
NO_DRIVERS = Path(SCRATCH.name, "no drivers")
NO_DRIVERS.mkdir()
WITH_DEVICE = ["XMP_DEVICES=opencl", "POCL_DEVICES=basic"]
ENVIRONMENTS = [WITH_DEVICE, [f"OCL_ICD_VENDORS={NO_DRIVERS}"], WITH_DEVICE]
SETTINGS = {**NETWORK.settings(), "XMP_DEVICE_RATIO": "0.6", "XMP_CPU_WORKERS": "1", "XMP_VERBOSE": "1"}


def across_hosts(binary, ranks=3):
    """The ranks go round the hosts."""
    command = [*HOSTS[0].prefix, "mpirun", "--oversubscribe", "--bind-to", "none"]
    for name in SETTINGS:
        command += ["-x", name]
    for rank in range(ranks):
        command += ["--host", HOSTS[rank % 3].name, "-np", "1", "env", *ENVIRONMENTS[rank % 3], binary, ":"]
    return command[:-1]


class AcrossHosts(unittest.TestCase):
    def test_the_examples_print_their_serial_answers(self):
        for source in sources_in(EXAMPLES):
            if "xmp nodes" not in source.read_text():
                continue
            with self.subTest(source.name):
                binary = Path(SCRATCH.name, source.stem)
                build(source, Path(os.environ["XMPCC"]), binary, ["--no-cuda"])
                facts = json.loads(binary.with_suffix(".json").read_text())
                ranks = max(map(int, facts["ranks"] or [3]))
                outcome = run(across_hosts(binary, ranks), SETTINGS)
                require_same(facts["expected"], outcome.output)
                self.assertRegex(outcome.errors, r"rank 0: 1 of \d on its host.*devices: 1")
                self.assertRegex(outcome.errors, r"rank 1: 1 of \d on its host.*devices: 0")
                self.assertGreater(outcome.iterations["cpu"], 0)
                self.assertTrue(facts["splits_itself"] or outcome.iterations["opencl"] > 0)

    def test_a_killed_rank_ends_the_job(self):
        for victim in HOSTS:
            with self.subTest(victim.name), started(across_hosts(built(HERE / "endless.c")), SETTINGS) as job:
                processes = {name: int(number) for name, number, _ in (job.stdout.readline().split() for _ in HOSTS)}
                self.assertEqual(set(processes), {host.name for host in HOSTS})
                os.kill(processes[victim.name], signal.SIGKILL)
                job.communicate(timeout=10)
                self.assertNotEqual(job.returncode, 0)


if __name__ == "__main__":
    unittest.main()
