"""Updates the background from hops without speech. A delay keeps speech onsets out of it."""

from collections import deque

from voxpost.direction.background import Background
from voxpost.direction.spectra import HopStft, Spectra

PRE_ROLL_HOPS = 3
#: The echo of speech lasts about this long, and is no part of the background.
ECHO_HOPS = 3


class NoiseTracker:
    def __init__(self, microphones: int) -> None:
        self.stft = HopStft(microphones)
        self.background = Background(microphones)
        self._waiting: deque[Spectra] = deque()
        #: Hops since the last one of speech.
        self.pause_hops = PRE_ROLL_HOPS + ECHO_HOPS

    @property
    def learning(self) -> bool:
        return self.pause_hops > PRE_ROLL_HOPS + ECHO_HOPS

    def add_speech(self, spectra: Spectra) -> list[Spectra]:
        """Returns this hop of speech, preceded by its pre-roll."""
        hops = [*self._waiting, spectra]
        self._waiting.clear()
        self.pause_hops = 0
        return hops

    def add_noise(self, spectra: Spectra, *, learn: bool = True) -> None:
        self._waiting.append(spectra)
        self.pause_hops += 1
        if len(self._waiting) > PRE_ROLL_HOPS:
            oldest = self._waiting.popleft()
            if learn and self.learning:
                self.background.learn(oldest)
