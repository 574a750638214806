"""Finds held vowels in a stream. A small network judges each hop; runs of good hops are vowels.

Any vowel counts, so that the gate can tell someone who says "eee" what to say instead.
"""

from collections import deque
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.resources import data_path
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.inference.model import Model
from voxpost.kernels.steadiness import STEP_SAMPLES, Steadiness
from voxpost.voice.takes import Span

KIND = "vowel finder"
#: The network is asked whether a vowel has filled this much of the past.
JUDGED_SAMPLES = round(0.28 * RATE)
LONGEST_SAMPLES = 33 * RATE
#: A vowel that starts this soon after another is the same one, after a break in the voice.
BREAK_SAMPLES = round(0.3 * RATE)
#: A doubtful sound after a vowel delays it no longer, or a `TakeBuffer` would lose the vowel's end.
LONGEST_DOUBT_SAMPLES = 3 * RATE // 2
BACKGROUND_HOPS = 32
AUDIBLE_BELS = 0.2
EDGE_BELS = 0.8
FADING_BELS = 0.3
#: In log odds: a run starts above 0, lasts while above this, and is a vowel once its sum is enough.
SUSTAIN_LOG_ODDS = -3.0
MIN_EVIDENCE = 4.0
MISSES_TO_END = 2
#: Talk has long vowels of its own. Beside it, a vowel needs more evidence, and must outlast them.
MIN_EVIDENCE_IN_TALK = 13.0
SYLLABLE_SAMPLES = round(0.75 * RATE)
#: It is beside talk if so many hops of speech lie so near to it, on one side.
TALK_HOPS, TALK_BEFORE_SAMPLES, TALK_AFTER_SAMPLES = 3, 3 * RATE // 2, RATE

_FRAMES_PER_HOP = HOP_SAMPLES // STEP_SAMPLES


@dataclass
class _Run:
    start: int
    end: int
    level_bels: float
    in_talk: bool
    evidence: float = 0.0
    misses: int = 0

    @property
    def is_syllable(self) -> bool:
        return self.end - self.start < SYLLABLE_SAMPLES

    @property
    def is_likely(self) -> bool:
        return self.evidence >= MIN_EVIDENCE

    @property
    def is_sure(self) -> bool:
        if self.in_talk:
            return self.evidence >= MIN_EVIDENCE_IN_TALK and not self.is_syllable
        return self.is_likely

    def is_resumed_at(self, start: int) -> bool:
        return start - self.end <= BREAK_SAMPLES

    def joined(self, later: "_Run") -> "_Run":
        evidence = self.evidence + later.evidence
        return replace(self, end=later.end, level_bels=later.level_bels, evidence=evidence)


def shipped_model() -> Model:
    """Loaded anew each time, because threads cannot share an interpreter."""
    return Model(data_path("models", "vowel_finder.tflite"), KIND)


