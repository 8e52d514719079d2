"""Other hosts as lenders: what runs once, what travels, and what happens when one is lost."""

import os
import signal
import time
import unittest
from pathlib import Path

from hosts import wait_until
from networked import NETWORK, started
from observing import EXAMPLES, HERE, SCRATCH, built
from runs import run, spans_of

HOME, *OTHERS = (NETWORK.add(name) for name in ("home", "ash", "beech", "cedar", "elm"))
SLOW, DOOMED = NETWORK.add("slow"), NETWORK.add("doomed")
SLOW.throttle(megabits=2)
PLUME = EXAMPLES / "plume.c"
LAUNCHERS = ("orted", "orterun", "prte", "prted", "mpiexec.hydra", "hydra_pmi_proxy")
# What must start a program for this MPI to spawn others from it, if it can at all.
SPAWNER = os.environ.get("TEST_SPAWNER", "").split()
CAN_SPAWN = SPAWNER != ["none"]
not_with_mpich = unittest.skipIf("TEST_MPICH" in os.environ, "its mpirun, or its MPI_Finalize, would hang")
# The matrix's unoptimised runtimes also move a part of one page in each step.
SLACK = 4096 if "TEST_SPAWNER" in os.environ else 0
SEAM = 64 * 64 * 4
SETTINGS = {**NETWORK.settings(), "XMP_CPU_WORKERS": "1", "XMP_DEVICES": "none", "XMP_FALLBACK": "error"}


def plume():
    """It takes its steps from the environment."""
    return built(PLUME, "-DN=64", '-DSTEPS=atoi(getenv("STEPS"))', "-include", "stdlib.h")


def with_ranks(binary, lenders):
    hosts = ",".join(host.name for host in (HOME, *lenders))
    return [*HOME.prefix, "env", "XMP_REMOTE_DEVICES=ranks", "mpirun", "--bind-to", "none", "--host", hosts, binary]


def with_hosts(binary, lenders):
    return [*HOME.prefix, "env", "XMP_REMOTE_DEVICES=" + ",".join(host.name for host in lenders), *SPAWNER, binary]


