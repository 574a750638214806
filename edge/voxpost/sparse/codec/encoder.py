"""Audio to archive packets, at a chosen bit rate or SNR."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from voxpost.audio.files import MAX_HOURS
from voxpost.base.arrays import Floats, decibels
from voxpost.base.errors import VoxpostError
from voxpost.kernels.entropy import LEVELS, MAX_VALUE, pack_codes
from voxpost.sparse.codec import mdct, packets

KBPS_RANGE, SNR_RANGE_DB = (1, 256), (1, 70)
SPAN_PACKETS = 8  # share one step, which spends the bits where they lower the error most
SEARCH_STEPS = 14
SEARCH_TOLERANCE = 0.004  # of the bytes; ten times that of the error's energy is 0.17 dB
_FINEST_STEP = 1e-30
_OFFSET_SHARE = 1e-6  # of a DC offset's energy counts as sound, so that a constant has an SNR too


@dataclass(frozen=True)
class Target:
    """At most `kbps` or, if it is given, at least `snr_db`: in every 16 s."""

    kbps: float = 16
    snr_db: float | None = None

    def __post_init__(self) -> None:
        if not KBPS_RANGE[0] <= self.kbps <= KBPS_RANGE[1]:
            raise VoxpostError("the bit rate must be from {} to {} kbit/s".format(*KBPS_RANGE))
        if self.snr_db is not None and not SNR_RANGE_DB[0] <= self.snr_db <= SNR_RANGE_DB[1]:
            raise VoxpostError("the SNR must be from {} to {} dB".format(*SNR_RANGE_DB))


@dataclass(frozen=True)
class _Coded:
    step: float
    payloads: list[bytes]
    error: float

    @property
    def size(self) -> int:
        return sum(packets.HEADER_BYTES + len(payload) for payload in self.payloads)


class Encoder:
    """Encodes one recording. Afterwards `seconds`, `kbps` and `snr_db` say how it went."""

    def __init__(self, rate: int, target: Target, *, fine: bool = False) -> None:
        self._rate, self._target, self._flags = rate, target, packets.FINE * fine
        self._packets = self._samples = self._bytes = 0
        self._energy = self._error = 0.0

    def encode(self, blocks: Iterable[Floats]) -> Iterator[bytes]:
        size = packets.packet_samples(self._rate)
        for samples, is_last in _spans(blocks, SPAN_PACKETS * size):
            parts = [samples[start : start + size] for start in range(0, len(samples), size)]
            coded = self._search(_Span(parts, packets.shortest_block(self._rate)))
            for part, payload in zip(parts, coded.payloads, strict=True):
                flags = self._flags | packets.LAST * (is_last and part is parts[-1])
                fields = (flags, self._rate, self._packets, len(part), coded.step, payload)
                yield packets.Packet(*fields).to_bytes()
                self._packets += 1
            if self.seconds > MAX_HOURS * 3600:
                raise VoxpostError(f"the audio is longer than the limit of {MAX_HOURS} hours")

    @property
    def seconds(self) -> float:
        return self._samples / self._rate

    @property
    def kbps(self) -> float:
        return 8 * self._bytes / self.seconds / 1000

    @property
    def snr_db(self) -> float | None:
        """None for silence, and for a perfect copy."""
        return float(decibels(self._energy / self._error)) if self._error else None

    def _search(self, span: "_Span") -> _Coded:
        if self._target.snr_db is None:
            budget = self._target.kbps * 125 * span.samples / self._rate
            coded = span.best(lambda found: found.size / budget, -0.55, 0.15)
        else:
            share = 10 ** (-self._target.snr_db / 10)
            allowed = span.sound_energy * share or 1
            coded = span.best(lambda found: (found.error / allowed) ** 0.2, 0.3, 4 * share**0.5)
        self._samples += span.samples
        self._bytes += coded.size
        self._energy += span.sound_energy
        self._error += coded.error
        return coded


class _Span:
    """Packets that share a quantiser step."""

    def __init__(self, parts: list[Floats], shortest: int) -> None:
        self._shortest, self.samples = shortest, sum(map(len, parts))
        self._parts = [np.pad(part, (0, -len(part) % (shortest << LEVELS - 1))) for part in parts]
        self.energy = sum(_energy(part) for part in parts)
        self.sound_energy = _OFFSET_SHARE * self.energy + sum(
            len(part) * float(part.var(dtype=np.float64)) for part in parts
        )
        self._by_level = [mdct.in_every_length(part, shortest) for part in self._parts]
        # No coefficient exceeds the norm of its part.
        self._coarsest = min(4 * self.energy**0.5 + _FINEST_STEP, packets.MAX_STEP)
        peak = max(float(np.abs(each).max()) for levels in self._by_level for each in levels)
        self._finest = max(4 * peak / MAX_VALUE, _FINEST_STEP)
        self._tiled_at = math.inf

    def best(self, load: Callable[[_Coded], float], slope: float, guess: float) -> _Coded:
        """The coding whose `load` is nearest 1 from below. It goes about as the step to the power
        of `slope`; `guess` is a first step, as a share of the RMS.
        """
        low, high = self._finest, self._coarsest
        step, best = guess * (self.energy / self.samples) ** 0.5, None
        for _ in range(SEARCH_STEPS):
            coded = self._code(step if low < step < high else (low * high) ** 0.5)
            share = load(coded)
            best = coded if share <= 1 else best
            low, high = (coded.step, high) if (share > 1) == (slope < 0) else (low, coded.step)
            if 1 - SEARCH_TOLERANCE <= share <= 1 or high < low * 1.001:
                break
            step = coded.step * (max(share, 1e-3) / (1 - SEARCH_TOLERANCE / 2)) ** (-1 / slope)
        return best or self._code(self._coarsest if slope < 0 else self._finest)

    def _code(self, step: float) -> _Coded:
        step = float(np.float32(step))  # as stored
        if not 0.7 < step / self._tiled_at < 1.4:
            self._tile(step)
        payloads, error = [], 0.0
        for levels, coefficients in self._codes:
            in_steps = coefficients / step
            payload, values = pack_codes(in_steps, levels, self._shortest)
            payloads.append(payload)
            error += _energy(in_steps - values) * step**2
        return _Coded(step, payloads, error)

    def _tile(self, step: float) -> None:
        tilings = [mdct.sparsest_tiling(each, step, self._shortest) for each in self._by_level]
        self._tiled_at = step
        self._codes = [
            (levels, mdct.analyse(part, levels, self._shortest))
            for part, levels in zip(self._parts, tilings, strict=True)
        ]


def _spans(blocks: Iterable[Floats], size: int) -> Iterator[tuple[Floats, bool]]:
    """Spans of `size`, and whether each is the last. That one takes in a short remainder, which
    by itself would have to spend its bits badly.
    """
    waiting: list[Floats] = []
    count = 0
    for block in blocks:
        waiting.append(np.asarray(block, np.float32))
        count += len(block)
        if count > size + size // 4:
            joined = np.concatenate(waiting)
            while len(joined) > size + size // 4:
                yield joined[:size], False
                joined = joined[size:]
            waiting, count = [joined], len(joined)
    if count:
        yield np.concatenate(waiting), True


def _energy(values: Floats) -> float:
    precise = values.astype(np.float64)
    return float(precise @ precise)
