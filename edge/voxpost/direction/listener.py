"""Follows one set of microphones through utterances, and estimates a bearing now and then."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from voxpost.arrays import Floats
from voxpost.direction import network, speech
from voxpost.direction.frontend import FrontEnd
from voxpost.direction.geometry import Layout
from voxpost.direction.hearing import PRE_ROLL_HOPS, Hearing
from voxpost.direction.network import DirectionNetwork
from voxpost.direction.planes import Steering
from voxpost.direction.spectra import Spectra
from voxpost.direction.utterance import Sighting, Utterance
from voxpost.inference import Model
from voxpost.resources import data_path

#: An utterance starts above the first log-odds of speech, and goes on above the second.
START_LOG_ODDS, GO_ON_LOG_ODDS = 0.0, -1.5
#: It is believed once its hops' log-odds, each counted up to a limit, add up to this.
BELIEF_LOG_ODDS, MOST_LOG_ODDS_A_HOP = 4.0, 4.0
#: Talk dips by this factor every few seconds. What has not in 12 s is a machine after all.
DIP_RATIO, MACHINE_HOPS = 4.0, 125


class Models:
    """The stage's two networks. Streams on one thread can share them."""

    def __init__(self, direction_path: Path | None = None) -> None:
        path = direction_path or data_path("models", "direction.tflite")
        self.direction = DirectionNetwork(Model(path, network.KIND))
        self.speech = Model(data_path("models", "speech_detector.tflite"), speech.KIND)


class Listener:
    """With fewer than two microphones side by side it still detects speech, but sights nothing."""

    def __init__(self, positions_m: Floats, models: Models) -> None:
        self.hearing = Hearing(len(positions_m))
        self._detector = speech.SpeechDetector(models.speech)
        self._network = models.direction
        self.front_end: FrontEnd | None = None
        if np.ptp(positions_m[:, :2], axis=0).any():
            steering = _steering(np.asarray(positions_m, np.float64).tobytes())
            self.front_end = FrontEnd(steering, self.hearing.background, models.direction.weigher)
        self._evidence = self._loudest = 0.0
        self._steady_hops = 0
        self._utterance: Utterance | None = None
        self._under_way = False

    @property
    def speech(self) -> bool:
        return self._evidence >= BELIEF_LOG_ODDS

    def process(self, hop: Floats, hold: bool) -> Sighting | None:
        spectra = self.hearing.analyse(hop)
        log_odds = self._detector.log_odds(spectra, self.hearing.background)
        voiced = log_odds > (GO_ON_LOG_ODDS if self._under_way else START_LOG_ODDS)
        self._count_steady_hops(spectra, voiced)
        if voiced and (hold or self._steady_hops <= MACHINE_HOPS):
            return self._hear_speech(spectra, log_odds)
        self.hearing.no_speech(spectra, learn=not hold)
        return self.end_utterance() if self.hearing.pause_hops > PRE_ROLL_HOPS else None

    def end_utterance(self) -> Sighting | None:
        last = self._utterance.end() if self._utterance and self.speech else None
        self._utterance, self._under_way, self._evidence = None, False, 0.0
        return last

    def _hear_speech(self, spectra: Spectra, log_odds: float) -> Sighting | None:
        if not self._under_way and self.front_end:
            self._utterance = Utterance(self.front_end, self._network)
        self._under_way = True
        if not self.speech:
            self._evidence += min(log_odds, MOST_LOG_ODDS_A_HOP)
        hops = self.hearing.speech(spectra)
        if not self._utterance:
            return None
        self._utterance.add(hops)
        return self._utterance.sight_if_due() if self.speech else None

    def _count_steady_hops(self, spectra: Spectra, voiced: bool) -> None:
        """Without this, a machine mistaken for a voice would never be learned as background."""
        if self.hearing.learning and not voiced:
            self._loudest = self._steady_hops = 0
            return
        power = float(np.add.reduce(spectra.band_power))
        if power * DIP_RATIO < self._loudest:
            self._loudest = self._steady_hops = 0
        self._loudest = max(self._loudest, power)
        self._steady_hops += 1


@lru_cache(maxsize=2)
def _steering(positions: bytes) -> Steering:
    return Steering(Layout(np.frombuffer(positions).reshape(-1, 3)))
