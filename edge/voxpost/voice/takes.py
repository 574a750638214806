"""A take, and cutting one out of a stream: the same for the microphones and for a file."""

from collections import deque
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Flags, Floats
from voxpost.base.timing import RATE

#: The room on each side of a take, for its SNR and its echo.
BEFORE_SAMPLES, AFTER_SAMPLES = RATE, RATE // 2
#: A long take loses its middle, to bound memory. Its last second keeps its length and decay.
TAIL_SAMPLES = RATE
#: Enough for those margins and for the time that a segmenter needs to notice a start or an end.
RECENT_SAMPLES = 3 * RATE


class Span(NamedTuple):
    """A place in a stream, in samples at 16 kHz."""

    start_sample: int
    end_sample: int


@dataclass(frozen=True, eq=False)
class Take:
    """One attempt at a task, with all that its score depends on.

    `samples` is mono at 16 kHz, and `span` is roughly where the attempt lies in it.
    """

    task: str
    samples: Floats
    span: slice
    #: How much was left out of the middle of a long take.
    skipped_samples: int = 0
    clipped_share: float = 0.0
    gap: bool = False
    faulty_microphone: bool = False
    age_years: float | None = None
    too_faint: bool = False
    #: What an array heard from another place meanwhile: see `direction.second_source`.
    second_ratio: float | None = None

    def duration_s(self, extent: slice | None = None) -> float:
        """Of the attempt, or of a more exact `extent` of it."""
        start, stop, _ = (extent or self.span).indices(len(self.samples))
        return (max(stop - start, 0) + self.skipped_samples) / RATE

    def keeping(self, kept: Flags) -> "Take":
        """The other samples are cut out."""
        span = slice(*(int(kept[:edge].sum()) for edge in (self.span.start, self.span.stop)))
        return replace(self, samples=self.samples[kept], span=span)


class Excerpt(NamedTuple):
    """Samples cut around a take, at the stream's own rate and with its own channels."""

    samples: Floats
    span: slice
    skipped_samples: int


class TakeBuffer:
    """Keeps a stream's last seconds, and the head of the take that is under way.

    The blocks may have any size and any `rate`. The arguments count samples at 16 kHz.
    """

    def __init__(self, rate: int = RATE) -> None:
        self._scale = rate / RATE
        self._head: list[tuple[int, Floats]] = []
        self._recent: deque[tuple[int, Floats]] = deque()
        self._size = 0
        self._take_start: int | None = None

    def append(self, block: Floats) -> None:
        self._size += len(block)
        self._recent.append((self._size, block))

    def trim(self, now_sample: int, take_start: int | None, head_samples: int) -> None:
        """`take_start` is None between takes."""
        if take_start != self._take_start:
            self._head, self._take_start = [], take_start
        while self._recent and self._recent[0][0] <= (now_sample - RECENT_SAMPLES) * self._scale:
            end, block = self._recent.popleft()
            if take_start is not None:
                first, last = take_start - BEFORE_SAMPLES, take_start + head_samples
                if first * self._scale < end < last * self._scale + len(block):
                    self._head.append((end, block))

    def cut(self, span: Span, head_samples: int, stream_end: int) -> Excerpt:
        """`stream_end` leaves out the padding of a stream's last hop."""
        start, end = span
        first, last = max(start - BEFORE_SAMPLES, 0), min(end + AFTER_SAMPLES, stream_end)
        head_end = min(start + head_samples, last)
        tail_start = max(end - TAIL_SAMPLES, head_end)
        pieces = self._between(first, head_end) + self._between(tail_start, last)
        skipped = tail_start - head_end
        place = (round((edge - first) * self._scale) for edge in (start, min(end, last) - skipped))
        return Excerpt(np.concatenate(pieces), slice(*place), skipped)

    def _between(self, first: int, last: int) -> list[Floats]:
        first, last = round(first * self._scale), round(last * self._scale)
        blocks = ((end - len(block), block) for end, block in (*self._head, *self._recent))
        return [block[max(first - at, 0) : max(last - at, 0)] for at, block in blocks]
