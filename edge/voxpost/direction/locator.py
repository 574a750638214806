"""Finds the main talker of a whole recording, in memory that does not grow with its length."""

from collections.abc import Iterable, Iterator
from itertools import chain, cycle, islice

from voxpost.arrays import Floats
from voxpost.audio.geometry import MicrophoneArray
from voxpost.audio.health import ChannelHealth
from voxpost.audio.hops import whole_hops
from voxpost.direction.listener import Models
from voxpost.direction.stage import Bearing, DirectionOptions, DirectionStage
from voxpost.errors import VoxpostError

#: Speech that is believed within this many hops began before any background could be learned.
ABRUPT_HOPS = 9
#: Then the quietest of this many hops, one in five of them, stand in for a lead-in.
OPENING_HOPS, PAUSE_ONE_IN = 40, 5


class Locator:
    """Loads the models once, for any number of recordings from one array."""

    def __init__(
        self,
        array: MicrophoneArray,
        options: DirectionOptions | None = None,
        models: Models | None = None,
    ) -> None:
        self._array, self._options = array, options or DirectionOptions()
        self._models = models or Models(self._options.model)

    def __call__(self, blocks: Iterable[Floats]) -> Bearing | None:
        """`blocks` are (samples, microphones) at 16 kHz. None means that nobody spoke."""
        hops = whole_hops(blocks, len(self._array))
        opening = list(islice(hops, OPENING_HOPS))
        plain = self._start()
        plain.hear(opening[:ABRUPT_HOPS])
        if not plain.heard_speech:
            return plain.finish(chain(opening[ABRUPT_HOPS:], hops))
        led_in = self._start().finish(chain(_lead_in(opening), opening, hops))
        # A voice that never pauses may have been taken for the background.
        return led_in or plain.finish(opening[ABRUPT_HOPS:])

    def _start(self) -> "_Pass":
        stage = DirectionStage(self._array, self._options, self._models)
        return _Pass(stage, ChannelHealth(self._array))


class _Pass:
    """One pass over a recording."""

    def __init__(self, stage: DirectionStage, health: ChannelHealth) -> None:
        self._stage, self._health = stage, health
        self.heard_speech = False
        #: The most microphones that worked while someone spoke.
        self._most_usable = 0

    def hear(self, hops: Iterable[Floats]) -> None:
        for hop in hops:
            self._health.process(hop)
            self._stage.process(hop, self._health.usable)
            if self._stage.speech:
                self.heard_speech = True
                self._most_usable = max(self._most_usable, int(self._health.usable.sum()))

    def finish(self, hops: Iterable[Floats]) -> Bearing | None:
        self.hear(hops)
        self._stage.flush()
        if self._most_usable == 1:
            raise VoxpostError("someone spoke, but only one microphone works; a bearing needs two")
        return self._stage.main_talker()


def _lead_in(opening: list[Floats]) -> Iterator[Floats]:
    """The pauses between words, where the room can be heard. The last hop may be padding."""
    by_level = sorted(range(len(opening) - 1), key=lambda at: opening[at].var(axis=0).sum())
    pauses = sorted(by_level[: len(opening) // PAUSE_ONE_IN])
    return islice(cycle(opening[at] for at in pauses), ABRUPT_HOPS)
