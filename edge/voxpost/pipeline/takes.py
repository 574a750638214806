"""Capturing takes from the array: which ones count, and the fixed beam that they come through."""

from collections import deque

import numpy as np

from voxpost.audio.clipping import clipped_share
from voxpost.audio.health import NOISY, ChannelHealth
from voxpost.base.arrays import Flags, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.direction.second_source import second_ratio
from voxpost.direction.stage import Bearing, DirectionStage
from voxpost.pipeline.commands import Cancel, Prompt
from voxpost.pipeline.events import Event, Phase, PhaseEvent, TakeEvent
from voxpost.voice.protocol import VOWEL
from voxpost.voice.screener import Screener
from voxpost.voice.takes import Span, Take, TakeBuffer
from voxpost.voice.tasks import load_task

GAP_MARGIN_SAMPLES = RATE // 5  # a gap may itself be what ended or began the take
MAX_GAPS_KEPT = 1000
#: A hoarse voice breaks off and comes back, so only this long a pause shows that it has finished.
PAUSE_SAMPLES = 2 * RATE
#: Longer than any take. Without a limit, a machine that passes for a voice would allow no pause.
LONGEST_WAIT_SAMPLES = 35 * RATE
WINDOW_LAG_SAMPLES = 3 * HOP_SAMPLES  # a talker may go on for this long after their last bearing
NEGLIGIBLE_CLIPPED_SHARE = 0.001  # an unclipped peak can be flat for a sample or two


