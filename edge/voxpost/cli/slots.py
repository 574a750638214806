"""The separated streams as one stream of four channels, which is how ODAS gives them."""

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.direction.separation.live import STREAM_DELAY_SAMPLES
from voxpost.direction.tracker import SLOTS
from voxpost.pipeline.events import Event, GapEvent, StreamAudio, TracksSnapshot


class SlotMixer:
    """A track's audio goes in the channel of its slot, and an empty slot is silent."""

    def __init__(self) -> None:
        self._pending: Floats = np.zeros((0, SLOTS), np.float32)
        self._given_samples = self._heard_samples = self._lost_samples = 0

    def process(self, events: list[Event]) -> Floats:
        """The (samples, slots) that these events have made final."""
        for event in events:
            if isinstance(event, GapEvent):
                self._lost_samples += round(event.lost_s * RATE)
            elif isinstance(event, TracksSnapshot):
                self._heard_samples = round(event.time_s * RATE) - self._lost_samples
            elif isinstance(event, StreamAudio):
                self._place(event)
        return self._give(self._heard_samples - STREAM_DELAY_SAMPLES)

    def flush(self, input_s: float) -> Floats:
        """The rest, for an input of this length with its gaps."""
        return self._give(round(input_s * RATE) - self._lost_samples)

    def _place(self, audio: StreamAudio) -> None:
        first = audio.start_sample - self._lost_samples - self._given_samples
        self._extend(end := first + len(audio.samples))
        self._pending[first:end, audio.slot] = audio.samples

    def _give(self, until_sample: int) -> Floats:
        self._extend(count := max(until_sample - self._given_samples, 0))
        ready, self._pending = self._pending[:count], self._pending[count:]
        self._given_samples += count
        return ready

    def _extend(self, length: int) -> None:
        if (missing := length - len(self._pending)) > 0:
            self._pending = np.concatenate([self._pending, np.zeros((missing, SLOTS), np.float32)])
