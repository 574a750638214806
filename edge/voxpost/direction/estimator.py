"""Finds utterances with the VAD, and estimates their direction of arrival (DOA)."""

import math
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.resources import data_path
from voxpost.base.timing import HOP_SAMPLES
from voxpost.direction import network, vad
from voxpost.direction.frontend import FrontEnd
from voxpost.direction.geometry import Layout
from voxpost.direction.network import DirectionNetwork, Estimate
from voxpost.direction.noise_tracker import PRE_ROLL_HOPS, NoiseTracker
from voxpost.direction.planes import Steering
from voxpost.direction.rivals import Rival, find_rivals
from voxpost.direction.spectra import Spectra
from voxpost.direction.utterance import Utterance, WindowEstimate
from voxpost.inference.model import Model

#: An utterance starts above the first of the VAD's log-odds, and lasts while above the second.
START_LOG_ODDS, GO_ON_LOG_ODDS = -1.0, -2.5
#: It counts as speech once its hops' log-odds, each less a margin and limited, sum to this.
ENOUGH_EVIDENCE, MARGIN_LOG_ODDS, LEAST_EVIDENCE, MOST_EVIDENCE = 8.5, 1.0, -0.5, 3.5
#: The sum leaks, so that a long run of barely positive hops never reaches the threshold.
KEEP_EVIDENCE = 0.85
#: A sound that stays doubtful for this many hops must pass a higher threshold, or be learned
#: as background. The count ends with a hop that is clearly no voice.
PATIENCE_HOPS, IMPATIENT_LOG_ODDS, CLEAR_LOG_ODDS = 10, 3.0, -5.0
#: A short recording gives machines few chances to sound like a voice, so one hop of these log-odds
#: is enough. The threshold rises by the slope each time that the recording is e times as long, and
#: by 1 each time that it has e times as many hops of clatter: sounds that were clearly no voice.
SHORT_HOPS, SHORT_LOG_ODDS, LENGTH_SLOPE = 16, -1.0, 3.0
#: Added to the VAD's log-odds during a held vowel, because the vowel finder has a longer context.
#: It is enough for the hoarsest voice, and too little for a motor that has misled the finder.
HELD_LOG_ODDS = 3.0
#: Speech power dips by this factor every few seconds. A sound with no dip in 12 s is a machine.
DIP_RATIO, MACHINE_HOPS = 4.0, 125


class DirectionModels:
    """The stage's two networks. Streams on one thread can share them."""

    def __init__(self, direction_path: Path | None = None) -> None:
        path = direction_path or network.shipped_path()
        self.direction = DirectionNetwork(Model(path, network.KIND))
        self.vad = Model(data_path("models", "speech_detector.tflite"), vad.KIND)


