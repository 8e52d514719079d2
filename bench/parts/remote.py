"""Two nodes, one lending to the other, and a model of more. It is a program, since it moves to a network of its own."""

from __future__ import annotations

import math
import re
import statistics
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from common.kernels import EXAMPLES, ROOT
from common.setup import Setup
from common.timing import compiled, edited, on_cores, paired, print_row
from hosts import Host, Network, can_isolate
from runs import Failure, Outcome, require_same, run, spans_of

MODELLED = (8, 64, 1024)
MOST_NODES = 127  # That a program can use through lenders.
# Of the network that is modelled.
LATENCY, RATE = 2e-6, 12.5e9
PLUME_WITH_TEMPLATE = {
    "halfway[N][N][N];\n": """halfway[N][N][N];
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*][*] with t[i] :: density, halfway
#pragma xmp shadow [1:0][0][0] :: density, halfway
""",
    "from[N][N][N]) {\n#pragma xmp device loop": """from[N][N][N]) {
#pragma xmp align [i][*][*] with t[i] :: to, from
#pragma xmp shadow [1:0][0][0] :: to, from
#pragma xmp reflect (from)
#pragma xmp device loop on t[i]""",
    "stopwatch();\n#pragma xmp device loop": "stopwatch();\n#pragma xmp device loop on t[i]",
    "loop reduction": "loop on t[i] reduction",
    '  printf("checksum': '#pragma xmp task on p[0]\n  printf("checksum',
}


@dataclass
class Example:
    name: str
    size: int  # Also the iterations that can be divided.
    steps: int
    launches: int  # In a step.
    is_all_to_all: bool


BENCHMARKS = [Example("nbody", 16384, 20, 2, True), Example("plume", 384, 200, 1, False)]


class Cluster:
    """Hosts of one core each. The first two have cores of their own."""

    def __init__(self, network: Network, xmpcc: Path, scratch: Path) -> None:
        self.hosts = [network.add(f"node{number}") for number in range(4)]
        self.cores = on_cores(2)[-1].split(",")
        self.xmpcc, self.scratch, self.settings = xmpcc, scratch, {**network.settings(), "XMP_DEVICES": "none"}

    def build(self, example: Example, steps: int, has_template: bool) -> Path:
        source, copy = EXAMPLES / f"{example.name}.c", self.scratch / f"{example.name}{steps}{has_template}.c"
        if "xmp nodes" not in source.read_text():
            edited(source, copy, PLUME_WITH_TEMPLATE if has_template else {})
        else:
            directives = r"(?m)^#pragma xmp (?!device).*$| on t\(i\)"
            copy.write_text(source.read_text() if has_template else re.sub(directives, "", source.read_text()))
        flags = ["--no-cuda", f"-DN={example.size}", f"-DSTEPS={steps}"]
        return compiled(self.xmpcc, copy, copy.with_suffix(""), *flags)

    def alone(self, binary: Path, node: int) -> Outcome:
        return run([*self.hosts[node].prefix, "taskset", "-c", self.cores[node], binary], self.settings)

    def together(self, binary: Path, hosts: list[Host], **settings: str) -> Outcome:
        command: list[str | Path] = [*self.hosts[0].prefix, "mpirun", "--oversubscribe", "--bind-to", "none"]
        for rank, host in enumerate(hosts):
            command += ["--host", host.name, "-np", "1", "taskset", "-c", self.cores[rank % 2], binary, ":"]
        return run(command[:-1], {**self.settings, **settings})

    def lent(self, binary: Path, nodes: int = 2, **settings: str) -> Outcome:
        hosts = [self.hosts[min(rank, len(self.hosts) - 1)] for rank in range(nodes)]
        return self.together(binary, hosts, XMP_REMOTE_DEVICES="ranks", **settings)

    def seconds_side_by_side(self, binary: Path) -> float:
        """The harmonic mean of two unrelated runs at once."""
        with ThreadPoolExecutor(2) as pool:
            return statistics.harmonic_mean(list(pool.map(lambda node: self.alone(binary, node).seconds, (0, 1))))


def print_speed(cluster: Cluster, example: Example, repeats: int) -> float:
    """Return the seconds of a step on one node."""
    plain, templated = (cluster.build(example, example.steps, has_template) for has_template in (False, True))
    times: dict[str, list[float]] = {name: [] for name in ("one", "lent", "template", "allowed")}
    for _ in range(repeats):
        outcomes = [cluster.alone(plain, 0), cluster.lent(plain), cluster.together(templated, cluster.hosts[:2])]
        for name, outcome in zip(times, outcomes):
            require_same(outcomes[0].output, outcome.output, relative=1e-9)
            times[name].append(outcome.seconds)
        times["allowed"].append(cluster.seconds_side_by_side(plain) / 2)
    step = statistics.median(times["one"]) / example.steps
    ratios = [f"{paired(times[name], times['lent']):.2f}x" for name in ("one", "allowed", "template")]
    print_row([f"{example.name}, N={example.size}", f"{step * 1000:.0f} ms", *ratios])
    return step


