"""Finds the talkers of a whole recording, in memory that does not grow with its length."""

from collections.abc import Iterable, Iterator

from voxpost.audio.geometry import MicrophoneArray
from voxpost.audio.health import ChannelHealth
from voxpost.audio.hops import whole_hops
from voxpost.base.arrays import Flags, Floats
from voxpost.base.errors import VoxpostError
from voxpost.direction.estimator import DirectionModels
from voxpost.direction.stage import Bearing, DirectionOptions, DirectionStage


class Locator:
    """Loads the models once, for any number of recordings from one array."""

    def __init__(
        self,
        array: MicrophoneArray,
        options: DirectionOptions | None = None,
        models: DirectionModels | None = None,
    ) -> None:
        self._array, self._options = array, options or DirectionOptions()
        self._models = models or DirectionModels(self._options.model)

    def __call__(self, blocks: Iterable[Floats]) -> Bearing | None:
        """`blocks` are (samples, microphones) at 16 kHz. None means that nobody spoke."""
        return self.with_everyone(blocks)[0]

    def with_everyone(self, blocks: Iterable[Floats]) -> tuple[Bearing | None, list[Bearing]]:
        """Whoever talked most, and everyone who talked, in the order in which they began."""
        stage = DirectionStage(self._array, self._options, self._models)
        for _ in follow_recording(stage, self._array, blocks):
            pass
        return next(iter(stage.main_talkers()), None), stage.all_talkers()


def follow_recording(
    stage: DirectionStage, array: MicrophoneArray, blocks: Iterable[Floats]
) -> Iterator[tuple[Floats, Flags]]:
    """Each hop and its usable microphones, once the stage has processed it."""
    health, most_usable_in_speech = ChannelHealth(array), 0
    for hop in whole_hops(blocks, len(array)):
        health.process(hop)
        stage.process(hop, health.usable)
        if stage.speech:
            most_usable_in_speech = max(most_usable_in_speech, int(health.usable.sum()))
        yield hop, health.usable
    stage.flush()
    if most_usable_in_speech == 1:
        raise VoxpostError("someone spoke, but only one microphone works; a bearing needs two")