def running(*names):
    """The live processes of these names, with their hosts' networks."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if (folder / "exe").readlink().name in names:
                found[int(folder.name)] = (folder / "ns/net").readlink()
        except OSError:
            pass
    return found


class Answers(unittest.TestCase):
    def test_only_the_first_rank_runs_the_program(self):
        library, binary = Path(SCRATCH.name, "libgreet.so"), Path(SCRATCH.name, "n=2 lent")
        run(["g++", "-shared", "-fPIC", HERE / "lent/library.cpp", "-o", library])
        sources = [HERE / "lent/main.cpp", HERE / "lent/square.cpp"]
        run([os.environ["XMPCC"], "--no-cuda", "-O2", *sources, library, "-o", binary])
        total = sum((1 + number % 3) * number**2 for number in range(1, 3001))
        feed = ["sh", "-c", 'seq 3000 | "$@"', "feed"]
        plainly = [*HOME.prefix, "sh", "-c", 'XMP_REMOTE_DEVICES=ash,beech exec "$@"', "sh", *SPAWNER, binary]
        for command in (with_ranks(binary, OTHERS[:2]), plainly)[: 1 + CAN_SPAWN]:
            outcome = run([*feed, *command], {**SETTINGS, "XMP_DEVICE_RATIO": "0.6", "XMP_VERBOSE": "1"})
            self.assertEqual(outcome.output, f"loaded\nconstructed\ngreeted\n{total}\n4999\ndestroyed\n")
            self.assertEqual(outcome.iterations["remote"], 0.6 * (100 + 3000 + 5000))
            self.assertRegex("\n".join(outcome.devices), "^1 CPU worker on ash\n1 CPU worker on beech$")

    def test_arrays_need_not_fit_in_the_first_ranks_memory(self):
        """They take 216 MB. The limit is not enforced, but tells the runtime how much it may use."""
        binary = built(PLUME, "-DN=300")
        limited = '[ "$(hostname)" != home ] || { ulimit -m 40000; exec time -f "peak %M" "$0"; }; exec "$0"'
        outcome = run([*with_ranks("sh", OTHERS[:2]), "-c", limited, binary], SETTINGS)
        self.assertEqual(outcome.output, run([binary]).output)
        self.assertLess(int(outcome.errors.split("peak ")[1]), 80_000)


class Traffic(unittest.TestCase):
    def step_of(self, lenders):
        """The report's bytes to lenders and between them, and all that the first rank's host sends and gets."""
        figures = []
        for steps in (20, 220):
            before = HOME.traffic()
            outcome = run(with_ranks(plume(), lenders), {**SETTINGS, "XMP_DEVICE_RATIO": "0.7", "STEPS": str(steps)})
            through_home = outcome.moved("to_devices") + outcome.moved("from_devices")
            figures.append([through_home, outcome.moved("between_devices"), HOME.traffic() - before])
        return [(long - short) / 200 for short, long in zip(*figures, strict=True)]

    def test_seams_go_from_lender_to_lender(self):
        """The wind blows one way, so one plane crosses each seam in a step."""
        one, four = self.step_of(OTHERS[:1]), self.step_of(OTHERS)
        self.assertEqual((one[1], four[1]), (0, 3 * SEAM))
        for through_home, _, traffic in (one, four):
            self.assertTrue(SEAM <= through_home <= SEAM + SLACK, through_home)
            self.assertLess(traffic, 1.1 * SEAM + SLACK)

    @not_with_mpich
    def test_the_interior_does_not_wait_for_its_seam(self):
        trace = Path(SCRATCH.name, "trace.json")
        settings = {**SETTINGS, "XMP_DEVICE_RATIO": "1", "XMP_TRACE": str(trace)}
        run(with_ranks(built(HERE / "sweeps.c"), [OTHERS[0], SLOW]), settings)
        kernels = [span for span in spans_of(trace) if span["track"].startswith("remote:1 (")]
        self.assertEqual(sorted(kernel["args"]["iterations"] for kernel in kernels), [1] * 6 + [7] * 6 + [8] * 2)
        # A seam takes 130 ms on this link.
        interiors, edges = ([each for each in kernels if each["args"]["iterations"] == count] for count in (7, 1))
        leads = [edge["ts"] - interior["end"] for interior, edge in zip(interiors, edges, strict=True)]
        self.assertGreater(max(leads), 50_000)

    @not_with_mpich
    def test_a_lender_that_does_not_pay_is_left_out(self):
        outcome = run(with_ranks(plume(), [SLOW]), {**SETTINGS, "STEPS": "400"})
        self.assertLess(outcome.iterations["remote"], 0.02 * outcome.iterations["cpu"])


class Losses(unittest.TestCase):
    def require_end(self, start, lose, message):
        DOOMED.plug()
        settings = {**SETTINGS, "XMP_VERBOSE": "1", "XMP_DEVICE_RATIO": "0.7", "XMP_REMOTE_TIMEOUT": "2"}
        with started(start(plume(), [OTHERS[0], DOOMED]), {**settings, "STEPS": str(10**9)}) as job:
            while "remote:1" not in (line := job.stderr.readline()):
                self.assertTrue(line)
            time.sleep(0.2)
            lose()
            self.assertNotEqual(job.wait(timeout=10), 0)
            wait_until(lambda: not running("plume", *LAUNCHERS), "the job's processes to end")
            self.assertRegex(job.stderr.read(), message)

    def test_a_lender_that_dies(self):
        def kill():
            network = Path(f"/proc/{DOOMED.holder.pid}/ns/net").readlink()
            (victim,) = (process for process, own in running("plume").items() if own == network)
            os.kill(victim, signal.SIGKILL)

        self.require_end(with_ranks, kill, "on node doomed exited|Socket closed|HYD_")
        if CAN_SPAWN:
            self.require_end(with_hosts, kill, "no answer from .*doomed|on node doomed exited|Socket closed")

    @not_with_mpich
    def test_a_host_that_is_cut_off(self):
        for start in (with_ranks, with_hosts)[: 1 + CAN_SPAWN]:
            self.require_end(start, DOOMED.unplug, "xmp: error: XMP_REMOTE_DEVICES: no answer from doomed;")

    def test_a_host_that_cannot_be_reached(self):
        settings = {**SETTINGS, "XMP_REMOTE_DEVICES": "nowhere", "XMP_REMOTE_TIMEOUT": "1"}
        with started([*HOME.prefix, plume()], settings) as job:
            self.assertNotEqual(job.wait(timeout=30), 0)
            self.assertRegex(job.stderr.read(), "xmp: error: XMP_REMOTE_DEVICES: MPI could not start .* on nowhere")


if __name__ == "__main__":
    unittest.main()
