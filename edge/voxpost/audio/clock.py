"""Measuring the card's real sample rate against the monotonic clock."""

from collections import deque

from voxpost.base.timing import RATE

DEFAULT_TOLERANCE_PERCENT = 2.0
WINDOW_S = 20.0
MIN_SPAN_S = 1.0
# Only the oldest mark is used, and a device that is not paced would give thousands a second.
MARK_SPACING_S = 0.1
# The error of one mark: a card reports its position only to the nearest period or two.
MARK_ERROR_PERIODS = 2


class RateMeter:
    """A wrong rate would scale every pitch and delay, and nothing in the audio shows it."""

    def __init__(self, period_frames: int, tolerance_percent: float) -> None:
        self.rate_hz: float | None = None
        self.wrong = False
        self._slack_frames = MARK_ERROR_PERIODS * period_frames
        self._tolerance = tolerance_percent / 100
        self._marks: deque[tuple[float, int]] = deque()

    def restart(self) -> None:
        """Frames were lost, so earlier marks no longer count. `wrong` keeps its value."""
        self._marks.clear()

    def mark(self, time_s: float, captured_frames: int) -> None:
        if not self._marks or time_s - self._marks[-1][0] >= MARK_SPACING_S:
            self._marks.append((time_s, captured_frames))
        while time_s - self._marks[0][0] > WINDOW_S:
            self._marks.popleft()
        span_s, frames = time_s - self._marks[0][0], captured_frames - self._marks[0][1]
        if span_s < MIN_SPAN_S:
            return
        self.rate_hz = frames / span_s
        excess_frames = abs(frames - span_s * RATE) - self._tolerance * span_s * RATE
        if excess_frames > self._slack_frames:
            self.wrong = True
        elif excess_frames < 0:
            self.wrong = False
