"""Decides when to estimate an utterance's bearing, and over how many hops.

The window grows from the onset, with an estimate at each hop. Once a full window is sure, short
ones take over: they show sooner that someone else has cut in.
"""

from typing import NamedTuple

from voxpost.audio.geometry import degrees_apart
from voxpost.direction.frontend import SHORT_HOPS, WINDOW_HOPS, FrontEnd
from voxpost.direction.network import DirectionNetwork, Estimate
from voxpost.direction.spectra import Spectra

#: A short phrase is over by now, and has had full windows throughout.
LOCK_HOPS = WINDOW_HOPS + 1
#: A full window this confident allows short ones, until this many in a row are unsure.
LOCK_CONFIDENCE, UNSURE_CONFIDENCE, MOST_UNSURE = 0.9, 0.6, 3
#: Hops between estimates once the window has filled.
STRIDE_HOPS = 2
OTHER_TALKER_DEG = 20.0


class WindowEstimate(NamedTuple):
    estimate: Estimate
    #: False while the window is filling, when the next estimate will include this one's hops.
    settled: bool


class Utterance:
    def __init__(self, front_end: FrontEnd, network: DirectionNetwork) -> None:
        self._front_end, self._network = front_end, network
        self._speech_hops = self._new_hops = self._unsure = 0
        self._locked: Estimate | None = None
        self._unsettled: Estimate | None = None
        front_end.keep(0)

    def add(self, hops: list[Spectra]) -> None:
        """A hop of speech, after any that led up to it."""
        self._front_end.extend(hops)
        self._speech_hops += len(hops) if self._speech_hops else 1
        self._new_hops += len(hops)

    def estimate_if_due(self) -> WindowEstimate | None:
        interval = 1 if self._speech_hops <= WINDOW_HOPS else STRIDE_HOPS
        return self._estimate() if self._new_hops >= interval else None

    def end(self) -> WindowEstimate | None:
        if self._new_hops:
            return WindowEstimate(self._estimate().estimate, settled=True)
        return WindowEstimate(self._unsettled, settled=True) if self._unsettled else None

    def _estimate(self) -> WindowEstimate:
        planes = self._front_end.planes(SHORT_HOPS if self._locked else WINDOW_HOPS)
        estimate = self._network(planes, self._front_end.steering.layout)
        if self._locked:
            self._check_lock(self._locked, estimate)
        elif self._speech_hops >= LOCK_HOPS and estimate.confidence >= LOCK_CONFIDENCE:
            self._locked, self._unsure = estimate, 0
        settled = self._speech_hops >= WINDOW_HOPS
        self._new_hops, self._unsettled = 0, None if settled else estimate
        return WindowEstimate(estimate, settled)

    def _check_lock(self, locked: Estimate, seen: Estimate) -> None:
        if seen.confidence < UNSURE_CONFIDENCE:
            self._unsure += 1
            self._locked = locked if self._unsure < MOST_UNSURE else None
        elif degrees_apart(seen.azimuth_deg, locked.azimuth_deg) < OTHER_TALKER_DEG:
            self._locked, self._unsure = seen, 0
        else:
            self._front_end.keep(SHORT_HOPS)
            self._locked, self._speech_hops = None, SHORT_HOPS - 1
