"""Count the bytes that move, and check the order in which things happen."""

import unittest

from observing import EXAMPLES, HERE, built, launch, traced
from seams import KINDS, advection_bytes, bytes_per_step, jacobi_bytes


class Stencils(unittest.TestCase):
    def check(self, name, size, expected, rank_counts):
        short, long = (built(EXAMPLES / f"{name}.c", f"-DN={size}", f"-DSTEPS={steps}") for steps in (4, 10))
        for ranks in rank_counts:
            for workers in ("device", "hybrid", "two-devices"):
                with self.subTest(ranks=ranks, workers=workers):
                    moved = bytes_per_step(launch(short, workers, ranks), launch(long, workers, ranks), 6)
                    least = expected(size, ranks, workers)
                    self.assertLessEqual(moved, 1.05 * least)
                    self.assertGreaterEqual(moved, 0.9 * least)

    def test_jacobi_moves_only_seams_and_halos(self):
        self.check("jacobi", 130, jacobi_bytes, (1, 3))

    def test_advection_moves_only_seams_and_halos(self):
        self.check("advection", 96, advection_bytes, (2, 4))

    def test_fields_that_lie_one_after_another_move_only_their_seams(self):
        """A row of each of the four fields crosses the seam both ways."""
        short, long = (launch(built(HERE / "fields.c"), "hybrid", 1, [steps]) for steps in ("4", "10"))
        self.assertEqual(bytes_per_step(short, long, 6), 2 * 4 * 30 * 8)


class Codes(unittest.TestCase):
    def test_lattice_boltzmann_moves_only_seams_and_halos(self):
        """A row crosses each seam both ways. On one rank, the periodic shadow joins the ends of the shares."""
        binary, row = built(EXAMPLES / "lattice_boltzmann.c"), 9 * 48 * 8
        for workers, ranks, rows in (("hybrid", 1, 4), ("device", 1, 0), ("two-devices", 1, 6), ("device", 3, 18)):
            with self.subTest(ranks=ranks, workers=workers):
                short, long = (launch(binary, workers, ranks, ["48", steps]) for steps in ("4", "10"))
                self.assertEqual(bytes_per_step(short, long, 6), rows * row)

    def test_particles_stay_where_they_are(self):
        """Only the grid moves in a step: a device's deposits come home, and the field goes out."""
        short, long = (launch(built(EXAMPLES / "plasma.c", f"-DSTEPS={steps}"), "hybrid") for steps in (2, 6))
        for name in ("x", "v"):
            self.assertEqual([long.moved(kind, name) for kind in KINDS], [short.moved(kind, name) for kind in KINDS])
        self.assertEqual(long.moved("from_devices", "density") - short.moved("from_devices", "density"), 4 * 67 * 8)

    def test_sparse_shares_follow_the_entries_and_get_only_their_own(self):
        binary = built(EXAMPLES / "sparse_cg.c")
        whole, part = (launch(binary, workers) for workers in ("device", "hybrid"))
        for name in ("a->value", "(slot lists)"):
            self.assertAlmostEqual(part.moved("to_devices", name) / whole.moved("to_devices", name), 0.6, delta=0.03)
            self.assertEqual(part.moved("from_devices", name), 0)
        loops = [loop["iterations"] for loop in part.report["loops"]]
        self.assertLess(min(loop["opencl"] / (loop["cpu"] + loop["opencl"]) for loop in loops), 0.45)

    def test_an_indirect_step_moves_only_the_elements_that_cross_a_seam(self):
        short, long = (built(EXAMPLES / "sparse_cg.c", "-DN=40000", f"-DSTEPS={steps}") for steps in (2, 6))
        before, after = (launch(binary, "device", 2) for binary in (short, long))
        # The rows in the middle reach 64 columns either way.
        for kind in ("from_devices", "mpi", "to_devices"):
            self.assertEqual(after.moved(kind, "d") - before.moved(kind, "d"), 4 * 2 * 64 * 8)

    def test_a_multigrid_cycle_moves_far_less_than_a_grid(self):
        sizes = ("-DSTEPS=2", "-DSTEPS=4")
        short, long = (launch(built(EXAMPLES / "multigrid.cpp", "-DLEVELS=9", steps), "hybrid") for steps in sizes)
        self.assertLess(bytes_per_step(short, long, 2), 0.15 * 513 * 513 * 8)


