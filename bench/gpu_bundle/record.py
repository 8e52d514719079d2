"""Write the GPU section of the performance page, and its plot, from the GPU bundle's results."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from common.pages import filled, svg
from gpu_bundle.report import Timings, ratio, report, timings_in
from gpu_bundle.results import latest, read_records


def plot(benchmarks: list[Timings]) -> str:
    """An SVG picture of the short runs' speeds over the CPU workers'. Empty if there are none."""
    rows = []
    for each in benchmarks:
        steps = each.steps[0] if each.steps else None
        speeds = [ratio(each.seconds("cpu", steps), each.seconds(workers, steps)) for workers in ("device", "auto")]
        if any(speeds):
            rows.append(" ".join([each.name, *(str(speed or "NaN") for speed in speeds)]))
    script = [
        "set style data histograms; set style fill solid; set xtics rotate by 35 right nomirror; set grid ytics",
        "set yrange [0:]; set key outside top center horizontal",
        "set ylabel 'Speed over the CPU workers, transfers included'",
        "$speeds << END",
        *rows,
        "END",
        "plot $speeds using 2:xtic(1) title 'GPU only', '' using 3 title 'GPU and CPU'",
    ]
    return svg(900, 480, script) if rows else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("docs", type=Path)
    options = parser.parse_args()
    records = latest([each for each in read_records(options.results) if each["kind"] == "cuda"])
    if not any(each["status"] == "ok" for each in records):
        sys.exit(f"error: {options.results} has no result from a CUDA device")
    if any(each["is_toy"] or "Simulated" in each.get("device", "") for each in records):
        sys.exit(f"error: {options.results} has results from the simulated GPU, which gives no speed figures")

    section = f"\nThe [GPU bundle](gpu-bundle.md) measured these, and its page has the method.\n\n{report(records)}\n\n"
    if picture := plot(timings_in(records)):
        (options.docs / "gpu.svg").write_text(picture)
        section += "![Speed of the short runs on a GPU](gpu.svg)\n\n"
    page = options.docs / "performance.md"
    page.write_text(filled(page, {"gpu": section}))


if __name__ == "__main__":
    main()
