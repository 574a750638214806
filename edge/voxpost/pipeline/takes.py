"""From a held vowel to its screening: which vowels count, and what the classifier hears."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from voxpost.audio.geometry import degrees_apart
from voxpost.audio.health import FULL_SCALE, NOISY, ChannelHealth
from voxpost.audio.hops import HopHistory
from voxpost.base.arrays import Flags, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.direction.stage import Bearing, DirectionStage
from voxpost.pipeline.events import Event, ScreeningEvent, VowelEvent
from voxpost.voice.finder import Vowel, VowelFinder
from voxpost.voice.recording import AFTER_SAMPLES, BEFORE_SAMPLES, KEPT_SAMPLES
from voxpost.voice.screener import Screener, Screening

IDLE_HISTORY_SAMPLES = 3 * RATE  # the room before a vowel, and the time it takes to notice one
LONGEST_CLIP_SAMPLES = 12 * RATE  # the analysis takes 3 s; more of every channel only costs memory
GAP_MARGIN_SAMPLES = RATE // 5  # a gap may itself be what ended or began the vowel
MAX_GAPS_KEPT = KEPT_SAMPLES // HOP_SAMPLES


@dataclass(frozen=True)
class Prompt:
    """Screen the next vowel that begins after this and, if one is given, from `bearing_deg`."""

    id: int = 0
    age_years: float | None = None
    bearing_deg: float | None = None
    tolerance_deg: float = 30.0

    def admits(self, bearing: Bearing | None) -> bool:
        if self.bearing_deg is None:
            return True
        if bearing is None:
            return False
        return bool(degrees_apart(bearing.azimuth_deg, self.bearing_deg) <= self.tolerance_deg)


@dataclass(frozen=True)
class Cancel:
    """Withdraw the waiting prompt."""


class Takes:
    """Finds vowels on one microphone, and screens those that count through one fixed beam.

    Set `needs_bearing` if sectors are excluded: a vowel from one of them has no bearing.
    """

    def __init__(
        self,
        health: ChannelHealth,
        direction: DirectionStage,
        screener: Screener,
        *,
        screen_all: bool,
        needs_bearing: bool,
    ) -> None:
        self.finder = VowelFinder()
        self.prompt: Prompt | None = None
        self._health, self._direction = health, direction
        self._screener, self._screen_all = screener, screen_all
        self._needs_bearing = needs_bearing
        self._history = HopHistory()
        self._long_vowels_start: HopHistory | None = None
        self._prompt_sample = 0
        self._gap_samples: deque[int] = deque(maxlen=MAX_GAPS_KEPT)
        self._noisy_until = -1
        self._unusable_until = np.full(len(health.usable), -1)
        self._announced = False

    def command(self, command: Prompt | Cancel, sample: int) -> None:
        self.prompt = command if isinstance(command, Prompt) else None
        self._prompt_sample = sample

    def gap(self, sample: int) -> None:
        self._gap_samples.append(sample)

    def listen(self, hop: Floats) -> list[Vowel]:
        self._remember(hop)
        return self.finder.process(np.ascontiguousarray(hop[:, self._health.usable.argmax()]))

    def conclude(self, vowels: list[Vowel], time_s: float, *, last: bool = False) -> list[Event]:
        """The events of this hop. Call it once the direction stage has heard the hop too."""
        events: list[Event] = []
        for vowel in vowels:
            events += self._announce(time_s) + self._take(vowel, time_s)
            self._announced = False
        if self.finder.holding and not last:
            return events + self._announce(time_s)
        if self._announced:
            events.append(VowelEvent(time_s, "dropped"))
            self._announced = False
        return events

    def _remember(self, hop: Floats) -> None:
        self._history.append(hop)
        now = self._history.end_sample
        wanted = self._announced and (self._screen_all or self.prompt)
        if not wanted:
            self._long_vowels_start = None
        if not wanted or self._long_vowels_start:
            self._history.forget_before(now - IDLE_HISTORY_SAMPLES)
        elif now - self._history.start_sample >= LONGEST_CLIP_SAMPLES:
            self._long_vowels_start, self._history = self._history, HopHistory(now)
        self._unusable_until[~self._health.usable] = now
        if NOISY in self._health.faults:
            self._noisy_until = now

    def _announce(self, time_s: float) -> list[Event]:
        announced, self._announced = self._announced, True
        return [] if announced else [VowelEvent(time_s, "start")]

    def _take(self, vowel: Vowel, time_s: float) -> list[Event]:
        if not (self.prompt or self._screen_all):
            return [VowelEvent(time_s, "end")]
        if self.prompt and vowel.start_sample < self._prompt_sample:
            return [VowelEvent(time_s, "before_prompt")]
        bearing = self._direction.bearing_between(vowel.start_sample, vowel.end_sample)
        if (self._needs_bearing and not bearing) or (
            self.prompt and not self.prompt.admits(bearing)
        ):
            return [VowelEvent(time_s, "wrong_bearing")]
        screened = self._screen(vowel, bearing, time_s)
        self.prompt = None
        return [VowelEvent(time_s, "end"), screened]

    def _screen(self, vowel: Vowel, bearing: Bearing | None, time_s: float) -> ScreeningEvent:
        raw, span = self._clip(vowel)
        microphones, clipped_share = self._microphones(vowel, raw[span])
        samples = self._direction.vowel_beam(raw, bearing, microphones)
        return ScreeningEvent(
            time_s,
            self._judge(vowel, samples, span, clipped_share),
            start_s=time_s - (self._history.end_sample - vowel.start_sample) / RATE,
            azimuth_deg=bearing.azimuth_deg if bearing else None,
            prompt_id=self.prompt.id if self.prompt else None,
            samples=samples,
            vowel=span,
        )

    def _clip(self, vowel: Vowel) -> tuple[Floats, slice]:
        """The raw channels around a vowel, or around the start of a long one, and its place."""
        history, self._long_vowels_start = self._long_vowels_start or self._history, None
        first = max(vowel.start_sample - BEFORE_SAMPLES, history.start_sample)
        raw = history.between(first, vowel.end_sample + AFTER_SAMPLES)
        self._history.forget_before(self._history.end_sample - IDLE_HISTORY_SAMPLES)
        return raw, slice(
            max(vowel.start_sample - first, 0), min(vowel.end_sample - first, len(raw))
        )

    def _microphones(self, vowel: Vowel, raw: Floats) -> tuple[Flags, float]:
        """Those that worked throughout and clipped least, and the share that they clipped."""
        clipped = np.array([_clipped_share(channel) for channel in raw.T])
        clipped[self._unusable_until > vowel.start_sample] = 1
        return clipped == clipped.min(), float(clipped.min())

    def _judge(self, vowel: Vowel, samples: Floats, span: slice, clipped_share: float) -> Screening:
        first, last = vowel.start_sample - GAP_MARGIN_SAMPLES, vowel.end_sample + GAP_MARGIN_SAMPLES
        screening = self._screener.screen_vowel(
            samples,
            span,
            age_years=self.prompt.age_years if self.prompt else None,
            clipped_share=clipped_share,
            gap=any(first <= sample <= last for sample in self._gap_samples),
            faulty_microphone=self._noisy_until > vowel.start_sample,
        )
        if span.stop < len(samples):
            return screening
        return replace(
            screening, duration_s=round((vowel.end_sample - vowel.start_sample) / RATE, 2)
        )


def _clipped_share(samples: Floats) -> float:
    """A float file may go past 1 unharmed; a converter stops there."""
    magnitudes = np.abs(samples)
    return float(np.mean(magnitudes >= FULL_SCALE)) if 0 < magnitudes.max(initial=0) <= 1 else 0.0
