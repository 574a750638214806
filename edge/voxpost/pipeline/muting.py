"""Keeping the speech of excluded sectors out of the beam's audio."""

from collections import deque
from dataclasses import replace

import numpy as np

from voxpost.base.timing import HOP_S
from voxpost.pipeline.events import BeamAudio

MOST_HELD_HOPS = round(0.8 / HOP_S)


class BeamMuter:
    """Gives back every hop, in order, as silence if it is `excluded`.

    An `undecided` hop is held until its talker has a bearing, and muted if that takes too long.
    """

    def __init__(self) -> None:
        self._held: deque[BeamAudio] = deque()

    def process(self, beam: BeamAudio) -> list[BeamAudio]:
        self._held.append(beam)
        if beam.excluded:
            return self.flush()
        if beam.undecided:
            return [_muted(self._held.popleft())] if len(self._held) > MOST_HELD_HOPS else []
        return [replace(self._held.popleft(), undecided=False) for _ in range(len(self._held))]

    def flush(self) -> list[BeamAudio]:
        return [_muted(self._held.popleft()) for _ in range(len(self._held))]


def _muted(beam: BeamAudio) -> BeamAudio:
    return BeamAudio(beam.time_s, np.zeros_like(beam.samples), speech=False, excluded=True)
