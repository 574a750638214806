"""Spares a quiet room most of the work: while its level holds, few hops are looked at closely."""

from voxpost.base.arrays import Floats
from voxpost.kernels.levels import channel_levels

#: A room is quiet once this many hops have had nothing above the background.
QUIET_HOPS = 20
#: A sound too faint to move the level is still found, at most this many hops late.
MOST_SKIPPED_HOPS = 4
#: A change in any microphone's power by this factor ends the skipping. It is the power of the steps
#: from sample to sample, which rumble does not move.
CHANGE_RATIO = 1.25


class IdleGate:
    def __init__(self) -> None:
        self._powers: list[float] = []
        self._skipped_hops = 0

    def skips(self, hop: Floats, quiet_hops: int) -> bool:
        if quiet_hops < QUIET_HOPS:
            self._powers = []
            return False
        powers = channel_levels(hop).step_mean_square.tolist()
        if self._powers and self._skipped_hops < MOST_SKIPPED_HOPS and self._are_usual(powers):
            self._skipped_hops += 1
            return True
        self._powers, self._skipped_hops = powers, 0
        return False

    def _are_usual(self, powers: list[float]) -> bool:
        """Digital silence never is, so that its fault is reported on time."""
        return all(
            usual / CHANGE_RATIO < power < usual * CHANGE_RATIO
            for power, usual in zip(powers, self._powers, strict=True)
        )
