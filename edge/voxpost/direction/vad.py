"""Voice activity detection (VAD): a small network tells a voice from a machine, hop by hop."""

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.direction.background import SILENT_LEVEL, Background
from voxpost.direction.spectra import Spectra
from voxpost.inference.model import Model
from voxpost.kernels import spatial
from voxpost.kernels.spatial import BANDS, BINS_PER_BAND

KIND = "speech detector"
#: The network runs only when this many bins stand this far above the background, in nepers.
#: Three, because in hiss only the lowest harmonic of a soft voice may show.
ACTIVE_BINS, ACTIVE_LEVEL = 3, 1.2
#: Levels are taken against a peak that falls this far a hop, and are cut off this far below it.
PEAK_FALL, RANGE = 0.5, 13.0
FEATURE_LIMIT = 2.0
#: Rows: the spectrum; its rise over the background and over the last hop; each third of the hop.
#: Columns: this hop, the background, the last hop, and the three thirds.
CONTRASTS = np.array(
    [
        [1 / 4, 0, 0, 0, 0, 0],
        [1 / 4, -1 / 4, 0, 0, 0, 0],
        [1 / 3, 0, -1 / 3, 0, 0, 0],
        [-1 / 2, 0, 0, 1 / 2, 0, 0],
        [-1 / 2, 0, 0, 0, 1 / 2, 0],
        [-1 / 2, 0, 0, 0, 0, 1 / 2],
    ],
    np.float32,
)
#: After those rows come the tones', then the coherences' and one for the number of microphones.
LEVEL_ROWS = len(CONTRASTS) * BINS_PER_BAND
BIN_ROWS = LEVEL_ROWS + 3 * BINS_PER_BAND
FEATURE_ROWS = BIN_ROWS + 4
LEAST_INCOHERENCE = 0.003
#: The log-odds of speech in a hop with nothing above the background.
INACTIVE_LOG_ODDS = -10.0


class VadFeatures:
    """The VAD's input, which does not depend on the sound's level."""

    def __init__(self) -> None:
        self._levels = np.zeros((len(CONTRASTS), BINS_PER_BAND, BANDS), np.float32)
        self._last: Spectra | None = None
        self._peak = SILENT_LEVEL

    def __call__(self, spectra: Spectra, background: Background) -> "Floats | None":
        """(rows, bands), or None when the hop is only background."""
        last, self._last = self._last or spectra, spectra
        if np.count_nonzero(spectra.level - background.level > ACTIVE_LEVEL) < ACTIVE_BINS:
            self._peak = SILENT_LEVEL
            return None
        features = np.empty((FEATURE_ROWS, BANDS), np.float32)
        features[:LEVEL_ROWS] = self._contrasts(spectra, background, last)
        features[LEVEL_ROWS:BIN_ROWS] = spatial.tone_rows(spectra.snapshots, last.snapshots)
        coherences = spatial.coherence_rows(spectra.covariance, background.covariance)
        features[BIN_ROWS:-1] = np.log(coherences + LEAST_INCOHERENCE) / 3
        features[-1] = 2 / len(spectra.covariance)
        return np.minimum(np.maximum(features, -FEATURE_LIMIT), FEATURE_LIMIT, out=features)

    def _contrasts(self, spectra: Spectra, background: Background, last: Spectra) -> Floats:
        self._peak = max(self._peak - PEAK_FALL, float(spectra.level.max()))
        levels = self._levels
        levels[0], levels[1], levels[2] = spectra.level, background.level, last.level
        np.log((spectra.power[::2] + spectra.power[1::2]) * 0.5, out=levels[3:])
        levels -= self._peak - RANGE / 2
        contrasts: Floats = CONTRASTS @ np.maximum(levels, -RANGE / 2).reshape(len(CONTRASTS), -1)
        return contrasts.reshape(LEVEL_ROWS, BANDS)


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
