"""A stream for each talker, a hop at a time.

Each hop runs one round of fitting over the few frames that are held back. The oldest of them then
retire: they join what each class has learned for good, and go through the Wiener filter.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxpost.audio.geometry import degrees_apart
from voxpost.base.arrays import Floats
from voxpost.base.timing import HOP_SAMPLES
from voxpost.direction.geometry import Aim
from voxpost.direction.separation.excerpt import masks_of, separate_excerpt
from voxpost.direction.separation.mixture import LEARNING_S, Acoustics, Mixture, new_classes
from voxpost.direction.separation.stft import OVERLAP
from voxpost.kernels.mixture import Classes

NEW_FRAMES, HELD_FRAMES = 2, 5
STEP_SAMPLES = HOP_SAMPLES // NEW_FRAMES
FRAME_SAMPLES = OVERLAP * STEP_SAMPLES
#: Each hop of a stream ends this long before the hop that was fed.
STREAM_DELAY_SAMPLES = (OVERLAP - 1 + HELD_FRAMES) * STEP_SAMPLES
#: The hops under all the frames of a round.
ROUND_HOPS = STREAM_DELAY_SAMPLES // HOP_SAMPLES + 1
#: The share of what a class has learned that is left after a hop in which it talks.
KEEP_A_HOP = 0.985
#: Before a talker is found, the others' classes take their voice, and would go on taking it. So
#: those who talk are fitted afresh on the recent hops, this many hops after a newcomer.
REFIT_AGES_HOPS = (0, 6, 18)
#: That begins with a pass in shorter frames, which a few rounds are enough for.
REFIT_PASSES = ((1024, 3),)
#: What is kept for that. With no talker yet, most of it would be the background alone.
HISTORY_HOPS, IDLE_HISTORY_HOPS = 30, 8
#: The priors are worked out again after a turn of this much, or after this many hops.
TURN_DEG, STALE_HOPS = 5.0, 50
#: After a move of this much, what a class has learned of the room is of no use.
MOVE_DEG = 20.0


class Talker(NamedTuple):
    aim: Aim
    #: Since they were last heard.
    silent_s: float


@dataclass
class _Stream:
    #: What the frames so far add to the samples that are still to come.
    tail: Floats
    #: The bearing of the class's prior, and that at which the class began to learn.
    prior_deg: float
    origin_deg: float


class LiveSeparator:
    """For one set of working microphones. With no talker it only keeps the latest hops."""

    def __init__(self, positions_m: Floats) -> None:
        self._mixture = Mixture(FRAME_SAMPLES, positions_m)
        silence = np.zeros((len(positions_m), HOP_SAMPLES), np.float32)
        self._hops = deque([silence] * ROUND_HOPS, HISTORY_HOPS)
        self._streams: dict[int, _Stream] = {}
        self._newcomer_hops = self._prior_hops = 0
        self._spectra: Floats
        self._masks: Floats
        self._classes: Classes

    def process(
        self, hop: Floats, acoustics: Acoustics, talkers: dict[int, Talker]
    ) -> dict[int, Floats]:
        """Each track's next hop, STREAM_DELAY_SAMPLES behind this one."""
        self._hops.append(hop.T.take(acoustics.channels, axis=0))
        if not talkers:
            self._streams = {}
            while len(self._hops) > IDLE_HISTORY_HOPS:
                self._hops.popleft()
            return {}
        silences_s = np.array([*(talker.silent_s for talker in talkers.values()), 0.0])
        talking = (silences_s < LEARNING_S).astype(np.float32)
        self._newcomer_hops += 1
        self._prior_hops += 1
        has_regrouped = self._follow(acoustics, {track: t.aim for track, t in talkers.items()})
        guide = None
        if self._newcomer_hops in REFIT_AGES_HOPS and len(talkers) > 1:
            guide = self._refit(acoustics, [talker.aim for talker in talkers.values()], talking)
        elif has_regrouped:
            self._spectra = self._latest_spectra(HELD_FRAMES + NEW_FRAMES)
            self._masks = self._mixture.even_masks(len(self._spectra), len(talking))
        else:
            self._advance()
        self._fit(talking, guide, retiring=len(self._spectra) - HELD_FRAMES)
        return dict(zip(talkers, self._next_samples(), strict=True))

    def _follow(self, acoustics: Acoustics, aims: dict[int, Aim]) -> bool:
        """Keeps a class for each track, at its bearing. Returns whether any has come or gone."""
        regrouped = list(aims) != list(self._streams)
        if not (regrouped or self._priors_are_stale(aims)):
            return False
        priors, self._prior_hops = self._mixture.priors(acoustics, [*aims.values()]), 0
        if regrouped:
            self._regroup(new_classes(priors), aims)
        self._classes.priors[:] = priors
        for row, (stream, aim) in enumerate(
            zip(self._streams.values(), aims.values(), strict=True)
        ):
            stream.prior_deg = aim.azimuth_deg
            if degrees_apart(aim.azimuth_deg, stream.origin_deg) > MOVE_DEG:
                self._classes.settled[row], stream.origin_deg = 0, aim.azimuth_deg
        return regrouped

    def _priors_are_stale(self, aims: dict[int, Aim]) -> bool:
        return self._prior_hops >= STALE_HOPS or any(
            degrees_apart(aims[track].azimuth_deg, stream.prior_deg) > TURN_DEG
            for track, stream in self._streams.items()
        )

    def _regroup(self, classes: Classes, aims: dict[int, Aim]) -> None:
        """The tracks that stay keep what they have learned."""
        before, streams = list(self._streams), self._streams
        for row, (track, (azimuth_deg, _)) in enumerate(aims.items()):
            if track in before:
                for new, old in zip(classes, self._classes, strict=True):
                    new[row] = old[before.index(track)]
            else:
                tail = np.zeros(self._mixture.stft.overlap_samples, np.float32)
                streams[track], self._newcomer_hops = _Stream(tail, azimuth_deg, azimuth_deg), 0
        self._classes, self._streams = classes, {track: streams[track] for track in aims}

    def _refit(self, acoustics: Acoustics, aims: list[Aim], talking: Floats) -> Floats:
        """All but the last round, on every hop that is kept. Returns that round's guide."""
        rows, stft = talking > 0, self._mixture.stft
        for learned, fresh in zip(self._classes, new_classes(self._classes.priors), strict=True):
            learned[rows] = fresh[rows]
        channels = np.concatenate(self._hops, axis=1)
        voices = separate_excerpt(channels, acoustics, aims, talking[None, :-1], REFIT_PASSES)
        self._spectra = stft.spectra(channels)
        self._masks = guide = masks_of(stft, voices, channels[0])
        self._fit(talking, guide)
        return guide

    def _advance(self) -> None:
        even = self._mixture.even_masks(NEW_FRAMES, len(self._classes.priors))
        spectra = self._latest_spectra(NEW_FRAMES)
        self._spectra = np.concatenate([self._spectra[-HELD_FRAMES:], spectra])
        self._masks = np.concatenate([self._masks[-HELD_FRAMES:], even])

    def _latest_spectra(self, frames: int) -> Floats:
        samples = (frames + OVERLAP - 1) * STEP_SAMPLES
        hops = [self._hops[at] for at in range(-samples // HOP_SAMPLES, 0)]
        return self._mixture.stft.spectra(np.concatenate(hops, axis=1)[:, -samples:])

    def _fit(self, talking: Floats, guide: "Floats | None", retiring: int = 0) -> None:
        learning, keep = np.tile(talking, (len(self._spectra), 1)), KEEP_A_HOP**talking
        self._masks = self._mixture.fit(
            self._spectra,
            self._classes,
            self._masks,
            learning,
            guide=guide,
            keep=keep,
            retiring=retiring,
        )

    def _next_samples(self) -> Floats:
        due = slice(-HELD_FRAMES - NEW_FRAMES, -HELD_FRAMES)
        audio = self._mixture.talkers(self._spectra[due], self._classes, self._masks[due])
        for samples, stream in zip(audio, self._streams.values(), strict=True):
            samples[:-HOP_SAMPLES] += stream.tail
            stream.tail = samples[HOP_SAMPLES:]
        return audio[:, :HOP_SAMPLES]
