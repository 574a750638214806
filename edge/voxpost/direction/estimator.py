"""Follows one set of microphones through utterances, and estimates a bearing now and then."""

import math
from functools import lru_cache
from pathlib import Path

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.resources import data_path
from voxpost.direction import network, vad
from voxpost.direction.frontend import FrontEnd
from voxpost.direction.geometry import Layout
from voxpost.direction.network import DirectionNetwork
from voxpost.direction.noise_tracker import PRE_ROLL_HOPS, Hearing
from voxpost.direction.planes import Steering
from voxpost.direction.spectra import Spectra
from voxpost.direction.utterance import Sighting, Utterance
from voxpost.inference.model import Model

#: An utterance starts above the first log-odds of speech, and goes on above the second.
START_LOG_ODDS, GO_ON_LOG_ODDS = -1.0, -2.5
#: It is believed once it has this much evidence: its hops' log-odds, less a margin, within limits.
BELIEF, MARGIN_LOG_ODDS, LEAST_EVIDENCE, MOST_EVIDENCE = 8.5, 1.0, -0.5, 3.5
#: Evidence fades, so that a long run of faint doubts never adds up to a voice.
KEEP_EVIDENCE = 0.85
#: A sound that stays doubtful for this many hops must pass a higher bar, or be learned as
#: background. The count ends with a hop that is clearly no voice.
PATIENCE_HOPS, IMPATIENT_LOG_ODDS, CLEAR_LOG_ODDS = 10, 3.0, -5.0
#: A short recording gives machines few chances to sound like a voice, so one hop of these log-odds
#: will do for it. The bar rises by the slope each time that the recording is e times as long, and
#: by 1 each time that it has e times as many hops of clatter: sounds that were clearly no voice.
SHORT_HOPS, SHORT_LOG_ODDS, LENGTH_SLOPE = 16, -1.0, 3.0
#: The vowel finder has heard more of a vowel than the detector has, so its word adds this much:
#: enough for the hoarsest voice, and too little for a motor that has fooled the finder.
HELD_LOG_ODDS = 3.0
#: Talk dips by this factor every few seconds. What has not in 12 s is a machine after all.
DIP_RATIO, MACHINE_HOPS = 4.0, 125


class Models:
    """The stage's two networks. Streams on one thread can share them."""

    def __init__(self, direction_path: Path | None = None) -> None:
        path = direction_path or network.shipped_path()
        self.direction = DirectionNetwork(Model(path, network.KIND))
        self.speech = Model(data_path("models", "speech_detector.tflite"), vad.KIND)


class Listener:
    """With fewer than two microphones side by side it still detects speech, but sights nothing."""

    def __init__(self, positions_m: Floats, models: Models) -> None:
        self.hearing = Hearing(len(positions_m))
        self._detector = vad.SpeechDetector(models.speech)
        self._network = models.direction
        self.front_end: FrontEnd | None = None
        if np.ptp(positions_m[:, :2], axis=0).any():
            steering = _steering(np.asarray(positions_m, np.float64).tobytes())
            self.front_end = FrontEnd(steering, self.hearing.background, models.direction.weigher)
        self._evidence = self._loudest = 0.0
        self._hops = self._steady_hops = self._doubtful_hops = self._clatter_hops = 0
        self._utterance: Utterance | None = None
        self._guess: Sighting | None = None
        #: The highest log-odds of the utterance under way, and of the best guess.
        self._peak = self._guess_peak = -math.inf

    @property
    def speech(self) -> bool:
        return self._evidence >= BELIEF

    def process(self, hop: Floats, hold: bool) -> Sighting | None:
        self._hops += 1
        spectra = self.hearing.analyse(hop)
        log_odds = self._detector.log_odds(spectra, self.hearing.background)
        if self._detector.stirred and log_odds < CLEAR_LOG_ODDS and self.hearing.background.hops:
            self._clatter_hops += 1
        log_odds += HELD_LOG_ODDS * hold
        voiced = self._is_voiced(log_odds)
        self._count_steady_hops(spectra, voiced)
        if voiced and (hold or self._steady_hops <= MACHINE_HOPS):
            return self._hear_speech(spectra, log_odds, hold)
        self.hearing.no_speech(spectra, learn=not hold)
        return self.end_utterance() if self.hearing.pause_hops > PRE_ROLL_HOPS else None

    def end_utterance(self) -> Sighting | None:
        last = None
        if self._utterance and self.speech:
            last = self._utterance.end()
        elif self._utterance and self._peak > max(self._guess_peak, self._guess_bar()):
            self._guess, self._guess_peak = self._utterance.end(), self._peak
        self._utterance, self._peak, self._evidence = None, -math.inf, 0.0
        return last

    def best_guess(self) -> Sighting | None:
        """The likeliest utterance that was not believed, if the stream is too short to doubt it."""
        return self._guess if self._guess_peak > self._guess_bar() else None

    def _is_voiced(self, log_odds: float) -> bool:
        if self.speech or log_odds < CLEAR_LOG_ODDS:
            self._doubtful_hops = 0
        elif log_odds > GO_ON_LOG_ODDS:
            self._doubtful_hops += 1
        if self._doubtful_hops > PATIENCE_HOPS:
            return log_odds > IMPATIENT_LOG_ODDS
        return log_odds > (GO_ON_LOG_ODDS if self._peak > -math.inf else START_LOG_ODDS)

    def _guess_bar(self) -> float:
        length = LENGTH_SLOPE * math.log(max(self._hops / SHORT_HOPS, 1))
        return SHORT_LOG_ODDS + length + math.log1p(self._clatter_hops)

    def _hear_speech(self, spectra: Spectra, log_odds: float, hold: bool) -> Sighting | None:
        if self.front_end and not self._utterance:
            self._utterance = Utterance(self.front_end, self._network)
        self._peak = max(self._peak, log_odds)
        if not self.speech:
            # The detector doubts the hoarsest voices, which most need a bearing to be screened.
            least = MOST_EVIDENCE if hold else LEAST_EVIDENCE
            gained = min(max(log_odds - MARGIN_LOG_ODDS, least), MOST_EVIDENCE)
            self._evidence = max(KEEP_EVIDENCE * self._evidence + gained, 0.0)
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