def print_following(cluster: Cluster, example: Example, step: float) -> None:
    """Another process starts on the lender's core, a third of the way through."""
    trace, hogs = cluster.scratch / "trace.json", []
    spin = ["taskset", "-c", cluster.cores[1], "sh", "-c", "while :; do :; done"]
    binary = cluster.build(example, 3 * example.steps, False)
    timer = threading.Timer(1 + step * example.steps / 2, lambda: hogs.append(subprocess.Popen(spin)))
    timer.start()
    cluster.lent(binary, XMP_TRACE=str(trace))
    timer.join()
    hogs[0].kill()
    loops = [span for span in spans_of(trace) if span["cat"] == "loop"]
    shares = []
    for part in (loops[len(loops) // 10 : len(loops) // 4], loops[-len(loops) // 4 :]):
        lent = sum(span["args"]["iterations"] for span in part if span["track"].startswith("remote"))
        shares.append(lent / sum(span["args"]["iterations"] for span in part))
    print(f"\nWhen another process takes half of the lender's core, its share of {example.name} goes from", end=" ")
    print(f"{shares[0]:.0%} to {shares[1]:.0%}.\n")


def step_traffic(cluster: Cluster, example: Example, nodes: int) -> tuple[float, float]:
    """The bytes of a step: those of arrays that each lender gets, and all on the first rank's link."""
    figures = []
    for steps in (4, 24):
        binary = cluster.build(example, steps, False)
        before = cluster.hosts[0].traffic()
        outcome = cluster.lent(binary, nodes, XMP_DEVICE_RATIO=str(1 - 1 / nodes))
        gets = (outcome.moved("to_devices") + outcome.moved("between_devices")) / (nodes - 1)
        figures.append((gets, cluster.hosts[0].traffic() - before))
    return (figures[1][0] - figures[0][0]) / 20, (figures[1][1] - figures[0][1]) / 20


def print_model(cluster: Cluster, steps: list[float]) -> None:
    print_row(
        ["Bytes in a step", "That a lender gets, of three", "On the first rank's link: one lender", "Three"], True
    )
    gets = []
    for example in BENCHMARKS:
        one, three = (step_traffic(cluster, example, nodes) for nodes in (2, 4))
        gets.append(three[0])
        print_row([example.name, *(f"{bytes:,.0f}" for bytes in (three[0], one[1], three[1]))])
    binary = compiled(cluster.xmpcc, ROOT / "bench/programs/launches.c", cluster.scratch / "launches", "--no-cuda")
    few, many = (cluster.lent(binary, nodes, XMP_DEVICE_RATIO="1").seconds for nodes in (3, 11))
    # A lender has three kernels and two seams in each of those launches.
    task = (many - few) / 8 / 5
    print(f"\nThe first rank plans a kernel or a copy in {task * 1e6:.1f} us.\n")
    print_row(["**A model** of the speed over one node", *(f"{nodes:,} nodes" for nodes in MODELLED)], True)
    for example, step, got in zip(BENCHMARKS, steps, gets, strict=True):
        for has_template in (False, True):
            speeds = []
            for nodes in MODELLED if has_template else (min(each, MOST_NODES) for each in MODELLED):
                # Three arrays from each other node, or one seam.
                messages = 3 * (nodes - 1) if example.is_all_to_all else 1
                size = got * 4 / 3 * (1 - 1 / nodes) if example.is_all_to_all else got
                seconds = step * math.ceil(example.size / nodes) / example.size + size / RATE + messages * LATENCY
                if not has_template:
                    seconds += nodes * (messages + 2) * task + example.launches * math.log2(nodes) * LATENCY
                speeds.append(f"{step / seconds:.1f}x")
            print_row([f"{example.name}, {'a template' if has_template else 'lenders'}", *speeds])


def print_remote(xmpcc: Path, scratch: Path, repeats: int) -> None:
    cluster = Cluster(Network(), xmpcc, scratch)
    headings = ["Speed of two nodes", "Over what two cores allow", "Over a template"]
    print_row(["Program", "A step on one node", *headings], True)
    steps = [print_speed(cluster, example, repeats) for example in BENCHMARKS]
    print_following(cluster, BENCHMARKS[0], steps[0])
    print_model(cluster, steps)


def measure(setup: Setup) -> None:
    if can_isolate():
        print(run([sys.executable, __file__, setup.xmpcc, setup.scratch, str(setup.repeats)], limit=3600).output)
    else:
        print("This needs the right to make network namespaces.")


if __name__ == "__main__":
    try:
        print_remote(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
    except Failure as failure:
        sys.exit(str(failure))
