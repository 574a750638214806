"""Voice activity detection (VAD): a small network tells a voice from a machine, hop by hop."""

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.direction.background import SILENT_LEVEL, Background
from voxpost.direction.spectra import Spectra
from voxpost.inference.model import Model
from voxpost.kernels import spatial

KIND = "speech detector"
#: The network runs only when this many bins stand this far above the background, in nepers.
#: Three, because in hiss only the lowest harmonic of a soft voice may show.
ACTIVE_BINS, ACTIVE_LEVEL = 3, 1.2
#: Levels are taken against a peak that falls this far a hop.
PEAK_FALL = 0.5
#: The log-odds of speech in a hop with nothing above the background.
INACTIVE_LOG_ODDS = -10.0


def is_above_background(spectra: Spectra, background: Background) -> bool:
    return bool(np.count_nonzero(spectra.level - background.level > ACTIVE_LEVEL) >= ACTIVE_BINS)


class VadFeatures:
    """The VAD's input, which does not depend on the sound's level."""

    def __init__(self) -> None:
        self._last: Spectra | None = None
        self._peak = SILENT_LEVEL

    def __call__(self, spectra: Spectra, background: Background) -> "Floats | None":
        """(rows, bands), or None when the hop is only background."""
        last, self._last = self._last or spectra, spectra
        if not is_above_background(spectra, background):
            self._peak = SILENT_LEVEL
            return None
        self._peak = max(self._peak - PEAK_FALL, float(np.maximum.reduce(spectra.level, None)))
        return spatial.vad_features(
            (spectra.snapshots, last.snapshots),
            spectra.power,
            (spectra.level, last.level, background.level),
            (spectra.covariance, background.covariance),
            self._peak,
        )


class Vad:
    """The network embeds each hop in a few numbers, and classifies the last few hops together."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._features = VadFeatures()
        self._summaries = np.zeros(model.network.input_shapes[1], np.float32)
        #: Something stood above the background in the last hop.
        self.above_noise = False

    def log_odds(self, spectra: Spectra, background: Background) -> float:
        return self.classify(self._features(spectra, background))

    def classify(self, features: "Floats | None") -> float:
        self.above_noise = features is not None
        if features is None:
            log_odds, summary = INACTIVE_LOG_ODDS, 0.0
        else:
            judged, summary = self._model(features[None], self._summaries)  # type: ignore[assignment]
            log_odds = judged.item()
        self._summaries[0, :-1] = self._summaries[0, 1:]
        self._summaries[0, -1] = summary
        return log_odds
