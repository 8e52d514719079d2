"""Check who takes part in loops, and what the trace shows. No test here compares the speed of two runs."""

import re
import unittest

from observing import EXAMPLES, HERE, built, launch, traced
from runs import mix, mpirun, require_same, run


def experiment(name, workers="auto", **settings):
    return launch(built(HERE / "workers.c"), workers, arguments=[name], **settings)


class Balancing(unittest.TestCase):
    def test_both_sides_share_a_long_loop_that_is_called_once(self):
        ratio, cpu_seconds, device_seconds = map(float, experiment("once").output.split())
        self.assertTrue(0 < ratio < 1)
        self.assertGreater(min(cpu_seconds, device_seconds), 0)

    def test_a_tiny_loop_leaves_the_device_out(self):
        iterations = experiment("tiny").iterations
        self.assertLess(iterations["opencl"], iterations["cpu"] / 100)

    def test_a_weight_sets_the_ratio_and_a_ratio_is_of_cost(self):
        outcome = experiment("weights")
        self.assertEqual(outcome.output.split(), ["0.25", "0.75"])
        self.assertEqual(outcome.iterations["opencl"], 250 + 500)

    def test_idle_workers_rest(self):
        self.assertLess(float(experiment("idle", "two-devices", XMP_CPU_WORKERS="4").output), 0.1)

    def test_a_node_with_a_device_beside_one_without(self):
        binary = built(EXAMPLES / "unequal_nodes.c")
        second = [":", "-np", "1", "-x", "XMP_DEVICES=none", binary]
        outcome = run([*mpirun(1), binary, *second], {"XMP_CPU_WORKERS": "1", **mix("auto")})
        require_same(launch(binary, "cpu").output, outcome.output)
        nodes = sorted(re.findall(r"node (\d) has (\d) devices and gets (\d+) points", outcome.errors))
        self.assertEqual([devices for _, devices, _ in nodes], ["1", "0"])
        self.assertEqual(sum(int(points) for _, _, points in nodes), 20011)

    def test_the_trace_shows_every_ranks_workers_transfers_and_mpi_calls(self):
        spans = traced(built(EXAMPLES / "jacobi.c"), "hybrid", 2)
        for rank in (0, 1):
            mine = [span for span in spans if span["pid"] == rank]
            seen = {(span["track"].split()[0], span["cat"]) for span in mine}
            kinds = {("opencl:0", category) for category in ("loop", "to device", "from device")}
            self.assertEqual(seen, kinds | {("CPU", "loop"), ("MPI", "mpi"), ("shadows", "reflect")})
            self.assertLessEqual({"MPI_Isend", "MPI_Waitall", "MPI_Allreduce"}, {span["name"] for span in mine})
        self.assertEqual(sum(span["args"]["iterations"] for span in spans if span["cat"] == "loop"), 2 * 20 * 128)


if __name__ == "__main__":
    unittest.main()
