"""Which microphones are dead, clipping, or delivering noise in place of the room."""

import numpy as np

from voxpost.audio.clipping import is_full_scale
from voxpost.audio.geometry import MicrophoneArray
from voxpost.base.arrays import Flags, Floats
from voxpost.base.timing import HOP_S
from voxpost.kernels.levels import channel_levels

DEAD, CLIPPED, NOISY, SILENT = "dead", "clipped", "noisy", "silent"

AUDIBLE_POWER = 10 ** (-85 / 10)  # below this, a 16-bit channel may round to zeros
DEAD_RATIO = 10 ** (-30 / 10)
LOUD_RATIO = 10 ** (18 / 10)  # mismatched capsules reach 10 dB
WEAK_RATIO = 10 ** (-6 / 10)
HISS_STEP_RATIO = 1.5  # white noise's steps have twice its power; a room's have far less
RESPONSIVE_HOPS = round(60.0 / HOP_S)
DEAD_HOPS = round(0.5 / HOP_S)
SILENT_HOPS = round(3.0 / HOP_S)
CLIPPED_HOPS = round(1.0 / HOP_S)

# Below 500 Hz, microphones this close hear much the same, wherever the sound comes from.
NEIGHBOUR_M = 0.12
SUMMED_SAMPLES = 16
COMPARE_EVERY_HOPS = 3
MEMORY = 0.6
CORRELATED, UNCORRELATED = 0.7, 0.25
STRIKES_TO_FAULT = 3


class ChannelHealth:
    """Feed it each hop. `usable` changes at once; `faults` only when a fault has lasted."""

    def __init__(self, array: MicrophoneArray) -> None:
        count = len(array)
        self.usable: Flags = np.ones(count, bool)
        self.faults: list[str | None] = [None] * count
        self.powers = [0.0] * count
        self.peaks = [0.0] * count
        self._correlation = _CorrelationCheck(array)
        self._hops = self._silent_hops = 0
        self._dead_hops = [0] * count
        self._clipped_until = [0] * count
        self._responsive_until = [0] * count

    @property
    def silent(self) -> bool:
        """Every microphone has given nothing but one value for seconds."""
        return self._silent_hops >= SILENT_HOPS

    def process(self, hop: Floats) -> None:
        # Lists, because numpy is slower than Python on so few numbers.
        means, squares, lows, highs, steps = (row.tolist() for row in channel_levels(hop))
        self.powers = [
            max(square - mean * mean, step / 4) if step else 0.0
            for mean, square, step in zip(means, squares, steps, strict=True)
        ]
        self.peaks = [max(-low, high) for low, high in zip(lows, highs, strict=True)]
        self._hops += 1
        self._silent_hops = 0 if any(self.powers) else self._silent_hops + 1
        if not self._silent_hops:
            self._compare(hop, self._room_power(steps))
        self.faults = [self._fault(channel) for channel in range(len(self.faults))]
        lasting = zip(self._dead_hops, self._correlation.faults, strict=True)
        self.usable = np.array([not (dead_hops or fault) for dead_hops, fault in lasting])

    def reopened(self) -> None:
        """Replugging may cure a noisy microphone. If not, the next comparison finds it again."""
        self._correlation.faults = [None] * len(self.faults)

    def _room_power(self, steps: list[float]) -> float:
        """The median level. If half the channels only ever hiss, it is that of the other half."""
        live = [channel for channel, power in enumerate(self.powers) if power]
        for channel in live:
            if steps[channel] < HISS_STEP_RATIO * self.powers[channel]:
                self._responsive_until[channel] = self._hops + RESPONSIVE_HOPS
        responsive = [
            c for c in live if self._responsive_until[c] > self._hops and self.faults[c] != NOISY
        ]
        trusted = responsive if 2 * len(responsive) >= len(live) else live
        return sorted(self.powers[channel] for channel in trusted)[(len(trusted) - 1) // 2]

    def _compare(self, hop: Floats, room_power: float) -> None:
        if max(self.powers) > AUDIBLE_POWER:
            for channel, power in enumerate(self.powers):
                is_dead = power < DEAD_RATIO * room_power
                self._dead_hops[channel] = self._dead_hops[channel] + 1 if is_dead else 0
        if self._hops % COMPARE_EVERY_HOPS == 0:
            self._correlation.compare(hop, self.powers, room_power)

    def _fault(self, channel: int) -> str | None:
        if is_full_scale(self.peaks[channel]):
            self._clipped_until[channel] = self._hops + CLIPPED_HOPS
        lasting = self._correlation.faults[channel]
        # Beside a loud vowel a noisy channel is weak enough to look dead, so its fault stands.
        if self._dead_hops[channel] >= DEAD_HOPS and not (lasting and self.powers[channel]):
            return DEAD
        if lasting:
            return lasting
        return CLIPPED if self._hops < self._clipped_until[channel] else None


class _CorrelationCheck:
    """Finds a channel that is unrelated to the others while they agree or its level is far off.

    It is noisy, or dead if it was always weak: a dead microphone leaves its converter's hiss.
    The fault lasts until the channel is like another again.
    """

    def __init__(self, array: MicrophoneArray) -> None:
        positions = array.positions_m
        distances_m = np.linalg.norm(positions[:, None] - positions, axis=-1)
        self._has_neighbour = ((distances_m < NEIGHBOUR_M).sum(axis=0) > 1).tolist()
        self._others = 1 - np.eye(len(array))
        self._covariance = np.zeros_like(self._others)
        self._summing = np.ones(SUMMED_SAMPLES, np.float32)
        self._strikes = [0] * len(array)
        self._was_strong = [False] * len(array)
        self.faults: list[str | None] = [None] * len(array)

    def compare(self, hop: Floats, powers: list[float], room_power: float) -> None:
        correlations = self._highest_correlations(hop)
        live = [channel for channel, power in enumerate(powers) if power]
        loud = max(AUDIBLE_POWER, LOUD_RATIO * room_power)
        faint = room_power / LOUD_RATIO if room_power > AUDIBLE_POWER else 0.0
        most_agree = 2 * sum(correlations[channel] > CORRELATED for channel in live) >= len(live)
        for channel in live:
            uncorrelated = correlations[channel] < UNCORRELATED
            left_out = most_agree and self._has_neighbour[channel]
            if uncorrelated and (left_out or not faint <= powers[channel] <= loud):
                self._strike(channel, is_strong=powers[channel] > WEAK_RATIO * room_power)
            elif not (uncorrelated and self.faults[channel]):
                self._strikes[channel], self._was_strong[channel] = 0, False
                self.faults[channel] = None

    def _strike(self, channel: int, *, is_strong: bool) -> None:
        self._strikes[channel] += 1
        self._was_strong[channel] |= is_strong
        if self._strikes[channel] >= STRIKES_TO_FAULT:
            self.faults[channel] = NOISY if self._was_strong[channel] else DEAD

    def _highest_correlations(self, hop: Floats) -> list[float]:
        """Each channel's highest correlation with another, at low frequencies."""
        low = (self._summing @ hop.reshape(-1, SUMMED_SAMPLES, hop.shape[1])).astype(np.float64)
        low = low[1:] - low[:-1]  # drops any offset
        self._covariance = MEMORY * self._covariance + low.T @ low
        scale = 1 / np.sqrt(self._covariance.diagonal() + 1e-30)
        correlation = np.abs(self._covariance) * self._others * scale
        return (correlation.max(axis=1) * scale).tolist()  # type: ignore[no-any-return]
