"""Plain loops and communication beside hand-written MPI, and how the time to translate grows with a file."""

from __future__ import annotations

import statistics
from collections import defaultdict

from common.kernels import PROGRAMS
from common.setup import Setup
from common.timing import paired, print_row, seconds_to_run
from runs import mix, run

TITLES = {
    "rows": "`loop`, 512 x 512 by rows",
    "columns": "`loop`, 512 x 512 by columns",
    "cube": "`loop`, 64 x 64 x 64",
    "reflect_rows": "`reflect` of a 4 KiB row",
    "reflect_columns": "`reflect` of a 4 KiB column",
    "transposing": "`gmove` of 2048 x 2048, rows to columns",
}

HEADING = """double u[100][8], v[100][8];
#pragma xmp nodes p[*]
#pragma xmp template t[100]
#pragma xmp distribute t[block] onto p
#pragma xmp align [i][*] with t[i] :: u, v
#pragma xmp shadow u[1][0]
"""
# 100 lines with 5 directives.
PASSAGE = (
    """#pragma xmp reflect (u)
#pragma xmp device loop on t[i]
  for (int i = 1; i < 99; i++)
    for (int j = 0; j < 8; j++) v[i][j] = u[i - 1][j] + u[i + 1][j] * s;
#pragma xmp loop on t[i] reduction(+:s)
  for (int i = 0; i < 100; i++) s += u[i][0] = v[i][1];
#pragma xmp task on t[0]
  s += u[0][3];
#pragma xmp bcast (s)
"""
    + "  if (s > 1) s = w[(int)s % 8] += s * 0.5;\n" * 91
)


def times_of(setup: Setup, driver: str) -> dict[str, tuple[list[float], list[float]]]:
    """By piece of work: the seconds of each round, with directives and by hand."""
    folder, scratch, rounds = PROGRAMS / "global_view", setup.scratch, 3 * setup.repeats
    run([setup.xmpcc.with_name(driver), "-O3", "-c", folder / "directives.c", "-o", scratch / "directives.o"])
    plain = [folder / "main.c", folder / "by_hand.c"]
    run([setup.xmpcc, "-O3", "-falign-loops=64", *plain, scratch / "directives.o", "-o", scratch / "race"])
    times: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    # Each process places its arrays anew, and that alone moves a time by several percent.
    for _ in range(5):
        for line in run(["mpirun", "-np", "2", scratch / "race", str(rounds)], mix("cpu")).output.splitlines():
            name, ours, theirs = line.split()
            times[name][0].append(float(ours))
            times[name][1].append(float(theirs))
    return times


def print_races(setup: Setup) -> None:
    drivers = {"With directives": "xmpcc"} if setup.is_brief else {"With directives": "xmpcc", "In C++": "xmpc++"}
    languages = [times_of(setup, driver) for driver in drivers.values()]
    print_row(["On two ranks", "MPI by hand", *(f"{title}, time over that" for title in drivers)], True)
    for name, title in TITLES.items():
        by_hand = f"{statistics.median(languages[0][name][1]) * 1e6:,.1f} us"
        print_row([title, by_hand, *(f"{paired(*times[name]):.2f}" for times in languages)])


def seconds_to_translate(setup: Setup, text: str) -> float:
    source = setup.scratch / "long.c"
    source.write_text(HEADING + text)
    return seconds_to_run([setup.xmpcc, "-fsyntax-only", source], setup.repeats)


def print_translation(setup: Setup) -> None:
    def function(number: int, passages: int) -> str:
        return f"double f{number}(double s, double *w) {{\n{PASSAGE * passages}  return s;\n}}\n"

    shapes = {
        "Many functions": ["".join(function(number, 1) for number in range(count)) for count in (10, 100)],
        "One function": [function(0, count) for count in (10, 100)],
    }
    print_row(["Translation", "1,000 lines, 50 directives", "10,000 lines, 500", "Ratio"], True)
    for title, texts in shapes.items():
        small, large = (seconds_to_translate(setup, text) for text in texts)
        ratio = large / small
        print_row([title, f"{small:.2f} s", f"{large:.2f} s", f"{ratio:.1f}"])


def measure(setup: Setup) -> None:
    print_races(setup)
    if not setup.is_brief:
        print()
        print_translation(setup)
