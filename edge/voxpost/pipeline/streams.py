"""Each track's separated audio, as events."""

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.direction.separation.live import LiveSeparator, Talker
from voxpost.direction.stage import DirectionStage
from voxpost.pipeline.events import Event, StreamAudio


class TrackStreams:
    """It must be given every hop, so make a new one after any that it has missed."""

    def __init__(self, stage: DirectionStage) -> None:
        self._stage, self._channels = stage, stage.acoustics.channels
        self._separator = LiveSeparator(stage.acoustics.positions_m)

    def events(self, hop: Floats, inside: slice, start_sample: int) -> list[Event]:
        """`inside` is the part of the streams' next hop that is wanted, from `start_sample` on."""
        stage, acoustics = self._stage, self._stage.acoustics
        if acoustics.channels is not self._channels:
            self._separator, self._channels = (
                LiveSeparator(acoustics.positions_m),
                acoustics.channels,
            )
        tracks = [track for track in stage.tracks if track.slot is not None]
        talkers = {t.number: Talker(t.estimate.aim, stage.time_s - t.heard_s) for t in tracks}
        audio = self._separator.process(hop, acoustics, talkers)
        if stage.beam_is_excluded or stage.may_be_excluded:  # separation only turns a voice down
            audio = {track: np.zeros_like(samples) for track, samples in audio.items()}
        time_s = start_sample / RATE
        return [
            StreamAudio(
                time_s, state.track, state.slot, state.azimuth_deg, start_sample, samples[inside]
            )
            for state, samples in zip(stage.track_states, audio.values(), strict=True)
        ]
