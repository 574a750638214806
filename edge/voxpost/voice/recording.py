"""Screens a recording of any length: each vowel in it, or else the reason why there is none."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from voxpost.audio.files import AudioFile, resampled
from voxpost.audio.hops import HopHistory, whole_hops
from voxpost.base.arrays import Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.voice import gate
from voxpost.voice.finder import LONGEST_SAMPLES, Vowel, VowelFinder
from voxpost.voice.screener import Screener
from voxpost.voice.screening import Screening

BEFORE_SAMPLES, AFTER_SAMPLES = RATE, RATE // 2
KEPT_SAMPLES = LONGEST_SAMPLES + 2 * RATE
#: The lowest bit rate, in kbit/s, at which each coding leaves the probability nearly alone.
LOWEST_KBIT_S = {"MPEG_LAYER_III": 60, "MPEG_LAYER_II": 96, "VORBIS": 75, "OPUS": 56}
TELEPHONE_CODINGS = ("ADPCM", "GSM", "G72", "DWVW_12")
SILENT_POWER = 1e-8
LOUDEST_HOPS = 6
HUM_LINES, HUM_SHARE = 8, 0.85
FLAT_TOP_TOLERANCE = 5e-4


def screen_audio(
    screener: Screener, audio: AudioFile, blocks: Iterable[Floats], age_years: float | None = None
) -> Screening:
    """`blocks` are `audio`'s own, in mono and at its own rate, where clipping still shows."""
    screening = screen_blocks(screener, blocks, audio.rate, age_years)
    fault = source_fault(audio)
    is_empty = screening.cause in ("silence", "too_short")
    return Screening.because(fault) if fault and not is_empty else screening


def source_fault(audio: AudioFile) -> str | None:
    """The cause for rejecting any vowel of this file, known from its header."""
    if audio.rate < RATE:
        return "narrow_band"
    return "lossy" if _is_too_lossy(audio) else None


def screen_blocks(
    screener: Screener, blocks: Iterable[Floats], rate: int = RATE, age_years: float | None = None
) -> Screening:
    """Several vowels give their median. Memory does not grow with the recording."""
    finder, history = VowelFinder(screener.finder_model), HopHistory()
    clipping, loudest = _Clipping(rate), _Loudest()

    def screen(vowel: Vowel) -> Screening:
        first = max(vowel.start_sample - BEFORE_SAMPLES, history.start_sample)
        last = min(vowel.end_sample + AFTER_SAMPLES, clipping.end_sample)
        span = slice(vowel.start_sample - first, vowel.end_sample - first)
        return screener.screen_vowel(
            history.between(first, last),
            span,
            clipped_share=clipping.share(vowel.start_sample, vowel.end_sample),
        )

    takes: list[Screening] = []
    for hop in hops_of(resampled(map(clipping.note, blocks), rate, RATE)):
        history.append(hop)
        history.forget_before(history.end_sample - KEPT_SAMPLES)
        if not takes and history.end_sample <= clipping.end_sample:  # not the padded last hop
            loudest.note(hop)
        takes += map(screen, finder.process(hop))
    takes += map(screen, finder.flush())
    if takes:
        return screener.combine(takes, age_years)
    is_short = clipping.end_sample < gate.SHORTEST_S * RATE
    return Screening.because("too_short" if is_short else loudest.cause(finder))


class _Clipping:
    """Where the waveform is flat at its highest or lowest, whatever the gain was afterwards."""

    def __init__(self, rate: int) -> None:
        self._scale = RATE / rate
        self._count = 0
        self._places: deque[Floats] = deque()

    @property
    def end_sample(self) -> int:
        return round(self._count * self._scale)

    def note(self, block: Floats) -> Floats:
        low, high = block.min(initial=np.inf), block.max(initial=-np.inf)
        if high > low:
            margin = FLAT_TOP_TOLERANCE * (high - low)
            extreme = np.flatnonzero((block >= high - margin) | (block <= low + margin))
            if len(flat := extreme[1:][np.diff(extreme) == 1]):
                self._places.append((self._count + flat) * self._scale)
        self._count += len(block)
        while self._places and self._places[0][-1] < self.end_sample - 2 * KEPT_SAMPLES:
            self._places.popleft()
        return block

    def share(self, start: int, stop: int) -> float:
        count = sum(int(np.diff(places.searchsorted([start, stop]))[0]) for places in self._places)
        return count * self._scale / max(stop - start, 1)


class _Loudest:
    """The loudest half second, which tells what a recording with no vowel holds instead."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, Floats]] = deque(maxlen=LOUDEST_HOPS)
        self._loudest: list[tuple[float, Floats]] = []
        self._loudest_power = 0.0

    def note(self, hop: Floats) -> None:
        centred = hop - hop.sum() / len(hop)
        self._recent.append((float(centred @ centred) / len(hop), hop))
        if (power := sum(power for power, _ in self._recent)) > self._loudest_power:
            self._loudest, self._loudest_power = list(self._recent), power

    def cause(self, finder: VowelFinder) -> str:
        if self._loudest_power < LOUDEST_HOPS * SILENT_POWER:
            return "silence"
        powers, hops = zip(*self._loudest, strict=True)
        if finder.speech_hops > max(finder.other_hops / 4, LOUDEST_HOPS):
            return "speech"
        if sum(powers) / max(powers) * HOP_SAMPLES < gate.SHORTEST_S * RATE:
            return "too_short"
        spectrum = gate.mean_spectrum(np.concatenate(hops))
        if gate.line_share(spectrum, HUM_LINES) > HUM_SHARE and not finder.speech_hops:
            return "tone"
        return "speech" if finder.speech_hops > finder.other_hops else "noise"


def hops_of(blocks: Iterable[Floats]) -> Iterator[Floats]:
    return (hop[:, 0] for hop in whole_hops((block[:, None] for block in blocks), 1))


def _is_too_lossy(audio: AudioFile) -> bool:
    if any(coding in audio.subtype for coding in TELEPHONE_CODINGS):
        return True
    if audio.subtype not in LOWEST_KBIT_S:
        return False
    if not audio.seconds:  # a pipe's bit rate cannot be known
        return True
    kbit_s = audio.path.stat().st_size * 8 / 1000 / audio.seconds
    # Coders share much between channels, so each further one is taken to cost half.
    return kbit_s < LOWEST_KBIT_S[audio.subtype] * (audio.channels + 1) / 2