class DoaEstimator:
    """With fewer than two microphones side by side it still detects speech, but has no DOA."""

    def __init__(self, positions_m: Floats, models: DirectionModels) -> None:
        self.noise_tracker = NoiseTracker(len(positions_m))
        self._vad = vad.Vad(models.vad)
        self._network = models.direction
        self.front_end: FrontEnd | None = None
        if np.ptp(positions_m[:, :2], axis=0).any():
            steering = _steering(np.asarray(positions_m, np.float64).tobytes())
            self.front_end = FrontEnd(
                steering, self.noise_tracker.background, models.direction.mask_network
            )
        self._evidence = self._loudest = 0.0
        self._hops = self._steady_hops = self._doubtful_hops = self._clatter_hops = 0
        #: Hops in a row with nothing above the background.
        self.quiet_hops = 0
        self._skipped: list[Floats] = []
        self._last_hop: Floats = np.zeros((HOP_SAMPLES, len(positions_m)), np.float32)
        self._utterance: Utterance | None = None
        self._guess: WindowEstimate | None = None
        #: The highest log-odds of the utterance under way, and of the best guess.
        self._peak = self._guess_peak = -math.inf

    @property
    def speech(self) -> bool:
        return self._evidence >= ENOUGH_EVIDENCE

    @property
    def in_utterance(self) -> bool:
        """From the first hop that may be a voice, so also in a word too short for `speech`."""
        return self._peak > -math.inf

    def process(self, hop: Floats, hold: bool) -> WindowEstimate | None:
        spectra = self._catch_up(hop, hold) if self._skipped else self.noise_tracker.stft(hop)
        self._last_hop = hop
        return self._process(spectra, hold)

    def skip(self, hop: Floats) -> None:
        """For a hop that seems to be background. It is processed only if the next one is not."""
        self._skipped.append(hop)

    def _catch_up(self, hop: Floats, hold: bool) -> Spectra:
        stft, skipped, self._skipped = self.noise_tracker.stft, self._skipped, []
        spectra = stft.after(skipped[-1], hop)
        if vad.is_above_background(spectra, self.noise_tracker.background):
            for previous, each in pairwise([self._last_hop, *skipped]):
                self._process(stft.after(previous, each), hold)
            return stft(hop)
        self._hops += len(skipped)
        return spectra

    def _process(self, spectra: Spectra, hold: bool) -> WindowEstimate | None:
        self._hops += 1
        log_odds = self._vad.log_odds(spectra, self.noise_tracker.background)
        is_sound = self._vad.above_noise
        self.quiet_hops = 0 if is_sound else self.quiet_hops + 1
        if is_sound and log_odds < CLEAR_LOG_ODDS and self.noise_tracker.background.hops:
            self._clatter_hops += 1
        log_odds += HELD_LOG_ODDS * hold
        voiced = self._is_voiced(log_odds)
        self._count_steady_hops(spectra, voiced)
        if voiced and (hold or self._steady_hops <= MACHINE_HOPS):
            return self._process_speech(spectra, log_odds, hold)
        self.noise_tracker.add_noise(spectra, learn=not hold)
        return self.end_utterance() if self.noise_tracker.pause_hops > PRE_ROLL_HOPS else None

    def end_utterance(self) -> WindowEstimate | None:
        last = None
        if self._utterance and self.speech:
            last = self._utterance.end()
        elif self._utterance and self._peak > max(self._guess_peak, self._guess_threshold()):
            self._guess, self._guess_peak = self._utterance.end(), self._peak
        self._utterance, self._peak, self._evidence = None, -math.inf, 0.0
        return last

    def rivals(self, main: Estimate) -> list[Rival]:
        """Whoever else talks in the window that has just given `main`."""
        return find_rivals(self.front_end, self._network, main) if self.front_end else []

    def best_guess(self) -> WindowEstimate | None:
        """The likeliest utterance short of enough evidence, if it will do for so short a stream."""
        return self._guess if self._guess_peak > self._guess_threshold() else None

    def _is_voiced(self, log_odds: float) -> bool:
        if self.speech or log_odds < CLEAR_LOG_ODDS:
            self._doubtful_hops = 0
        elif log_odds > GO_ON_LOG_ODDS:
            self._doubtful_hops += 1
        if self._doubtful_hops > PATIENCE_HOPS:
            return log_odds > IMPATIENT_LOG_ODDS
        return log_odds > (GO_ON_LOG_ODDS if self.in_utterance else START_LOG_ODDS)

    def _guess_threshold(self) -> float:
        length = LENGTH_SLOPE * math.log(max(self._hops / SHORT_HOPS, 1))
        return SHORT_LOG_ODDS + length + math.log1p(self._clatter_hops)

    def _process_speech(
        self, spectra: Spectra, log_odds: float, hold: bool
    ) -> WindowEstimate | None:
        if self.front_end and not self._utterance:
            self._utterance = Utterance(self.front_end, self._network)
        self._peak = max(self._peak, log_odds)
        if not self.speech:
            # The VAD scores very hoarse voices low, and they need a bearing to be screened.
            least = MOST_EVIDENCE if hold else LEAST_EVIDENCE
            gained = min(max(log_odds - MARGIN_LOG_ODDS, least), MOST_EVIDENCE)
            self._evidence = max(KEEP_EVIDENCE * self._evidence + gained, 0.0)
        hops = self.noise_tracker.add_speech(spectra)
        if not self._utterance:
            return None
        self._utterance.add(hops)
        return self._utterance.estimate_if_due() if self.speech else None

    def _count_steady_hops(self, spectra: Spectra, voiced: bool) -> None:
        """Without this, a machine mistaken for a voice would never be learned as background."""
        if self.noise_tracker.learning and not voiced:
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
