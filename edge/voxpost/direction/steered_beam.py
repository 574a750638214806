"""Decides when the streaming beam turns, and recomputes its MVDR weights."""

import numpy as np

from voxpost.base.arrays import Floats, Integers
from voxpost.direction.beam import DELAY_HOPS, StreamingBeam, central_microphone, mvdr_weights
from voxpost.direction.estimator import DoaEstimator
from voxpost.direction.geometry import Aim, leads_s
from voxpost.kernels.spatial import BANDS, BINS_PER_BAND

#: New weights are worth their cost after a turn of this much, or after this many hops.
TURN_DEG, STALE_HOPS = 3.0, 20


class SteeredBeam:
    """A beam over the usable microphones. With no aim, it is the most central of them."""

    def __init__(self, positions_m: Floats) -> None:
        self._positions_m = positions_m
        self._beam = StreamingBeam(len(positions_m))
        self._estimator: DoaEstimator | None = None
        self._aim: Aim | None = None
        self._age_hops = self._frozen_hops = 0

    def process(
        self, hop: Floats, aim: Aim | None, channels: Integers, estimator: DoaEstimator, hold: bool
    ) -> Floats:
        """`estimator` works on those `channels`."""
        # The beam's output is delayed, so it stays frozen for that long after a vowel.
        self._frozen_hops = DELAY_HOPS + 1 if hold else max(self._frozen_hops - 1, 0)
        self._age_hops += 1
        frozen = self._frozen_hops and self._aim
        if estimator is not self._estimator or (not frozen and self._outdated(aim, estimator)):
            self._estimator, self._aim, self._age_hops = estimator, aim, 0
            self._turn(aim, channels, estimator)
        return self._beam.process(hop)

    def _outdated(self, aim: Aim | None, estimator: DoaEstimator) -> bool:
        if aim is None or self._aim is None:
            return aim is not self._aim
        turned = abs(aim[0] - self._aim[0]) + abs(aim[1] - self._aim[1]) > TURN_DEG
        return turned or (estimator.speech and self._age_hops >= STALE_HOPS)

    def _turn(self, aim: Aim | None, channels: Integers, estimator: DoaEstimator) -> None:
        positions_m = self._positions_m[channels]
        if aim is None or estimator.front_end is None:
            self._beam.aim(
                channels[[central_microphone(positions_m)]], np.ones((BANDS, BINS_PER_BAND, 1))
            )
            return
        response = estimator.front_end.mismatch.response
        inverse = estimator.noise_tracker.background.model.inverse
        self._beam.aim(channels, mvdr_weights(leads_s(positions_m, *aim), response, inverse))
