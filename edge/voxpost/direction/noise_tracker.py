"""Sorts hops into speech and background, late enough that no onset is learned as noise."""

from collections import deque

from voxpost.direction.background import Background
from voxpost.direction.spectra import Analyser, Spectra

PRE_ROLL_HOPS = 3
#: The echo of speech lasts about this long, and is no part of the background.
ECHO_HOPS = 3


class Hearing:
    def __init__(self, microphones: int) -> None:
        self.analyse = Analyser(microphones)
        self.background = Background(microphones)
        self._waiting: deque[Spectra] = deque()
        #: Hops since the last one of speech.
        self.pause_hops = PRE_ROLL_HOPS + ECHO_HOPS

    @property
    def learning(self) -> bool:
        return self.pause_hops > PRE_ROLL_HOPS + ECHO_HOPS

    def speech(self, spectra: Spectra) -> list[Spectra]:
        """This hop is speech. Returns it, after the hops that led up to it."""
        hops = [*self._waiting, spectra]
        self._waiting.clear()
        self.pause_hops = 0
        return hops

    def no_speech(self, spectra: Spectra, *, learn: bool = True) -> None:
        self._waiting.append(spectra)
        self.pause_hops += 1
        if len(self._waiting) > PRE_ROLL_HOPS:
            oldest = self._waiting.popleft()
            if learn and self.learning:
                self.background.learn(oldest)
