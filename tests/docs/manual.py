"""The manual's pages, and the examples on them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("models/*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


def name_of(page):
    return str(page.relative_to(ROOT))


def examples(text):
    """Each (language, source, what it is shown to print). A shell's block gives one a command."""
    for language, block in FENCED.findall(text):
        block = block.replace("\\\n", " ")
        if language == "sh":
            yield from (("sh", line, "") for line in block.splitlines() if line.strip())
        elif language == "console":
            for part in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                yield "sh", *part.split("\n", 1)
        else:
            yield language, block, ""


def mentions(text):
    """What stands in backticks in the prose."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", FENCED.sub("", text))]
