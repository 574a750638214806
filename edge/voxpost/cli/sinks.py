"""Where `run` can send events besides the screen: the beam's file, and the store."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from voxpost.audio.writing import audio_writer
from voxpost.pipeline import Pipeline
from voxpost.pipeline.events import BeamAudio, Event, ScreeningEvent
from voxpost.settings.setup import Setup

Sink = Callable[[Event], None]


@contextmanager
def beam_sink(
    path: Path, pipeline: Pipeline, *, overwrite: bool, inputs: list[Path]
) -> Iterator[Sink]:
    """Writes the beam aligned with the input, and of its length."""
    pipeline.want_beam = True
    with audio_writer(path, subtype="PCM_24", overwrite=overwrite, inputs=inputs) as file:

        def write(event: Event) -> None:
            if isinstance(event, BeamAudio):
                file.write(np.clip(event.samples, -1, 1))

        yield write


@contextmanager
def store_sink(setup: Setup, pipeline: Pipeline) -> Iterator[Sink]:
    from voxpost.store.recorder import Recorder
    from voxpost.store.writer import Store

    with closing(Store()) as store:
        recorder = Recorder(store)
        recorder.set_provenance(setup, pipeline)

        def keep(event: Event) -> None:
            if isinstance(event, ScreeningEvent):
                recorder.add_unattended(event)

        yield keep
