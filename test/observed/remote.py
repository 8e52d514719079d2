"""The devices of other hosts: answers, traffic, and what happens when one is lost."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from hosts import DAEMON, PORT, remote, wait_until
from networked import NETWORK, skip, started
from observing import EXAMPLES, HERE, SCRATCH, built
from runs import Failure, mpirun, require_same, run, spans_of
from same_as_serial import build
from seams import bytes_per_step

if not DAEMON.exists():
    skip("scripts/install-remote has not been run")
HOME, NEAR, FAR = (NETWORK.add(name) for name in ("home", "near", "far"))
PLUME = EXAMPLES / "plume.c"
SERVE = EXAMPLES.parent / "scripts/serve-remote"
CLOSED = "(has closed|can no longer|cannot be reached)"
TUNNELLED = {"XMP_REMOTE_DEVICES": f"127.0.0.1:{PORT}"}


def on_both(command, devices="basic", **settings):
    with NEAR.serving(devices), FAR.serving(devices):
        return run([*HOME.prefix, *command], {**remote(NEAR, FAR), "XMP_CPU_WORKERS": "1", **settings})


def with_serial_answer(source):
    binary = Path(SCRATCH.name, source.stem)
    build(source, Path(os.environ["XMPCC"]), binary, ["--no-cuda"])
    return binary, json.loads(binary.with_suffix(".json").read_text())["expected"]


class Answers(unittest.TestCase):
    def test_programs_print_their_serial_answers_without_mpirun(self):
        examples = [PLUME, *(EXAMPLES / f"{name}.c" for name in ("nbody", "plasma", "tree_search"))]
        for binary, expected in map(with_serial_answer, examples):
            for devices, ratio in (("basic", "1"), ("cpu", "0.7")):
                with self.subTest(binary.name, ratio=ratio):
                    outcome = on_both([binary], devices, XMP_DEVICE_RATIO=ratio)
                    require_same(expected, outcome.output)
                    self.assertGreater(outcome.iterations["opencl"], outcome.iterations["cpu"])

    def test_a_local_device_works_beside_them(self):
        binary, expected = with_serial_answer(PLUME)
        trace = Path(SCRATCH.name, "trace.json")
        local = {"XMP_DEVICES": "opencl", "POCL_DEVICES": "basic", "XMP_TRACE": str(trace)}
        require_same(expected, on_both([binary], XMP_DEVICE_RATIO="0.8", **local).output)
        workers = sorted({span["track"] for span in spans_of(trace) if span["cat"] == "loop"})
        self.assertRegex("\n".join(workers), r"^CPU.*\nopencl:0 .*\nopencl:1 .* at near.*\nopencl:2 .* at far.*$")

    def test_ranks_divide_the_devices_of_one_daemon(self):
        binary, expected = with_serial_answer(EXAMPLES / "advection.c")
        named = ",".join(f"near:{PORT}/{index}" for index in range(4))
        outcome = on_both([*mpirun(2), binary], "cpu cpu cpu cpu", XMP_REMOTE_DEVICES=named, XMP_DEVICE_RATIO="1")
        require_same(expected, outcome.output)
        self.assertEqual(outcome.iterations["cpu"], 0)

    def test_the_program_gets_all_of_its_input(self):
        script = 'seq 20000 | "$0"'
        outcome = on_both(["sh", "-c", script, built(HERE / "reader.c")], XMP_DEVICE_RATIO="1")
        self.assertEqual(outcome.output, f"{20000 * 20001 // 2}\n")


class Traffic(unittest.TestCase):
    def test_only_seams_travel(self):
        """The wind blows one way, so one plane crosses each seam in a step."""
        for ratio, seams in (("1", 1), ("0.7", 2)):
            short, long = (on_both([built(PLUME, f"-DSTEPS={steps}")], XMP_DEVICE_RATIO=ratio) for steps in (4, 10))
            self.assertEqual(bytes_per_step(short, long, 6), seams * 32 * 32 * 4)

    def test_a_seam_is_one_message_each_way_and_the_interior_does_not_wait_for_it(self):
        trace = Path(SCRATCH.name, "trace.json")
        slow = NETWORK.add("slow")
        slow.throttle(megabits=2)
        settings = {**remote(NEAR, slow), "XMP_DEVICE_RATIO": "1", "XMP_TRACE": str(trace)}
        with NEAR.serving("cpu"), slow.serving("cpu"):
            run([*HOME.prefix, built(HERE / "sweeps.c")], settings)
        spans = spans_of(trace)
        kernels = [span for span in spans if span["track"].startswith("opencl:1") and span["cat"] == "loop"][1:-1]
        self.assertEqual([kernel["args"]["iterations"] for kernel in kernels], [7, 1] * 6)
        downloads, uploads = (
            [span for span in spans if span["track"] == track and span["ts"] < kernels[-1]["end"]]
            for track in ("opencl:0 downloads", "opencl:1 uploads")
        )
        self.assertEqual((len(downloads), len(uploads)), (6, 6))
        steps = list(zip(kernels[::2], uploads, kernels[1::2], strict=True))
        self.assertTrue(all(seam["end"] <= edge["ts"] for _, seam, edge in steps))
        self.assertTrue(any(interior["end"] < seam["end"] for interior, seam, _ in steps))

    def test_a_device_that_does_not_pay_is_left_out(self):
        crawling = NETWORK.add("crawling")
        crawling.throttle(megabits=20)
        with crawling.serving():
            outcome = run([*HOME.prefix, built(PLUME, "-DN=64", "-DSTEPS=400")], remote(crawling))
        self.assertLess(outcome.iterations["opencl"], 0.02 * outcome.iterations["cpu"])


class Losses(unittest.TestCase):
    def require_end(self, program, address, reason):
        _, errors = program.communicate(timeout=10)
        self.assertEqual(program.returncode, 1)
        self.assertRegex(errors, f"error: XMP_REMOTE_DEVICES: the daemon at {address} {reason}")

    @contextlib.contextmanager
    def under_way(self, settings):
        with started([*HOME.prefix, built(HERE / "endless.c")], {**settings, "XMP_DEVICE_RATIO": "1"}) as program:
            self.assertTrue(program.stdout.readline())
            yield program

    def test_at_the_start(self):
        gone = NETWORK.add("gone")
        gone.unplug()
        cases = {
            f"far:{PORT}": "cannot be reached: Connection refused",
            f"gone:{PORT}": "cannot be reached",
            f"near:{PORT}/3": "has no device 3",
            f"near:{PORT + 1}": "must be named by its first port",
        }
        for device, reason in cases.items():
            command, settings = [*HOME.prefix, built(PLUME)], {"XMP_REMOTE_DEVICES": device}
            with self.subTest(device), NEAR.serving(), started(command, settings) as program:
                self.require_end(program, device.split("/")[0], reason)

    def test_a_port_that_leads_to_no_daemon(self):
        for answer, reason in (("true", CLOSED), ("echo hello", "is some other service")):
            impostor = FAR.running(["socat", f"TCP-LISTEN:{PORT},fork,reuseaddr", f"SYSTEM:{answer}"], PORT)
            with self.subTest(answer), impostor, started([*HOME.prefix, built(PLUME)], remote(FAR)) as program:
                self.require_end(program, f"far:{PORT}", reason)

    def test_a_daemon_that_is_killed_or_frozen(self):
        for cause, reason in ((signal.SIGKILL, CLOSED), (signal.SIGSTOP, "has not answered")):
            with self.subTest(cause), NEAR.serving(), FAR.serving() as daemon, self.under_way(remote(NEAR, FAR)) as job:
                daemon.send_signal(cause)
                self.require_end(job, f"far:{PORT}", reason)

    def test_a_host_that_vanishes(self):
        doomed = NETWORK.add("doomed")
        with doomed.serving(), self.under_way(remote(doomed)) as program:
            doomed.unplug()
            self.require_end(program, f"doomed:{PORT}", "")

    def test_a_program_that_waits_for_input(self):
        command = [*HOME.prefix, built(HERE / "reader.c")]
        with FAR.serving() as daemon, started(command, {**remote(FAR), "XMP_VERBOSE": "1"}, subprocess.PIPE) as program:
            self.assertIn("devices: 1", program.stderr.readline())
            daemon.kill()
            program.wait(timeout=10)
            self.require_end(program, f"far:{PORT}", CLOSED)

    @contextlib.contextmanager
    def behind_tunnels(self):
        """A confined daemon, and the tunnel for its data."""
        with contextlib.ExitStack() as servers:
            folder = Path(servers.enter_context(tempfile.TemporaryDirectory()), "two words")
            confined = servers.enter_context(FAR.running([SERVE, folder], None))
            for port, name in enumerate(("commands", "data"), PORT):
                wait_until((folder / name).exists, name)
                ends = [f"TCP-LISTEN:{port},bind=127.0.0.1,fork,nodelay,reuseaddr", f"UNIX:{folder / name}"]
                tunnel = servers.enter_context(HOME.running(["socat", "-t", "60", *ends], port))
            yield confined, tunnel

    def test_a_confined_daemon_serves_only_through_its_tunnel(self):
        with self.behind_tunnels() as (confined, _), self.under_way(TUNNELLED) as program:
            self.assertEqual(subprocess.check_output([*FAR.prefix, "ss", "-Hltn"]), b"")
            confined.terminate()
            self.require_end(program, f"127.0.0.1:{PORT}", "")

    def test_one_connection_that_breaks(self):
        with self.behind_tunnels() as (_, tunnel), self.under_way(TUNNELLED) as program:
            # The tunnel has a process for each connection, of which the client's is the oldest.
            children = Path(f"/proc/{tunnel.pid}/task/{tunnel.pid}/children").read_text().split()
            os.kill(min(map(int, children)), signal.SIGKILL)
            self.require_end(program, f"127.0.0.1:{PORT}", "has closed")

    def test_a_tunnel_for_data_that_freezes(self):
        with self.behind_tunnels() as (_, tunnel), self.under_way(TUNNELLED) as program:
            tunnel.send_signal(signal.SIGSTOP)
            self.require_end(program, f"127.0.0.1:{PORT}", "has not answered")

    def test_the_sockets_replace_no_file(self):
        kept = Path(SCRATCH.name, "data")
        kept.write_text("results")
        self.assertRaisesRegex(Failure, "is in the way", run, [*FAR.prefix, SERVE, SCRATCH.name])
        self.assertEqual(kept.read_text(), "results")


if __name__ == "__main__":
    unittest.main()
