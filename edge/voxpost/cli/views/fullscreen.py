"""A full-screen view that sends only the lines which have changed."""

import shutil
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

# The terminal's second screen, with no cursor and no folding of long lines; and back again.
ENTER, LEAVE = "\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"
CLEAR = "\x1b[2J"

Frame = Callable[[int, int], list[str]]


class Screen:
    def __init__(self) -> None:
        self._size = (0, 0)
        self._lines: list[str] = []

    def draw(self, frame: Frame) -> None:
        """`frame` gives the lines for so many columns and rows."""
        columns, rows = size = shutil.get_terminal_size()
        output = ""
        if size != self._size:
            self._size, self._lines, output = size, [""] * rows, CLEAR
        lines = frame(columns, rows)
        lines += [""] * (rows - len(lines))
        for row, (old, new) in enumerate(zip(self._lines, lines, strict=True), 1):
            output += f"\x1b[{row}H{new}\x1b[K" if new != old else ""
        self._lines = lines
        print(output, end="", flush=True)


@contextmanager
def full_screen() -> Iterator[Screen]:
    """While it lasts, keys arrive one by one and are not echoed."""
    with ExitStack() as undo:
        if sys.stdin.isatty():
            undo.callback(termios.tcsetattr, 0, termios.TCSADRAIN, termios.tcgetattr(0))
            tty.setcbreak(0)
        undo.callback(print, LEAVE, end="", flush=True)
        print(ENTER, end="")
        yield Screen()
