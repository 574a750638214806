"""Separates a recording of any length in one pass, in memory that does not grow with it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from voxpost.audio.geometry import MicrophoneArray
from voxpost.base.arrays import Flags, Floats
from voxpost.base.timing import HOP_S, HOP_SAMPLES
from voxpost.direction.geometry import Aim
from voxpost.direction.locator import follow_recording
from voxpost.direction.separation.excerpt import separate_excerpt
from voxpost.direction.separation.mixture import LEARNING_S
from voxpost.direction.stage import Bearing, DirectionOptions, DirectionStage
from voxpost.kernels.mixture import MAX_CLASSES

#: A block of 10 s is separated together with 2 s on each side. It fades into the next over a hop.
BLOCK_HOPS, CONTEXT_HOPS = 104, 21
FADE_IN = np.linspace(0, 1, HOP_SAMPLES, dtype=np.float32)
LEARNING_HOPS = round(LEARNING_S / HOP_S)


class Piece(NamedTuple):
    """Part of one talker's audio. They are silent wherever they have no piece."""

    track: int
    start_sample: int
    samples: Floats


class _Hop(NamedTuple):
    samples: Floats
    usable: Flags
    #: Those who are talking, by their numbers in the roster.
    aims: dict[int, Aim]


class RecordingSeparator:
    """For one recording. Once its pieces have all been taken, `talkers` and `samples` are whole."""

    def __init__(self, array: MicrophoneArray, options: DirectionOptions | None = None) -> None:
        self._array, self._stage = array, DirectionStage(array, options)
        self._hops: list[_Hop] = []
        #: The number of the first of those hops, and how many of them have been given out.
        self._first_hop = self._given_hops = 0
        self._fading: dict[int, Floats] = {}
        self.samples = 0

    @property
    def talkers(self) -> list[Bearing]:
        return self._stage.people

    def __call__(self, blocks: Iterable[Floats]) -> Iterator[Piece]:
        """`blocks` are (samples, microphones) at 16 kHz. A talker's pieces come in order."""
        for hop, usable in follow_recording(self._stage, self._array, self._counted(blocks)):
            if len(self._hops) == self._given_hops + BLOCK_HOPS + CONTEXT_HOPS:
                yield from self._pieces(self._given_hops + BLOCK_HOPS)
            self._hops.append(_Hop(hop, usable, self._aims()))
        if self._hops:
            self._hops[-1].aims.update(self._aims())  # the end of a recording may make a track
            yield from self._pieces(len(self._hops))

    def _counted(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        for block in blocks:
            self.samples += len(block)
            yield block

    def _aims(self) -> dict[int, Aim]:
        stage = self._stage
        talking = (track for track in stage.tracks if track.activity(stage.time_s))
        return {stage.roster.person(track).number: track.estimate.aim for track in talking}

    def _pieces(self, end_hop: int) -> Iterator[Piece]:
        """Up to that one of the hops held."""
        start, end = self._given_hops * HOP_SAMPLES, end_hop * HOP_SAMPLES
        offset, voices = self._first_hop * HOP_SAMPLES, self._voices()
        for track in sorted(voices.keys() | self._fading.keys()):
            samples = voices[track][start:end] if track in voices else np.zeros_like(FADE_IN)
            if start:
                samples[:HOP_SAMPLES] *= FADE_IN
                samples[:HOP_SAMPLES] += self._fading.get(track, 0) * (1 - FADE_IN)
            yield Piece(track, offset + start, samples[: self.samples - offset - start])
        self._fading = {track: voice[end:][:HOP_SAMPLES].copy() for track, voice in voices.items()}
        dropped = max(end_hop - CONTEXT_HOPS, 0)
        del self._hops[:dropped]
        self._first_hop, self._given_hops = self._first_hop + dropped, end_hop - dropped

    def _voices(self) -> dict[int, Floats]:
        heard = Counter(track for hop in self._hops for track in hop.aims)
        if not (tracks := [track for track, _ in heard.most_common(MAX_CLASSES - 1)]):
            return {}
        aims = {track: aim for hop in self._hops for track, aim in hop.aims.items()}
        talking = np.zeros((len(self._hops), len(tracks)), np.float32)
        for at, hop in enumerate(self._hops):
            near = slice(max(at - LEARNING_HOPS, 0), at + LEARNING_HOPS)
            talking[near, [track in hop.aims for track in tracks]] = 1
        working = np.all([hop.usable for hop in self._hops], axis=0)
        acoustics = self._stage.acoustics.within(working)
        channels = np.concatenate([hop.samples for hop in self._hops]).T.take(acoustics.channels, 0)
        voices = separate_excerpt(channels, acoustics, [aims[track] for track in tracks], talking)
        return dict(zip(tracks, voices, strict=True))
