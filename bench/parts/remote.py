"""Two remote devices against one, and a model of more. It is a program, since it moves to a network of its own."""

from __future__ import annotations

import math
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from common.kernels import EXAMPLES
from common.setup import Setup
from common.timing import compiled, on_cores, paired, print_row
from hosts import DAEMON, Host, Network, can_isolate, remote
from runs import Failure, Outcome, Span, require_same, run, spans_of

MODELLED = (3, 8, 1024)
MICRO = 1e-6


@dataclass
class Example:
    name: str
    size: int  # Also the iterations that can be divided.
    steps: int
    is_all_to_all: bool


BENCHMARKS = [Example("nbody", 8192, 10, True), Example("plume", 384, 40, False)]


@dataclass
class Traffic:
    bytes: float
    messages: float

    def __sub__(self, other: Traffic) -> Traffic:
        return Traffic(self.bytes - other.bytes, self.messages - other.messages)


class Cluster:
    """The program's host, and three with a daemon that has one core."""

    def __init__(self, network: Network, daemons: ExitStack, xmpcc: Path, scratch: Path) -> None:
        self.home, *self.hosts = (network.add(name) for name in ("home", "first", "second", "third"))
        self.xmpcc, self.scratch, self.trace = xmpcc, scratch, scratch / "trace.json"
        cores = on_cores(2)[-1].split(",")
        for host, core in zip(self.hosts, cores * 2):
            daemons.enter_context(host.serving(under=["taskset", "-c", core]))

    def build(self, example: Example, steps: int) -> Path:
        flags = ["--no-cuda", f"-DN={example.size}", f"-DSTEPS={steps}"]
        return compiled(self.xmpcc, EXAMPLES / f"{example.name}.c", self.scratch / f"{example.name}{steps}", *flags)

    def run(self, binary: Path, hosts: list[Host], **settings: str) -> Outcome:
        return run([*self.home.prefix, binary], {**remote(*hosts), "XMP_DEVICE_RATIO": "1", **settings})

    def seconds_side_by_side(self, binary: Path) -> float:
        """Of the slower of two unrelated runs at once, each on one device."""
        with ThreadPoolExecutor(2) as pool:
            return max(pool.map(lambda host: self.run(binary, [host]).seconds, self.hosts[:2]))

    def traced(self, binary: Path, devices: int) -> tuple[Outcome, list[Span]]:
        return self.run(binary, self.hosts[:devices], XMP_TRACE=str(self.trace)), spans_of(self.trace)


def transfers(spans: list[Span]) -> list[Span]:
    return [span for span in spans if span["cat"] in ("to device", "from device")]


def kernel_seconds(spans: list[Span]) -> float:
    """Those of the device that was busy the longest."""
    kernels = [span for span in spans if span["cat"] == "loop" and span["track"].startswith("opencl")]
    tracks = {span["track"] for span in kernels}
    return float(max(sum(span["dur"] for span in kernels if span["track"] == track) for track in tracks) * MICRO)


def print_speed(cluster: Cluster, example: Example, repeats: int) -> tuple[float, list[Span]]:
    """Return the seconds of a step on one device, and the transfers of such runs."""
    binary = cluster.build(example, example.steps)
    expected = cluster.run(binary, cluster.hosts[:2]).output
    times: dict[str, list[float]] = {name: [] for name in ("one", "two", "one's kernels", "two's kernels")}
    alone, side_by_side = [], []
    for _ in range(repeats):
        for name, devices in (("one", 1), ("two", 2)):
            outcome, spans = cluster.traced(binary, devices)
            require_same(expected, outcome.output, relative=1e-9)
            times[name].append(outcome.seconds)
            times[f"{name}'s kernels"].append(kernel_seconds(spans))
            alone += transfers(spans) if devices == 1 else []
        side_by_side.append(cluster.seconds_side_by_side(binary))
    step = statistics.median(times["one"]) / example.steps
    speed, of_kernels = paired(times["one"], times["two"]), paired(times["one's kernels"], times["two's kernels"])
    waiting = 1 - paired(times["two's kernels"], times["two"])
    allowed = 2 * paired(times["one"], side_by_side)
    cells = [f"{step * 1000:.0f} ms", f"{speed:.2f}x"]
    print_row([f"{example.name}, N={example.size}", *cells, f"{allowed:.2f}x", f"{of_kernels:.2f}x", f"{waiting:.1%}"])
    return step, alone


def step_traffic(cluster: Cluster, example: Example, devices: int) -> Traffic:
    short, long = (transfers(cluster.traced(cluster.build(example, steps), devices)[1]) for steps in (2, 4))
    sizes = [sum(span["args"]["bytes"] for span in spans) for spans in (short, long)]
    return Traffic((sizes[1] - sizes[0]) / 2, (len(long) - len(short)) / 2)


def print_model(cluster: Cluster, steps: list[float], moved: list[Span]) -> None:
    latency = statistics.median(span["dur"] for span in moved if span["args"]["bytes"] < 1024) * MICRO
    large = [span for span in moved if span["args"]["bytes"] > 1 << 20]
    rate = sum(span["args"]["bytes"] for span in large) / sum(span["dur"] * MICRO for span in large)
    print(f"\nA message takes {latency / MICRO:.0f} us, and its bytes go at {rate / 1e9:.2f} GB/s.\n")
    print_row(["Model of", "A step on two devices", "Each device more", "Links", *map(str, MODELLED)], True)
    for example, step in zip(BENCHMARKS, steps, strict=True):
        two = step_traffic(cluster, example, 2)
        more = step_traffic(cluster, example, 3) - two
        described = [f"{each.bytes:,.0f} bytes in {each.messages:.0f} messages" for each in (two, more)]
        for links in ("One", "Each node's"):
            speeds = []
            for nodes in MODELLED:
                if links == "One":
                    sent = Traffic(two.bytes + (nodes - 2) * more.bytes, two.messages + (nodes - 2) * more.messages)
                else:
                    sent = Traffic(more.bytes, max(more.messages, nodes - 1 if example.is_all_to_all else 0))
                computing = step * math.ceil(example.size / nodes) / example.size
                speeds.append(f"{step / (computing + sent.bytes / rate + (1 + sent.messages) * latency):.1f}x")
            print_row([example.name, *described, links, *speeds])


def print_remote(xmpcc: Path, scratch: Path, repeats: int) -> None:
    with ExitStack() as daemons:
        cluster = Cluster(Network(), daemons, xmpcc, scratch)
        headings = ["A step on one device", "Two devices", "Two cores allow", "Their kernels alone"]
        print_row(["Program", *headings, "Time outside kernels"], True)
        measured = [print_speed(cluster, example, repeats) for example in BENCHMARKS]
        print_model(cluster, [step for step, _ in measured], [span for _, spans in measured for span in spans])


def measure(setup: Setup) -> None:
    if DAEMON.exists() and can_isolate():
        print(run([sys.executable, __file__, setup.xmpcc, setup.scratch, str(setup.repeats)], limit=3600).output)
    else:
        print("Remote devices need scripts/install-remote, and the right to make network namespaces.")


if __name__ == "__main__":
    try:
        print_remote(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
    except Failure as failure:
        sys.exit(str(failure))
