"""Plain loops and communication beside hand-written MPI, and how the time to translate grows with a file."""

from __future__ import annotations

import statistics
import time
from collections import defaultdict
from pathlib import Path

from common.timing import paired, print_row, verdict
from runs import mix, run

LOOPS = {"rows": "`loop`, 512 x 512 by rows", "columns": "`loop`, 512 x 512 by columns", "cube": "`loop`, 64 x 64 x 64"}
MOVES = {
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


def times_of(root: Path, scratch: Path, driver: str, rounds: int) -> dict[str, tuple[list[float], list[float]]]:
    """By piece of work: the seconds of each round, with directives and by hand."""
    folder = root / "bench/programs/global_view"
    run([root / "build/bin" / driver, "-O3", "-c", folder / "directives.c", "-o", scratch / "directives.o"])
    plain = [folder / "main.c", folder / "by_hand.c"]
    run([root / "build/bin/xmpcc", "-O3", "-falign-loops=64", *plain, scratch / "directives.o", "-o", scratch / "race"])
    times: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    # Each process places its arrays anew, and that alone moves a time by several percent.
    for _ in range(5):
        for line in run(["mpirun", "-np", "2", scratch / "race", str(rounds)], mix("cpu")).output.splitlines():
            name, ours, theirs = line.split()
            times[name][0].append(float(ours))
            times[name][1].append(float(theirs))
    return times


def print_races(root: Path, scratch: Path, repeats: int) -> None:
    languages = [times_of(root, scratch, driver, 3 * repeats) for driver in ("xmpcc", "xmpc++")]
    for titles, measure in ((LOOPS, "Speed"), (MOVES, "Time")):
        print_row(["On two ranks", "By hand", f"{measure} over that, in C", "In C++", "Target"], True)
        for name, title in titles.items():
            ratios = [paired(*times[name]) ** (-1 if titles is LOOPS else 1) for times in languages]
            target = verdict("0.97", min(ratios) >= 0.97) if titles is LOOPS else verdict("1.1", max(ratios) <= 1.1)
            by_hand = f"{statistics.median(languages[0][name][1]) * 1e6:.1f} us"
            print_row([title, by_hand, *(f"{ratio:.3f}" for ratio in ratios), target])
        print()


def seconds_to_translate(root: Path, source: Path, text: str, repeats: int) -> float:
    source.write_text(HEADING + text)
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run([root / "build/bin/xmpcc", "-fsyntax-only", source])
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def print_translation(root: Path, scratch: Path, repeats: int) -> None:
    def function(number: int, passages: int) -> str:
        return f"double f{number}(double s, double *w) {{\n{PASSAGE * passages}  return s;\n}}\n"

    shapes = {
        "Many functions": ["".join(function(number, 1) for number in range(count)) for count in (10, 100)],
        "One function": [function(0, count) for count in (10, 100)],
    }
    print_row(["Translation", "1,000 lines, 50 directives", "10,000 lines, 500", "Ratio", "Target"], True)
    for title, texts in shapes.items():
        small, large = (seconds_to_translate(root, scratch / "long.c", text, repeats) for text in texts)
        ratio = large / small
        print_row([title, f"{small:.2f} s", f"{large:.2f} s", f"{ratio:.1f}", verdict("12", ratio <= 12)])


def print_global_view(root: Path, scratch: Path, repeats: int) -> None:
    print_races(root, scratch, repeats)
    print_translation(root, scratch, repeats)
