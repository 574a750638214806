"""Cutting a stream into the pipeline's hops."""

from collections.abc import Iterable, Iterator

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import HOP_SAMPLES


class HopCutter:
    """Turns blocks of any size into hops. Each hop is a copy, so a caller may reuse its block."""

    def __init__(self, channels: int) -> None:
        self._hop = np.empty((HOP_SAMPLES, channels), np.float32)
        self._filled = 0

    def cut(self, block: Floats) -> list[Floats]:
        hops: list[Floats] = []
        while len(block):
            room = HOP_SAMPLES - self._filled
            piece, block = block[:room], block[room:]
            self._hop[self._filled : self._filled + len(piece)] = piece
            self._filled += len(piece)
            if self._filled == HOP_SAMPLES:
                hops.append(self._hop)
                self._hop, self._filled = np.empty_like(self._hop), 0
        return hops

    def flush(self) -> list[Floats]:
        """What is waiting, filled out to a hop with silence."""
        return self.cut(np.zeros_like(self._hop[: -self._filled % HOP_SAMPLES]))


def whole_hops(blocks: Iterable[Floats], channels: int) -> Iterator[Floats]:
    cutter = HopCutter(channels)
    for block in blocks:
        yield from cutter.cut(block)
    yield from cutter.flush()