class TakeCapture:
    """Runs the vowel's segmenter on one microphone, and another task's while it is prompted."""

    def __init__(
        self, health: ChannelHealth, direction: DirectionStage, screener: Screener
    ) -> None:
        self.prompt: Prompt | None = None
        self._health, self._direction = health, direction
        self._screener, self._task = screener, load_task(VOWEL)
        self.segmenter = self._vowels = self._task.segmenter(screener, 0)
        self._buffer = TakeBuffer()
        self._commands: deque[tuple[int, Prompt | Cancel]] = deque()
        self._now = self._command_sample = self._pause_end_sample = 0
        #: An unprompted take that began earlier is not screened: it was withdrawn, or not kept.
        self._screen_all_from = 0
        self._gap_samples: deque[int] = deque(maxlen=MAX_GAPS_KEPT)
        self._noisy_until = -1
        self._unusable_until = np.full(len(health.usable), -1)
        #: The task whose `start` was the last phase event.
        self._started: str | None = None

    @property
    def task(self) -> str:
        return self.prompt.task if self.prompt else VOWEL

    @property
    def held_s(self) -> float:
        start = self.segmenter.start_sample
        return (self._now - start) / RATE if start is not None and self.segmenter.holding else 0.0

    @property
    def awaits_pause(self) -> bool:
        return bool(self._commands) or self._now < self._pause_end_sample

    def command(self, command: Prompt | Cancel, sample: int) -> None:
        self._commands.append((sample, command))
        self._apply_commands()

    def gap(self, sample: int) -> None:
        self._gap_samples.append(sample)

    def process(self, hop: Floats, *, screen_all: bool) -> list[Span]:
        """The takes that have just ended."""
        start = self.segmenter.start_sample if self.prompt or screen_all else None
        self._buffer.trim(self._now, start, self._task.head_samples)
        self._buffer.append(hop)
        self._apply_commands()
        self._postpone_pause()
        self._now += HOP_SAMPLES
        if not screen_all:
            self._screen_all_from = self._now
        self._unusable_until[~self._health.usable] = self._now
        if NOISY in self._health.faults:
            self._noisy_until = self._now
        mono = np.ascontiguousarray(hop[:, self._health.usable.argmax()])
        if self.segmenter is not self._vowels:
            self._vowels.process(mono)
        return self.segmenter.process(mono)

    def events(self, spans: list[Span], time_s: float, stream_end: int) -> list[Event]:
        """Those of this hop. Call it once the direction stage has processed the hop too."""
        events: list[Event] = []
        for span in spans:
            events += self._start(time_s)
            bearing = next(iter(self._direction.talkers_between(*span)), None)
            wanted = self.prompt or span.start_sample >= self._screen_all_from
            refusal = self._refusal(span, bearing) if wanted else "end"
            events += self._stop(time_s, refusal or "end")
            if not refusal:
                events.append(self._capture(span, bearing, time_s, stream_end))
                self._set_prompt(None)
        return events + (self._start if self.segmenter.holding else self._stop)(time_s)

    def _apply_commands(self) -> None:
        """Those that fall before the end of the next hop."""
        while self._commands and self._commands[0][0] < self._now + HOP_SAMPLES:
            self._command_sample, command = self._commands.popleft()
            self._set_prompt(command if isinstance(command, Prompt) else None)
            self._pause_end_sample = self._command_sample + PAUSE_SAMPLES
            self._screen_all_from = max(self._screen_all_from, self._command_sample)

    def _set_prompt(self, prompt: Prompt | None) -> None:
        self.prompt, self.segmenter = prompt, self._vowels
        self._task = load_task(self.task)
        if self._task.segmenter is not load_task(VOWEL).segmenter:
            self.segmenter = self._task.segmenter(self._screener, self._now)
        if self._task.cuts_other_talkers:  # a reading counts from here, even if it has begun
            self._command_sample = min(self._command_sample, self._now)

    def _postpone_pause(self) -> None:
        if self._now >= self._pause_end_sample:
            return
        in_take = any(finder.start_sample is not None for finder in (self.segmenter, self._vowels))
        if in_take or self._direction.in_utterance:
            latest = self._command_sample + LONGEST_WAIT_SAMPLES
            self._pause_end_sample = min(self._now + PAUSE_SAMPLES, latest)

    def _start(self, time_s: float) -> list[Event]:
        if self._started == self.task:
            return []
        events, self._started = self._stop(time_s), self.task
        return [*events, PhaseEvent(time_s, self.task, "start")]

    def _stop(self, time_s: float, phase: Phase = "dropped") -> list[Event]:
        task, self._started = self._started, None
        return [PhaseEvent(time_s, task, phase)] if task else []

    def _refusal(self, span: Span, bearing: Bearing | None) -> Phase | None:
        if span.start_sample < self._command_sample:
            return "before_prompt"
        prompt = self.prompt or Prompt()
        if bearing is None:  # as for a talker in an excluded sector
            admitted = prompt.bearing_deg is None and not self._direction.excludes_sectors
        else:
            admitted = prompt.admits(bearing.azimuth_deg)
        if admitted:
            return None
        return "wrong_bearing" if self._direction.has_bearings else "no_bearing"

    def _capture(
        self, span: Span, bearing: Bearing | None, time_s: float, stream_end: int
    ) -> TakeEvent:
        take = self._take(span, bearing, stream_end)
        start_s = time_s - (self._now - span.start_sample) / RATE
        azimuth_deg = bearing.azimuth_deg if bearing else None
        return TakeEvent(
            time_s, take, start_s, azimuth_deg, self.prompt.id if self.prompt else None
        )

    def _take(self, span: Span, bearing: Bearing | None, stream_end: int) -> Take:
        """Through the microphones that worked throughout and clipped least."""
        raw = self._buffer.cut(span, self._task.head_samples, stream_end)
        self._buffer.trim(self._now, None, 0)  # so that a long take is not held twice
        clipped = np.array([clipped_share(row.copy()) for row in raw.samples[raw.span].T])
        clipped[self._unusable_until > span.start_sample] = 1
        microphones = clipped <= max(clipped.min(), NEGLIGIBLE_CLIPPED_SHARE)
        first, last = span.start_sample - GAP_MARGIN_SAMPLES, span.end_sample + GAP_MARGIN_SAMPLES
        ratio = None
        if self.task == VOWEL:
            ratio = second_ratio(raw.samples[raw.span], self._direction.positions_m, microphones)
        take = Take(
            self.task,
            self._direction.fixed_beam(raw.samples, bearing, microphones),
            raw.span,
            raw.skipped_samples,
            float(clipped.min()),
            gap=any(first <= sample <= last for sample in self._gap_samples),
            faulty_microphone=self._noisy_until > span.start_sample,
            age_years=self.prompt.age_years if self.prompt else None,
            second_ratio=ratio,
        )
        if not (bearing and self._task.cuts_other_talkers):
            return take
        return take.keeping(self._own_samples(take, span, bearing))

    def _own_samples(self, take: Take, span: Span, bearing: Bearing) -> Flags:
        """The room around the take and what came from its talker, less what surely did not.

        A sound with no bearing is left out too, as a whisper from elsewhere may have none.
        """
        own, offset = np.ones(len(take.samples), bool), take.span.start - span.start_sample
        own[take.span] = False
        is_near = Prompt(bearing_deg=bearing.azimuth_deg).admits
        near = [window for window in self._direction.windows if is_near(window.azimuth_deg)]
        others = [w for w in self._direction.windows if w.is_sure and not is_near(w.azimuth_deg)]
        for windows, is_own in ((near, True), (others, False)):
            for start, end, *_ in windows:
                own[max(start + offset, 0) : max(end + offset + WINDOW_LAG_SAMPLES, 0)] = is_own
        return own
