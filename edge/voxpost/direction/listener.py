"""Follows one set of microphones through utterances, and estimates a bearing now and then."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxpost.arrays import Floats
from voxpost.direction import network, speech
from voxpost.direction.frontend import WINDOW_HOPS, FrontEnd
from voxpost.direction.geometry import Layout
from voxpost.direction.hearing import PRE_ROLL_HOPS, Hearing
from voxpost.direction.network import DirectionNetwork, Estimate
from voxpost.direction.planes import Steering
from voxpost.direction.spectra import Spectra
from voxpost.inference import Model
from voxpost.resources import data_path

#: An utterance starts above the first log-odds of speech, and goes on above the second.
START_LOG_ODDS, GO_ON_LOG_ODDS = 0.0, -1.5
#: It is believed once its hops' log-odds, each counted up to a limit, add up to this.
BELIEF_LOG_ODDS, MOST_LOG_ODDS_A_HOP = 4.0, 4.0
#: Once the window is full of speech, a new estimate comes this often.
HOPS_AN_ESTIMATE = 2
#: Talk dips by this factor every few seconds. What has not in 12 s is a machine after all.
DIP_RATIO, MACHINE_HOPS = 4.0, 125


class Models:
    """The stage's two networks. Streams on one thread can share them."""

    def __init__(self, direction_path: Path | None = None) -> None:
        path = direction_path or data_path("models", "direction.tflite")
        self.direction = DirectionNetwork(Model(path, network.KIND))
        self.speech = Model(data_path("models", "speech_detector.tflite"), speech.KIND)


class Sighting(NamedTuple):
    estimate: Estimate
    #: False while the window is filling, so that the next sighting will know all this one does.
    settled: bool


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
        self._speech_hops = self._unsighted_hops = self._steady_hops = 0
        self._unsettled: Estimate | None = None

    @property
    def speech(self) -> bool:
        return self._evidence >= BELIEF_LOG_ODDS

    def process(self, hop: Floats, hold: bool) -> Sighting | None:
        spectra = self.hearing.analyse(hop)
        log_odds = self._detector.log_odds(spectra, self.hearing.background)
        voiced = log_odds > (GO_ON_LOG_ODDS if self._speech_hops else START_LOG_ODDS)
        self._count_steady_hops(spectra, voiced)
        if voiced and (hold or self._steady_hops <= MACHINE_HOPS):
            return self._hear_speech(spectra, log_odds)
        self.hearing.no_speech(spectra, learn=not hold)
        if self._speech_hops and self.hearing.pause_hops > PRE_ROLL_HOPS:
            return self.end_utterance()
        return self._sight(settled=self._full) if self.hearing.pause_hops == 1 else None

    def end_utterance(self) -> Sighting | None:
        last = self._sight(settled=True) or (self._unsettled and Sighting(self._unsettled, True))
        self._evidence = 0.0
        self._speech_hops = self._unsighted_hops = 0
        self._unsettled = None
        if self.front_end:
            self.front_end.clear()
        return last

    @property
    def _full(self) -> bool:
        """The detector is a hop late, so one hop of the pre-roll counts as speech."""
        return self._speech_hops >= WINDOW_HOPS - 1

    def _hear_speech(self, spectra: Spectra, log_odds: float) -> Sighting | None:
        hops = self.hearing.speech(spectra)
        if self.front_end:
            for heard in hops:
                self.front_end.add(heard)
        if not self.speech:
            self._evidence += min(log_odds, MOST_LOG_ODDS_A_HOP)
        self._speech_hops += len(hops) if self._speech_hops else 1
        self._unsighted_hops += len(hops)
        due = self._unsighted_hops >= HOPS_AN_ESTIMATE or self._speech_hops < WINDOW_HOPS
        return self._sight(settled=self._full) if due else None

    def _sight(self, *, settled: bool) -> Sighting | None:
        if not (self.speech and self._unsighted_hops and self.front_end):
            return None
        estimate = self._network(self.front_end.planes(), self.front_end.steering.layout)
        self._unsighted_hops = 0
        self._unsettled = None if settled else estimate
        return Sighting(estimate, settled)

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
