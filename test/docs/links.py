# RUN: %python %s
"""Every relative link of the manual leads to a file, and to a heading if it names one."""

import re
from pathlib import Path

root = Path(__file__).resolve().parents[2]
pages = [root / "README.md", *sorted((root / "docs").glob("*.md"))]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


broken = []
for page in pages:
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {link}")
assert not broken, broken

readme = pages[0].read_text()
unlisted = [page.name for page in pages[1:] if f"docs/{page.name}" not in readme]
assert not unlisted, f"the README does not list {unlisted}"
