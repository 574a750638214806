"""The audio path: from capture through the pipeline, to the archive and to subscribers."""

import base64
import queue
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from voxpost.audio.capture import Block, Capture, Gap, Item
from voxpost.base.arrays import Floats
from voxpost.direction.calibration import Calibration
from voxpost.pipeline import Cancel, Prompt
from voxpost.pipeline.events import BeamAudio, Event
from voxpost.pipeline.muting import BeamMuter
from voxpost.service.archive import Archive
from voxpost.service.hub import Hub
from voxpost.settings.setup import Setup


class LiveStream:
    """One thread calls `process`. `command` and `calibrate` are for any other."""

    def __init__(self, setup: Setup, hub: Hub) -> None:
        microphone = setup.settings.microphone
        self.pipeline = setup.new_pipeline()
        self.capture = Capture(setup.board, microphone.device, microphone.clock_tolerance_percent)
        self.archive = Archive(setup.settings.archive)
        self.snapshot = self.pipeline.snapshot()
        #: The card's opening that the last block came from.
        self.opening = 0
        self._hub, self._unattended = hub, setup.settings.screening.unattended
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._muter = BeamMuter()
        self._after_gap = False

    def command(self, command: Prompt | Cancel) -> None:
        self._jobs.put(partial(self.pipeline.command, command, self.capture.sample_now))

    def calibrate(self, calibration: Calibration) -> None:
        self._jobs.put(partial(self.pipeline.calibrate, calibration))

    def process(self, item: Item, *, in_session: bool) -> list[Event]:
        """The events, with their takes not yet scored."""
        while not self._jobs.empty():
            self._jobs.get()()
        if isinstance(item, Gap):
            self._after_gap = True
            return self.pipeline.gap(item.lost_samples)
        if not isinstance(item, Block):
            return []
        self.opening = item.opening
        self._publish_audio(item)
        return self._feed(item, in_session) if item.trusted else []

    def _feed(self, block: Block, in_session: bool) -> list[Event]:
        # A subject's voice must not be kept under no name, where `forget` could not find it.
        private = in_session or self.pipeline.awaits_pause
        self.pipeline.screen_all = self._unattended and not private
        archiving = self.archive.wants_audio(self.capture.backlog_s) and not private
        self.pipeline.want_beam = archiving or self._hub.wants("beam")
        events = self.pipeline.feed_unscored(block.microphones)
        for beam in self._muted_beam(events, private):
            if archiving:
                self.archive.add(beam)
            self._publish_beam(beam, private)
        return [event for event in events if not isinstance(event, BeamAudio)]

    def _muted_beam(self, events: list[Event], private: bool) -> list[BeamAudio]:
        if not self.pipeline.want_beam:
            return self._muter.flush()
        hops = [event for event in events if isinstance(event, BeamAudio)]
        marked = [replace(hop, excluded=True) for hop in hops] if private else hops
        return [beam for hop in marked for beam in self._muter.process(hop)]

    def _publish_beam(self, beam: BeamAudio, private: bool) -> None:
        if self._hub.wants("beam") and len(beam.samples):
            muted = ("session" if private else "excluded") if beam.excluded else None
            message = {**beam.as_dict(), "muted": muted, "samples": _as_text(beam.samples)}
            self._hub.publish("beam", message)

    def _publish_audio(self, block: Block) -> None:
        if self._hub.wants("audio"):
            message = {
                "event": "audio",
                "after_gap": self._after_gap,
                "trusted": block.trusted,
                "opening": block.opening,
                "channels": block.channels.shape[1],
                "samples": _as_text(block.channels),
            }
            self._hub.publish("audio", message)
        self._after_gap = False


def _as_text(samples: Floats) -> str:
    return base64.b64encode(samples.astype("<f4").tobytes()).decode()
