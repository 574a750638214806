"""The one pipeline behind live capture, file replay and the self-test.

It takes blocks of samples and gives events. It does no I/O and works in fixed hops of its own,
so a stream gives the same events however it is cut up.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from voxpost.audio.files import checked_peak
from voxpost.audio.geometry import MicrophoneArray
from voxpost.audio.health import DEAD, NOISY, SILENT, ChannelHealth
from voxpost.audio.hops import HopCutter
from voxpost.base.arrays import Floats, decibels
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.direction.beam import BEAM_DELAY_SAMPLES
from voxpost.direction.calibration import Calibration
from voxpost.direction.separation.live import STREAM_DELAY_SAMPLES
from voxpost.direction.stage import DirectionOptions, DirectionStage
from voxpost.pipeline.commands import Cancel, Prompt
from voxpost.pipeline.events import (
    BeamAudio,
    ChannelEvent,
    DirectionEvent,
    Event,
    GapEvent,
    ScreeningEvent,
    TakeEvent,
    TrackEvent,
    TracksSnapshot,
)
from voxpost.pipeline.idling import IdleGate
from voxpost.pipeline.streams import TrackStreams
from voxpost.pipeline.takes import TakeCapture
from voxpost.voice import tasks
from voxpost.voice.protocol import PROTOCOL, SPEECH
from voxpost.voice.screener import Screener

__all__ = ["Cancel", "Pipeline", "PipelineOptions", "Prompt"]

STAGES = ("health", "vowel", "direction", "screening", "beam")


@dataclass(frozen=True)
class PipelineOptions:
    """Without `screen_all`, only a prompted vowel is screened: a bystander's gets no verdict.

    Without `screening`, none is: no voice model is loaded, and no take is looked for.
    """

    screen_all: bool = False
    voice_model: Path | None = None
    direction: DirectionOptions = field(default_factory=DirectionOptions)
    screening: bool = True


class Pipeline:
    """Set `want_beam`, `want_streams` or `want_tracks`, at any time, to get the beam's audio, each
    talker's separated audio, or each hop's tracks among the events.

    `meter`, a counter such as `time.thread_time`, gives each stage's load and affects no event.
    """

    def __init__(
        self,
        array: MicrophoneArray,
        options: PipelineOptions | None = None,
        meter: Callable[[], float] = float,
    ) -> None:
        options = options or PipelineOptions()
        self.array = array
        self.want_beam = self.want_streams = self.want_tracks = False
        self.screen_all, self._voice_model = options.screen_all, options.voice_model
        self._cutter, self._idle_gate = HopCutter(len(array)), IdleGate()
        self._health = ChannelHealth(array)
        self._direction = DirectionStage(array, options.direction)
        self._takes = (
            TakeCapture(self._health, self._direction, self.screener) if options.screening else None
        )
        self._streams: TrackStreams | None = None
        self._meter, self._mark = meter, 0.0
        self._spent = dict.fromkeys(STAGES, 0.0)
        self._fed_samples = self._processed_samples = self._lost_samples = 0
        self._faults: dict[int | None, str | None] = dict.fromkeys([*range(len(array)), None])

    @cached_property
    def screener(self) -> Screener:
        return Screener(self._voice_model)

    @property
    def time_s(self) -> float:
        """The end of the last whole hop."""
        return (self._processed_samples + self._lost_samples) / RATE

    @property
    def model_ids(self) -> dict[str, str]:
        voice = {"voice": self.screener.model_id} if self._takes else {}
        return {"direction": self._direction.model_id, **voice}

    @property
    def awaits_pause(self) -> bool:
        """No pause has followed the last command yet, so its subject may still be heard."""
        return bool(self._takes and self._takes.awaits_pause)

    def feed(self, block: Floats) -> list[Event]:
        """Take any number of (samples, microphones) at 16 kHz, with full scale at 1."""
        return [self.score(event) for event in self.feed_unscored(block)]

    def feed_unscored(self, block: Floats) -> list[Event]:
        """Like `feed`, but each take is left for `score`."""
        if block.ndim != 2 or block.shape[1] != len(self.array):
            wanted = f"(samples, {len(self.array)})"
            raise VoxpostError(f"a block has the shape {block.shape}; this array needs {wanted}")
        checked_peak(block, "a block")
        self._fed_samples += len(block)
        return [event for hop in self._cutter.cut(block) for event in self._step(hop)]

    def score(self, event: Event) -> Event:
        """A take's screening, or any other event as it is. One other thread may call this."""
        if not isinstance(event, TakeEvent):
            return event
        before = self._meter()
        screening = tasks.score(event.take, self.screener)
        self._spent["screening"] += self._meter() - before
        return ScreeningEvent(**vars(event), screening=screening)

    def gap(self, lost_samples: int) -> list[Event]:
        """Mark the place after the last sample fed. A take that touches it is rejected."""
        events = self._push_out(self._separated, STREAM_DELAY_SAMPLES)
        event = GapEvent((self._fed_samples + self._lost_samples) / RATE, lost_samples / RATE)
        if self._takes:
            self._takes.gap(self._fed_samples)
        self._direction.reset()
        self._health.reopened()
        self._lost_samples += lost_samples
        return [*events, event, *self._track_changes()]

    def command(self, command: Prompt | Cancel, sample: int | None = None) -> None:
        """Apply a session's command once `sample` samples were fed; by default, at once."""
        if not self._takes:
            raise VoxpostError("screening is off, so there is nothing to prompt or cancel")
        if isinstance(command, Prompt) and command.task not in PROTOCOL:
            raise VoxpostError(f"there is no task {command.task!r} in the protocol")
        if isinstance(command, Prompt) and command.task == SPEECH:
            self.screener.classifier.require_speech()
        self._takes.command(command, self._fed_samples if sample is None else sample)

    def calibrate(self, calibration: Calibration) -> None:
        self._direction.calibrate(calibration)

    def flush(self) -> list[Event]:
        """End the stream, and report what was still undecided."""
        events = [event for hop in self._cutter.flush() for event in self._step(hop)]
        events += [DirectionEvent(self.time_s, bearing) for bearing in self._direction.flush()]
        events += self._track_changes()
        if self._takes:
            spans = self._takes.segmenter.flush()
            events += self._takes.events(spans, self.time_s, self._fed_samples)
        events += self._push_out(self._beam, BEAM_DELAY_SAMPLES)
        events += self._push_out(self._separated, STREAM_DELAY_SAMPLES)
        return [self.score(event) for event in events]

    def replay(self, blocks: Iterable[Floats]) -> Iterator[Event]:
        """All the events of a whole stream."""
        for block in blocks:
            yield from self.feed(block)
        yield from self.flush()

    def snapshot(self) -> dict[str, Any]:
        """The present state as JSON values, with no verdict in it."""
        processed_s = max(self._processed_samples, 1) / RATE
        # A microphone is left out at once, but only a lasting fault is reported.
        has_lasting_fault = any(fault in (DEAD, NOISY) for fault in self._health.faults)
        return {
            "time_s": round(self.time_s, 3),
            "levels_dbfs": decibels(self._health.powers).round(1).tolist(),
            "peaks_dbfs": decibels(np.square(self._health.peaks)).round(1).tolist(),
            "faults": [SILENT if self._health.silent else f for f in self._health.faults],
            "speech": bool(self._direction.speech),
            "has_bearings": self._direction.has_bearings or not has_lasting_fault,
            "talkers": [asdict(talker) for talker in self._direction.talkers],
            "vowel_s": round(self._takes.held_s, 2) if self._takes else 0.0,
            "prompted": bool(self._takes and self._takes.prompt),
            "load": {stage: round(spent / processed_s, 6) for stage, spent in self._spent.items()},
        }

    def _step(self, hop: Floats) -> list[Event]:
        self._mark = self._meter()
        self._processed_samples += HOP_SAMPLES
        is_idle = self._idle_gate.skips(hop, self._direction.quiet_hops)
        events = [] if is_idle else self._check_health(hop)
        self._charge("health")
        takes = self._takes
        spans = takes.process(hop, screen_all=self.screen_all) if takes else []
        self._charge("vowel")
        holding = bool(takes and takes.segmenter.holding)
        if is_idle and not holding:
            self._direction.skip(hop)
        else:
            bearings = self._direction.process(hop, self._health.usable, holding)
            events += [DirectionEvent(self.time_s, bearing) for bearing in bearings]
        events += self._track_changes()
        if self.want_tracks:
            stage = self._direction
            events.append(TracksSnapshot(self.time_s, stage.track_states, stage.potential_sources))
        self._charge("direction")
        events += takes.events(spans, self.time_s, self._fed_samples) if takes else []
        self._charge("vowel")
        return events + self._beam(hop) + self._separated(hop)

    def _track_changes(self) -> list[Event]:
        return [TrackEvent(self.time_s, *change) for change in self._direction.state_changes()]

    def _check_health(self, hop: Floats) -> list[Event]:
        self._health.process(hop)
        before = self._faults
        self._faults = dict(enumerate(self._health.faults))
        self._faults[None] = SILENT if self._health.silent else None
        changed = [key for key, fault in self._faults.items() if fault != before[key]]
        return [ChannelEvent(self.time_s, key, self._faults[key]) for key in changed]

    def _beam(self, hop: Floats, extra_samples: int = 0) -> list[Event]:
        if not self.want_beam:
            return []
        stage, (inside, start) = self._direction, self._lagging(BEAM_DELAY_SAMPLES - extra_samples)
        flags = bool(stage.speech), stage.beam_is_excluded, stage.may_be_excluded
        event = BeamAudio(start / RATE, stage.beam(hop)[inside], *flags)
        self._charge("beam")
        return [event]

    def _separated(self, hop: Floats, extra_samples: int = 0) -> list[Event]:
        if not self.want_streams:
            self._streams = None
            return []
        self._streams = self._streams or TrackStreams(self._direction)
        events = self._streams.events(hop, *self._lagging(STREAM_DELAY_SAMPLES - extra_samples))
        self._charge("separation")
        return events

    def _lagging(self, delay_samples: int) -> tuple[slice, int]:
        """For a hop this far behind the last: the part within the input, and where that starts."""
        first = self._processed_samples - HOP_SAMPLES - delay_samples
        inside = slice(max(-first, 0), max(self._fed_samples - first, 0))
        return inside, max(first, 0) + self._lost_samples

    def _push_out(self, audio: Callable[[Floats, int], list[Event]], delay: int) -> list[Event]:
        """The audio that is held back as pre-roll."""
        self._mark = self._meter()
        silence = np.zeros((HOP_SAMPLES, len(self.array)), np.float32)
        extras = range(HOP_SAMPLES, HOP_SAMPLES + delay, HOP_SAMPLES)
        return [event for extra_samples in extras for event in audio(silence, extra_samples)]

    def _charge(self, stage: str) -> None:
        now = self._meter()
        self._spent[stage] = self._spent.get(stage, 0.0) + now - self._mark
        self._mark = now
