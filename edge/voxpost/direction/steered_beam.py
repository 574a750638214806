"""Decides when the streaming beam turns, and what it knows of the room when it does."""

import numpy as np

from voxpost.base.arrays import Floats, Integers
from voxpost.direction.beam import DELAY_HOPS, StreamingBeam, beam_weights, central_microphone
from voxpost.direction.estimator import Listener
from voxpost.direction.geometry import leads_s
from voxpost.kernels.spatial import BANDS, PLACES

#: New weights are worth their cost after a turn of this much, or after this many hops.
TURN_DEG, STALE_HOPS = 3.0, 20

Aim = tuple[float, float]


class AimedBeam:
    """A beam over the usable microphones. With no aim, it is the most central of them."""

    def __init__(self, positions_m: Floats) -> None:
        self._positions_m = positions_m
        self._beam = StreamingBeam(len(positions_m))
        self._listener: Listener | None = None
        self._aim: Aim | None = None
        self._age_hops = self._frozen_hops = 0

    def process(
        self, hop: Floats, aim: Aim | None, channels: Integers, listener: Listener, hold: bool
    ) -> Floats:
        """`aim` is an azimuth and an elevation. `listener` is hearing those `channels`."""
        # A vowel is still coming out of the delay after its end.
        self._frozen_hops = DELAY_HOPS + 1 if hold else max(self._frozen_hops - 1, 0)
        self._age_hops += 1
        frozen = self._frozen_hops and self._aim
        if listener is not self._listener or (not frozen and self._outdated(aim, listener)):
            self._listener, self._aim, self._age_hops = listener, aim, 0
            self._turn(aim, channels, listener)
        return self._beam.process(hop)

    def _outdated(self, aim: Aim | None, listener: Listener) -> bool:
        if aim is None or self._aim is None:
            return aim is not self._aim
        turned = abs(aim[0] - self._aim[0]) + abs(aim[1] - self._aim[1]) > TURN_DEG
        return turned or (listener.speech and self._age_hops >= STALE_HOPS)

    def _turn(self, aim: Aim | None, channels: Integers, listener: Listener) -> None:
        positions_m = self._positions_m[channels]
        if aim is None or listener.front_end is None:
            self._beam.aim(channels[[central_microphone(positions_m)]], np.ones((BANDS, PLACES, 1)))
            return
        response = listener.front_end.mismatch.response
        inverse = listener.hearing.background.model.inverse
        self._beam.aim(channels, beam_weights(leads_s(positions_m, *aim), response, inverse))
