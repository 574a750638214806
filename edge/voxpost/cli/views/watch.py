"""One frame of `watch`: meters, a compass, the vowel's progress and recent events."""

import math
from collections.abc import Sequence

from voxpost.cli.console import printable
from voxpost.cli.views.status import session_in_words, state_in_words, state_style
from voxpost.cli.views.terminal import BOLD, DIM, GREEN, RED, bar, paint
from voxpost.service.wire import Message

FULL_BAR_S = 3.0
FLOOR_DBFS = -90
METER_CELLS = 20
# The meters move in steps this large, so that a quiet room sends next to nothing down the link.
METER_STEP_DB = -FLOOR_DBFS / METER_CELLS
LEFT_WIDTH = 46
RADIUS = 4  # in rows; a cell is half as wide as it is tall
MARGIN = 4
DIAL_POINTS = 16


def frame(status: Message, events: Sequence[str], columns: int, rows: int) -> list[str]:
    """The lines of a screen of that size."""
    width = columns - 1
    state = paint(printable(state_in_words(status))[:width], state_style(status["state"]))
    title = paint(printable(status["board"]["title"])[:width], BOLD)
    left = _panel(status)
    right = compass(status["pipeline"]["talkers"]) if width >= LEFT_WIDTH + 4 * RADIUS + 9 else []
    body = [
        paint(text[:width].ljust(LEFT_WIDTH if dial else 0), style) + dial
        for (text, style), dial in _side_by_side(left, right)
    ]
    lines = [title, state, "", *body, paint("Recent events (q to quit)", DIM)]
    room = max(rows - len(lines), 0)
    return [*lines, *(text[:width] for text in events[max(len(events) - room, 0) :])][:rows]


def compass(talkers: list[Message]) -> list[str]:
    """Seen from above, with 0 degrees to the right. Each talker is the last digit of its number."""
    grid = [[" "] * (4 * RADIUS + 1 + 2 * MARGIN) for _ in range(2 * RADIUS + 3)]
    marks = [(360 * point / DIAL_POINTS, ".") for point in range(DIAL_POINTS)]
    marks += [(t["azimuth_deg"], paint(str(t["track"])[-1], f"{BOLD};{GREEN}")) for t in talkers]
    for azimuth_deg, mark in marks:
        row = RADIUS + 1 - round(RADIUS * math.sin(math.radians(azimuth_deg)))
        column = MARGIN + 2 * RADIUS + round(2 * RADIUS * math.cos(math.radians(azimuth_deg)))
        grid[row][column] = mark
    middle = MARGIN + 2 * RADIUS
    grid[RADIUS + 1][middle] = "+"
    grid[0][middle - 1 : middle + 1], grid[-1][middle - 1 : middle + 2] = "90", "270"
    grid[RADIUS + 1][:3], grid[RADIUS + 1][-3] = "180", "0"
    return ["".join(row).rstrip() for row in grid]


def _panel(status: Message) -> list[tuple[str, str | None]]:
    pipeline = status["pipeline"]
    if status["capture"]["state"] != "running":
        return [("No audio.", RED)]
    meters = enumerate(zip(pipeline["levels_dbfs"], pipeline["faults"], strict=True))
    held_s = pipeline["vowel_s"]
    vowel = f"vowel   [{bar(held_s / FULL_BAR_S, METER_CELLS)}]" + f" {held_s:.1f} s" * bool(held_s)
    talkers = pipeline["talkers"][-3:]
    places = ", ".join(f"{t['track']} at {round(t['azimuth_deg']) % 360}" for t in talkers)
    session = status["session"] and f"session {session_in_words(status['session'])}"
    return [
        *(_meter(number, level, fault) for number, (level, fault) in meters),
        ("", None),
        (vowel, BOLD if held_s else None),
        (f"speech  {'yes' if pipeline['speech'] else 'no'}", None),
        (f"talkers {places or 'none'}", None),
        (session or "", None),
    ]


def _meter(number: int, level_dbfs: float, fault: str | None) -> tuple[str, str | None]:
    cells = max(round((level_dbfs - FLOOR_DBFS) / METER_STEP_DB), 0)
    reading = fault or f"{FLOOR_DBFS + cells * METER_STEP_DB:3.0f} dBFS"
    return f"mic {number:<3} [{bar(cells / METER_CELLS, METER_CELLS)}] {reading}", fault and RED


def _side_by_side(
    left: list[tuple[str, str | None]], right: list[str]
) -> list[tuple[tuple[str, str | None], str]]:
    rows = max(len(left), len(right))
    left = left + [("", None)] * (rows - len(left))
    return list(zip(left, right + [""] * (rows - len(right)), strict=True))