class VowelFinder:
    """Takes mono hops of HOP_SAMPLES, the first of which begins at `first_sample`.

    `speech_hops` and `other_hops` count the other sounds.
    """

    def __init__(
        self,
        model: Model | None = None,
        first_sample: int = 0,
        longest_samples: int = LONGEST_SAMPLES,
    ) -> None:
        self._longest_samples = longest_samples
        self._network = (model or shipped_model()).network
        self._steadiness = Steadiness()
        self._background_bels = deque([-inf], BACKGROUND_HOPS)
        self._first = self._now = first_sample
        self._run: _Run | None = None
        #: It has ended, but the voice may yet come back, or talk may follow.
        self._ended: _Run | None = None
        self._machine_end = -BREAK_SAMPLES - 1
        self._speech_ends: deque[int] = deque(maxlen=BACKGROUND_HOPS)
        self.speech_hops = self.other_hops = 0

    @property
    def holding(self) -> bool:
        return self.held is not None

    @property
    def held(self) -> Span | None:
        """What there is so far of a sure vowel."""
        run = self._likely_run()
        return (
            Span(run.start, run.end) if run and run.is_sure and not self._is_machine(run) else None
        )

    @property
    def start_sample(self) -> int | None:
        return run.start if (run := self._ended or self._run) else None

    def process(self, hop: Floats) -> list[Span]:
        """The vowel that has just ended, if one has. Its edges are good to about 50 ms."""
        level_bels = self._steadiness.process(hop)
        self._now += HOP_SAMPLES
        if self._run is None:
            self._background_bels.append(level_bels)
        if self._run or level_bels >= min(self._background_bels) + AUDIBLE_BELS:
            self._follow(self._classify(), level_bels)
        return self._release(self._ended) if self._ended and self._is_over(self._ended) else []

    def flush(self) -> list[Span]:
        """End the stream, and with it a vowel that is still being held."""
        end, silence = self._now, np.zeros(HOP_SAMPLES, np.float32)
        found = []
        while self._run is not None and self._now < end + 8 * HOP_SAMPLES:
            found += self.process(silence)
        found += self._release(self._ended) if self._ended else []
        self._now, self._run = end, None
        return [Span(vowel.start_sample, min(vowel.end_sample, end)) for vowel in found]

    def _classify(self) -> float:
        vowel_odds, speech_odds = self._network(self._steadiness.features)[0][0].tolist()
        if speech_odds > 0:
            self.speech_hops += 1
            self._speech_ends.append(self._now)
        self.other_hops += max(speech_odds, vowel_odds) < 0
        return float(vowel_odds)

    def _follow(self, odds: float, level_bels: float) -> None:
        if self._run is None and odds <= 0:
            return
        run = self._run = self._run or self._start()
        is_fading = level_bels < run.level_bels - FADING_BELS
        is_lasting = odds > (0 if is_fading else SUSTAIN_LOG_ODDS)
        if is_lasting and run.end - run.start <= self._longest_samples:
            run.evidence += odds if odds > 0 or not run.is_sure else 0
            run.level_bels += 0.3 * (level_bels - run.level_bels)
            run.end, run.misses = self._now, 0
        else:
            run.misses += 1
        if run.misses == MISSES_TO_END:
            self._end(run)

    def _start(self) -> _Run:
        levels = self._steadiness.levels_bels
        judged = JUDGED_SAMPLES // STEP_SAMPLES - 1
        level_bels = float(levels[-judged:].mean())
        quiet = np.flatnonzero(levels[:-judged] < level_bels - EDGE_BELS)
        # With no quiet before it, the vowel came straight out of another sound.
        frames = len(levels) - int(quiet[-1]) if len(quiet) else judged + _FRAMES_PER_HOP
        start = max(self._now - frames * STEP_SAMPLES, self._first)
        is_new = not (self._ended and self._ended.is_resumed_at(start))
        in_talk = is_new and self._has_talk(start - TALK_BEFORE_SAMPLES, start)
        return _Run(start, self._now, level_bels, in_talk)

    def _end(self, run: _Run) -> None:
        levels = self._steadiness.levels_bels
        last_frames = levels[-(MISSES_TO_END + 1) * _FRAMES_PER_HOP : -_FRAMES_PER_HOP]
        loud = int(np.cumprod(last_frames > run.level_bels - EDGE_BELS).sum())
        run.end += loud * STEP_SAMPLES - HOP_SAMPLES
        self._ended, self._run = self._likely_run(), None

    def _likely_run(self) -> _Run | None:
        """A likely run resumes the vowel that has ended, or that would have been released."""
        if not (self._run and self._run.is_likely):
            return self._ended
        return self._ended.joined(self._run) if self._ended else self._run

    def _is_over(self, vowel: _Run) -> bool:
        run, waited = self._run, self._now - vowel.end
        if run and run.is_likely:
            return not vowel.is_resumed_at(run.start)
        if run and vowel.is_resumed_at(run.start):
            return waited >= LONGEST_DOUBT_SAMPLES
        if vowel.is_syllable and vowel.is_sure:
            return waited >= TALK_AFTER_SAMPLES
        # A voice that has come back is known as one only after a while.
        wait = BREAK_SAMPLES + self._still_sounds(vowel) * (JUDGED_SAMPLES + HOP_SAMPLES)
        return run is not None or waited + HOP_SAMPLES // 2 >= wait  # at the nearest hop

    def _release(self, vowel: _Run) -> list[Span]:
        self._ended = None
        vowel.in_talk |= self._has_talk(vowel.end + HOP_SAMPLES, self._now)
        if self._is_machine(vowel):
            self._machine_end = vowel.end
            return []
        return [Span(vowel.start, vowel.end)] if vowel.is_sure else []

    def _still_sounds(self, vowel: _Run) -> bool:
        return bool(self._steadiness.levels_bels[-1] > vowel.level_bels - EDGE_BELS)

    def _has_talk(self, first: int, last: int) -> bool:
        return sum(first < end <= last for end in self._speech_ends) >= TALK_HOPS

    def _is_machine(self, run: _Run) -> bool:
        """A sound longer than any breath is one, as is the rest of it. It may become background."""
        is_too_long = run.end - run.start > self._longest_samples
        return is_too_long or run.start - self._machine_end <= BREAK_SAMPLES
