"""Count the bytes of indirect loops on a mesh with scattered numbers, and check what overlaps."""

import unittest
from bisect import bisect

from observing import HERE, built, launch, traced
from seams import KINDS

POINTS = 40000
# What clears a device's room for updates.
SEED_BYTES = 4096


def links(far: int = 0) -> list[int]:
    return [(i * 7919 + 13) % POINTS if i % 16 == 0 and i >= far else i for i in range(POINTS)]


def serial_output(steps: int) -> str:
    x, to = list(range(POINTS)), links()
    for _ in range(steps):
        flow = [0] * POINTS
        for other in to:
            flow[other] += x[other]
        x = [(own + more) % 1009 for own, more in zip(x, flow)]
    return f"{sum(value * (i % 17) for i, value in enumerate(x))}\n"


def crossing(cuts: list[float], user: int, holder: int) -> int:
    """The bytes of the elements that one share uses of another's, if the points are cut at these fractions."""
    ends = [round(cut * POINTS) for cut in cuts]
    return 8 * len({to for i, to in enumerate(links()) if (bisect(ends, i), bisect(ends, to)) == (user, holder)})


class ScatteredMesh(unittest.TestCase):
    def check(self, workers: str, ranks: int, expected: dict[str, dict[str, int]]) -> None:
        short, long = (launch(built(HERE / "scattered.c"), workers, ranks, [steps]) for steps in ("3", "7"))
        self.assertEqual(long.output, serial_output(7))
        for name, wanted in expected.items():
            for kind in KINDS:
                with self.subTest(name=name, kind=kind):
                    moved = (long.moved(kind, name) - short.moved(kind, name)) / 4
                    self.assertAlmostEqual(moved, wanted.get(kind, 0), delta=0.05 * wanted.get(kind, 0))

    def test_a_device_packs_and_folds_only_what_other_nodes_use(self) -> None:
        halo = crossing([0.5], 0, 1) + crossing([0.5], 1, 0)
        fetched = {"from_devices": halo, "mpi": halo, "to_devices": halo}
        # The ghosts of updates start as zeros.
        self.check("device", 2, {"x": fetched, "flow": {**fetched, "to_devices": 2 * halo}})

    def test_the_cpu_and_a_device_exchange_only_the_elements_that_they_use(self) -> None:
        of_device, of_cpu = crossing([0.4], 0, 1), crossing([0.4], 1, 0)
        read = {"from_devices": of_device, "to_devices": of_cpu}
        updated = {"from_devices": of_cpu, "to_devices": of_device + SEED_BYTES}
        self.check("hybrid", 1, {"x": read, "flow": updated})

    def test_two_devices_do_the_same(self) -> None:
        cuts = [0.3, 0.65]
        read = {
            "from_devices": crossing(cuts, 0, 1) + crossing(cuts, 0, 2),
            "to_devices": crossing(cuts, 1, 0) + crossing(cuts, 2, 0),
            "between_devices": crossing(cuts, 1, 2) + crossing(cuts, 2, 1),
        }
        self.check("two-devices", 1, {"x": read})

    def test_iterations_that_need_no_ghost_wait_for_no_other_node(self) -> None:
        for flags in ((), ("-DGENERAL",)):
            with self.subTest(flags=flags):
                spans = traced(built(HERE / "scattered.c", "-DFAR=15000", *flags), "hybrid", 2, ["5", "late"])
                first = [span for span in spans if span["pid"] == 0]
                gather = max((span for span in first if span["cat"] == "gather"), key=lambda span: span["ts"])
                loops = [span for span in first if span["cat"] == "loop" and span["ts"] > gather["ts"]]
                self.assertGreater(gather["end"] - gather["ts"], 250000)
                self.assertTrue(any(span["end"] < gather["end"] for span in loops))


if __name__ == "__main__":
    unittest.main()