class Residency(unittest.TestCase):
    def test_each_sample_goes_once_and_the_weights_every_step(self):
        for workers, share in (("device", 1), ("hybrid", 0.6), ("two-devices", 0.7)):
            outcome = launch(built(EXAMPLES / "logreg.c", "-DN=4000"), workers, 2)
            self.assertEqual(outcome.moved("to_devices", "sample"), round(4000 * share) * 32 * 8)
            self.assertEqual(outcome.moved("from_devices", "sample"), 0)
            self.assertEqual(outcome.moved("to_devices", "weight"), 2 * 10 * 32 * 8 * (2 if share == 0.7 else 1))
            self.assertEqual(outcome.moved("mpi", "gradient"), 2 * 10 * 32 * 8)

    def test_a_tree_goes_once_and_blocks_that_a_general_kernel_fills_never(self):
        """The gaps between neighbouring nodes travel too, and malloc leaves other gaps in each run."""
        short, long = (launch(built(HERE / "temporaries.c"), "device", 1, [steps]) for steps in ("1", "41"))
        self.assertEqual(float(long.output), 41 * float(short.output))
        self.assertEqual([long.moved(kind, "corners") for kind in KINDS], [0, 0, 0, 0])
        node_bytes = 24
        self.assertLess(abs(bytes_per_step(short, long, 40)), node_bytes)

    def test_host_code_moves_only_what_it_uses(self):
        """Each array's comment in resident.c gives its elements to and from the device."""
        outcome = launch(built(HERE / "resident.c"), "device")
        expected = {}
        for line in (HERE / "resident.c").read_text().splitlines():
            if "// moves " in line:
                name, sent, fetched = line.split("// moves ")[1].split()
                expected[name] = [8 * int(sent), 8 * int(fetched), 0, 0]
        self.assertGreater(len(expected), 10)
        self.assertEqual({name: [outcome.moved(kind, name) for kind in KINDS] for name in expected}, expected)


class Overlap(unittest.TestCase):
    def test_a_loop_returns_at_once_but_clocks_and_barriers_wait(self):
        loops = [span for span in traced(built(HERE / "ahead.c"), "auto") if span["cat"] == "loop"]
        slow = [span for span in loops if span["track"].startswith("opencl")]
        marks = [span for span in loops if span["track"].startswith("CPU")]
        self.assertEqual((len(slow), len(marks)), (3, 6))
        for loop, before, after in zip(slow, marks[0::2], marks[1::2], strict=True):
            self.assertLess(before["end"], loop["end"])
            self.assertGreater(after["ts"], loop["end"])

    def test_the_interior_runs_while_halos_travel(self):
        """The other ranks send nothing until the first has had ample time to start its loop."""
        for columns, ranks in ((1, 2), (2, 2), (2, 4)):
            for workers in ("cpu", "device", "hybrid"):
                with self.subTest(columns=columns, ranks=ranks, workers=workers):
                    spans = traced(built(HERE / "late.c", f"-DCOLUMNS={columns}"), workers, ranks)
                    first = [span for span in spans if span["pid"] == 0]
                    (halo,) = [span for span in first if span["cat"] == "reflect"]
                    loops = [span for span in first if span["cat"] == "loop" and span["ts"] > halo["ts"]]
                    early = {span["track"] for span in loops if span["end"] < halo["end"]}
                    self.assertEqual(len(early), 2 if workers == "hybrid" else 1)
                    self.assertTrue(any(span["ts"] > halo["end"] for span in loops))


if __name__ == "__main__":
    unittest.main()
