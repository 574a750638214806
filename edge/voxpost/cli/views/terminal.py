"""Colour, labelled lines and typed answers, for the operator's commands."""

import os
import select
import sys
import textwrap
from unicodedata import east_asian_width

from voxpost.cli.console import printable

WIDTH = 79
BOLD, DIM, RED, GREEN, YELLOW = "1", "2", "31", "32", "33"
VERDICT_STYLES = {"typical": GREEN, "refer": RED, "unsure": YELLOW}
SECOND_CELL = "\0"
ERASE_LINE = "\r\x1b[K"


def is_screen() -> bool:
    """Whether standard output is a terminal that can move its cursor."""
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def paint(text: str, style: str | None) -> str:
    if style and is_screen() and not os.environ.get("NO_COLOR"):
        return f"\x1b[{style}m{text}\x1b[0m"
    return text


def labelled(label: str, text: str, column: int, style: str | None = None) -> str:
    """`text`, made harmless and folded to the right of `label`. `style` colours the text."""
    # A command or a path that is broken at a hyphen can no longer be copied.
    lines = textwrap.wrap(_by_cells(printable(text)), WIDTH - column, break_on_hyphens=False)
    body = f"\n{' ' * column}".join(paint(line.replace(SECOND_CELL, ""), style) for line in lines)
    return label.ljust(column) + body


def _by_cells(text: str) -> str:
    """One character for each cell of the screen: a Chinese or Japanese letter takes two."""
    return "".join(c + SECOND_CELL * (east_asian_width(c) in "WF") for c in text)


def paragraph(text: str, style: str | None = None) -> str:
    return labelled("", text, 0, style)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def bar(share: float, width: int) -> str:
    filled = round(min(max(share, 0), 1) * width)
    return "#" * filled + "." * (width - filled)


def typed(timeout_s: float | None = 0) -> str | None:
    """What waits on standard input, which a terminal gives by lines; None if nothing does."""
    if not select.select([0], [], [], timeout_s)[0]:
        return None
    if not (received := os.read(0, 1024)):
        raise EOFError
    return received.decode(errors="replace").strip().lower()


class LiveLine:
    """One line that is rewritten in place, and only when it changes: the link may be slow."""

    def __init__(self, *, wanted: bool) -> None:
        self._wanted, self._shown = wanted and is_screen(), ""

    def set(self, text: str) -> None:
        if self._wanted and text != self._shown:
            print(ERASE_LINE + text, end="", flush=True)
            self._shown = text
