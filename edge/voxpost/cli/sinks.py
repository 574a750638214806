"""Where `run` can send events besides the screen: audio, ODAS's JSON, and the store."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxpost.audio.raw import Coding
from voxpost.base.timing import RATE
from voxpost.cli import odas
from voxpost.cli.audio_out import WriteAudio, audio_outlet
from voxpost.cli.outlets import Pace, Write, open_outlet
from voxpost.cli.slots import SlotMixer
from voxpost.cli.targets import Target
from voxpost.direction.tracker import SLOTS
from voxpost.pipeline import Pipeline
from voxpost.pipeline.events import BeamAudio, Event, ScreeningEvent, TracksSnapshot
from voxpost.pipeline.muting import BeamMuter
from voxpost.settings.setup import Setup

#: How late a reader of live input may be. A speech recogniser takes its audio in long pieces.
AUDIO_BACKLOG_S, JSON_BACKLOG_S = 30.0, 5.0

#: It is given the events of each block.
Sink = Callable[[list[Event]], object]


@dataclass(frozen=True)
class Streams:
    """Opens the sinks of one run. Each asks the pipeline for the events that it needs."""

    pipeline: Pipeline
    pace: Pace
    raw_output: Coding | None
    overwrite: bool
    inputs: list[Path]

    @contextmanager
    def beam(self, target: Target) -> Iterator[Sink]:
        """Aligned with the input, and of its length."""
        self.pipeline.want_beam, muter = True, BeamMuter()
        with self._audio(target, 1) as write:

            def write_hops(hops: list[BeamAudio]) -> None:
                if hops:
                    write(np.concatenate([hop.samples for hop in hops]))

            yield lambda events: write_hops(
                [hop for e in events if isinstance(e, BeamAudio) for hop in muter.process(e)]
            )
            write_hops(muter.flush())

    @contextmanager
    def separated(self, target: Target) -> Iterator[Sink]:
        self.pipeline.want_streams = self.pipeline.want_tracks = True
        mixer = SlotMixer()
        with self._audio(target, SLOTS) as write:
            yield lambda events: write(mixer.process(events))
            write(mixer.flush(self.pace.stream_s))

    def odas_tracks(self, target: Target) -> AbstractContextManager[Sink]:
        return self._odas(target, odas.tracked_sources)

    def odas_potentials(self, target: Target) -> AbstractContextManager[Sink]:
        return self._odas(target, odas.potential_sources)

    @contextmanager
    def _odas(self, target: Target, sources: odas.Sources) -> Iterator[Sink]:
        self.pipeline.want_tracks = True
        with self._outlet(target, b"", JSON_BACKLOG_S) as write:

            def send(events: list[Event]) -> None:
                for event in events:
                    if isinstance(event, TracksSnapshot):
                        write(odas.frames(event, sources, self.pace.stream_s))

            yield send

    @contextmanager
    def _audio(self, target: Target, channels: int) -> Iterator[WriteAudio]:
        with audio_outlet(
            target, RATE, channels, file_subtype="PCM_24", raw=self.raw_output,
            overwrite=self.overwrite, inputs=self.inputs,
            outlet=lambda header: self._outlet(target, header, AUDIO_BACKLOG_S),
        ) as write:  # fmt: skip
            yield lambda samples: write(np.clip(samples, -1, 1))

    def _outlet(
        self, target: Target, header: bytes, backlog_s: float
    ) -> AbstractContextManager[Write]:
        return open_outlet(
            target, header, self.pace, backlog_s, overwrite=self.overwrite, inputs=self.inputs
        )


@contextmanager
def store_sink(setup: Setup, pipeline: Pipeline) -> Iterator[Sink]:
    from voxpost.store.recorder import Recorder
    from voxpost.store.writer import Store

    with closing(Store()) as store:
        recorder = Recorder(store)
        recorder.set_provenance(setup, pipeline)

        def keep(events: list[Event]) -> None:
            for event in events:
                if isinstance(event, ScreeningEvent):
                    recorder.add_unattended(event)

        yield keep
