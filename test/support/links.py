"""Lists the dead links in the Markdown pages under a folder."""

from __future__ import annotations

import re
import sys
from pathlib import Path


def prose_of(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def dead_links(pages: list[Path]) -> list[str]:
    assert pages
    dead = []
    for page in pages:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", re.sub("`.*?`", "", prose_of(page))):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                dead.append(f"{page}: {path}#{anchor}")
    return dead


if __name__ == "__main__":
    sys.exit("\n".join(dead_links(list(Path(sys.argv[1]).rglob("*.md")))) or 0)
