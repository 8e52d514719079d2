"""The manual's links lead somewhere, and scripts/bench can write its figures into it."""

import re
import shutil
import tempfile
import unittest
from pathlib import Path

from common.kernels import ROOT
from links import dead_links
from main import ON_THE_PAGE, write_pages
from parts.kernels import Result, plot, summary


class Manual(unittest.TestCase):
    def test_links_resolve(self):
        folders = [ROOT / folder for folder in ("bench", "docs", "test")]
        pages = [*ROOT.glob("*.md"), *(page for folder in folders for page in folder.rglob("*.md"))]
        self.assertEqual(dead_links(pages), [])

    def test_a_run_replaces_the_figures_and_keeps_the_prose(self):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(ROOT / "docs", root / "docs")
        shutil.copy(ROOT / "README.md", root)
        results = [Result(f"kernel{speed}", 1, "", {"OpenMP": speed}) for speed in (31, 2, 1)]
        (root / "invented.svg").write_text(plot(results))
        for run in ("earlier", "later"):
            regions = {name: f"{run} {name} table" for name in ("machine", *ON_THE_PAGE)}
            write_pages(root, {**regions, "kernels": f"{summary(results, 2)}\n\n{regions['kernels']}"}, root)
        page, readme = ((root / name).read_text() for name in ("docs/performance.md", "README.md"))
        self.assertEqual(re.findall(r"(\w+) \S+ table\n", page), ["later"] * len(regions))
        self.assertIn("## Known costs", page)
        self.assertIn("median speed is **2.00x**. The 3 benchmarks range from 1.00x to 31.00x", readme)
        self.assertNotIn("kernels table", readme)
        self.assertIn("kernel31", (root / "docs/invented.svg").read_text())


if __name__ == "__main__":
    unittest.main()
