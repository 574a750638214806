"""Finds stretches of running speech in a stream, from the vowel finder's judgement of each hop."""

from dataclasses import dataclass

from voxpost.base.arrays import Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.inference.model import Model
from voxpost.voice.finder import VowelFinder
from voxpost.voice.takes import Span

#: The network recognises speech only after some of it has passed.
LEAD_SAMPLES, TRAIL_SAMPLES = RATE * 6 // 10, RATE // 5
FEWEST_HOPS = 2
#: A pause this long ends a take. Someone who has only just begun may look for their place.
PAUSE_SAMPLES, EARLY_PAUSE_SAMPLES, EARLY_HOPS = 2 * RATE, 4 * RATE, 40
#: Longer speech is cut into several takes, which bounds memory.
LONGEST_SAMPLES = 16 * RATE
#: A held sound this long is no part of a word.
HELD_SAMPLES = RATE


@dataclass
class _Run:
    start: int
    end: int = 0
    hops: int = 0


class SpeechFinder:
    """Takes mono hops of HOP_SAMPLES, the first of which begins at `first_sample`."""

    def __init__(self, model: Model, first_sample: int = 0) -> None:
        self._vowels = VowelFinder(model, first_sample)
        self._now = self._free_from = first_sample
        self._run: _Run | None = None

    @property
    def holding(self) -> bool:
        return self._run is not None and self._run.hops >= FEWEST_HOPS

    @property
    def start_sample(self) -> int | None:
        return self._run.start if self._run else None

    def process(self, hop: Floats) -> list[Span]:
        self._now += HOP_SAMPLES
        speech_hops = self._vowels.speech_hops
        self._vowels.process(hop)
        if (held_from := self._held_vowel_start()) is not None:
            found, self._free_from = self._end(held_from), self._now
            return found
        if self._vowels.speech_hops > speech_hops:
            self._run = self._run or _Run(max(self._now - LEAD_SAMPLES, self._free_from))
            self._run.end, self._run.hops = self._now + TRAIL_SAMPLES, self._run.hops + 1
        return self._end(self._now) if self._run and self._is_over(self._run) else []

    def flush(self) -> list[Span]:
        return self._end(self._now)

    def _held_vowel_start(self) -> int | None:
        start, end = self._vowels.held or (0, 0)
        return start if end - start >= HELD_SAMPLES else None

    def _is_over(self, run: _Run) -> bool:
        has_just_begun = FEWEST_HOPS <= run.hops < EARLY_HOPS
        pause = EARLY_PAUSE_SAMPLES if has_just_begun else PAUSE_SAMPLES
        return self._now - run.end >= pause or self._now - run.start >= LONGEST_SAMPLES

    def _end(self, latest: int) -> list[Span]:
        run, is_speech, self._run = self._run, self.holding, None
        if not (run and is_speech and run.start < latest):
            return []
        self._free_from = min(run.end, latest)
        return [Span(run.start, self._free_from)]
