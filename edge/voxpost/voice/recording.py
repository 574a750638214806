"""Screens a recording of any length: each take in it, or else the reason why there is none."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from voxpost.audio.clipping import clipped_share
from voxpost.audio.faintness import is_too_faint
from voxpost.audio.files import AudioFile, resampled
from voxpost.audio.hops import whole_hops
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.voice import gate
from voxpost.voice.finder import VowelFinder
from voxpost.voice.protocol import PROTOCOL, SPEECH, VOWEL
from voxpost.voice.screener import Screener
from voxpost.voice.screening import Screening
from voxpost.voice.source import with_source_fault
from voxpost.voice.takes import Span, Take, TakeBuffer
from voxpost.voice.tasks import load_task, score

SILENT_POWER = 1e-8
LOUDEST_HOPS = 6
HUM_LINES, HUM_SHARE = 8, 0.85


def screen_person(
    screener: Screener,
    vowel: Iterable[Floats],
    speech: Iterable[Floats],
    rate: int = RATE,
    age_years: float | None = None,
) -> Screening:
    """One result from the blocks of a person's two recordings."""
    recordings = {VOWEL: vowel, SPEECH: speech}
    results = [screen_blocks(screener, x, rate, task=task) for task, x in recordings.items()]
    return screener.combine(results, age_years)


def screen_audio(
    screener: Screener,
    audio: AudioFile,
    blocks: Iterable[Floats],
    age_years: float | None = None,
    task: str = VOWEL,
) -> Screening:
    """`blocks` are `audio`'s own, in mono and at its own rate, where clipping still shows."""
    screenings = [screening for _, screening in takes_of_audio(screener, audio, blocks, task)]
    return screener.combine(screenings, age_years)


def takes_of_audio(
    screener: Screener, audio: AudioFile, blocks: Iterable[Floats], task: str = VOWEL
) -> Iterator[tuple[Take | None, Screening]]:
    """Each take with its screening or, if there is none, None with the reason."""
    for take, screening in _Recording(screener, task, audio.rate).screenings(blocks):
        yield take, with_source_fault(screening, audio)


def screen_blocks(
    screener: Screener,
    blocks: Iterable[Floats],
    rate: int = RATE,
    age_years: float | None = None,
    task: str = VOWEL,
) -> Screening:
    """All the takes of one task, as one result. Memory does not grow with the recording."""
    screenings = _Recording(screener, task, rate).screenings(blocks)
    return screener.combine([screening for _, screening in screenings], age_years)


class _Recording:
    """A file's takes. Its own samples are kept too, because resampling hides light clipping."""

    def __init__(self, screener: Screener, task: str, rate: int) -> None:
        if task not in PROTOCOL:
            raise VoxpostError(f"there is no task {task!r}; there are {', '.join(PROTOCOL)}")
        self._screener, self._task, self._rate = screener, task, rate
        self._finder = load_task(task).segmenter(screener, 0)
        self._head_samples = load_task(task).head_samples
        self._hops, self._originals, self._loudest = TakeBuffer(), TakeBuffer(rate), _Loudest()
        self._end_sample = 0

    def screenings(self, blocks: Iterable[Floats]) -> Iterator[tuple[Take | None, Screening]]:
        take = None
        for take in self._takes(blocks):
            yield take, score(take, self._screener)
        if take is None:
            yield None, Screening.because(self._why_no_take(), task=self._task)

    def _takes(self, blocks: Iterable[Floats]) -> Iterator[Take]:
        for count, hop in enumerate(hops_of(resampled(self._kept(blocks), self._rate, RATE))):
            for buffer in (self._hops, self._originals):
                buffer.trim(count * HOP_SAMPLES, self._finder.start_sample, self._head_samples)
            self._hops.append(hop)
            if (count + 1) * HOP_SAMPLES <= self._end_sample:  # not the padded last hop
                self._loudest.add(hop)
            yield from map(self._take, self._finder.process(hop))
        yield from map(self._take, self._finder.flush())

    def _why_no_take(self) -> str:
        if not isinstance(self._finder, VowelFinder):
            return "silence" if self._loudest.is_silent else "no_speech"
        if self._end_sample < gate.SHORTEST_S * RATE:
            return "too_short"
        return "silence" if self._loudest.is_silent else self._loudest.cause(self._finder)

    def _kept(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        frames = 0
        for block in blocks:
            frames += len(block)
            self._end_sample = round(frames * RATE / self._rate)
            if self._rate != RATE:
                self._originals.append(block.copy())  # the caller may reuse its block
            yield block

    def _take(self, span: Span) -> Take:
        place = span, self._head_samples, self._end_sample
        excerpt = self._hops.cut(*place)
        original = excerpt if self._rate == RATE else self._originals.cut(*place)
        sound = original.samples[original.span]
        too_faint = is_too_faint(sound, self._rate)
        return Take(self._task, *excerpt, clipped_share(sound), too_faint=too_faint)


class _Loudest:
    """The loudest half second, which tells what a recording with no vowel holds instead."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, Floats]] = deque(maxlen=LOUDEST_HOPS)
        self._loudest: list[tuple[float, Floats]] = []
        self._loudest_power = 0.0

    def add(self, hop: Floats) -> None:
        centred = hop - hop.sum() / len(hop)
        self._recent.append((float(centred @ centred) / len(hop), hop))
        if (power := sum(power for power, _ in self._recent)) > self._loudest_power:
            self._loudest, self._loudest_power = list(self._recent), power

    @property
    def is_silent(self) -> bool:
        return self._loudest_power < LOUDEST_HOPS * SILENT_POWER

    def cause(self, finder: VowelFinder) -> str:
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
