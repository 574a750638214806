"""Tells a voice from a machine, hop by hop, with a small network on the array's mean spectrum."""

import numpy as np

from voxpost.arrays import Floats
from voxpost.direction.background import SILENT_LEVEL, Background
from voxpost.direction.spectra import Spectra
from voxpost.inference import Model
from voxpost.kernels.spatial import BANDS, PLACES

KIND = "speech detector"
#: The network runs only when this many bins stand this far above the background, in nepers.
STIRRING_BINS, STIRRING_LEVEL = 6, 1.2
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
FEATURE_ROWS = len(CONTRASTS) * PLACES
#: The log-odds of speech in a hop where nothing stirs.
STILL_LOG_ODDS = -10.0


class SpeechFeatures:
    """The same at any loudness."""

    def __init__(self) -> None:
        self._levels = np.zeros((len(CONTRASTS), PLACES, BANDS), np.float32)
        self._last_level: Floats | None = None
        self._peak = SILENT_LEVEL

    def __call__(self, spectra: Spectra, background: Background) -> "Floats | None":
        """(rows, bands), or None when the hop is only background."""
        level, levels = spectra.level, self._levels
        last, self._last_level = self._last_level, level
        if np.count_nonzero(level - background.level > STIRRING_LEVEL) < STIRRING_BINS:
            self._peak = SILENT_LEVEL
            return None
        self._peak = max(self._peak - PEAK_FALL, float(level.max()))
        levels[0], levels[1], levels[2] = level, background.level, level if last is None else last
        np.log((spectra.power[::2] + spectra.power[1::2]) * 0.5, out=levels[3:])
        levels -= self._peak - RANGE / 2
        features = CONTRASTS @ np.maximum(levels, -RANGE / 2).reshape(len(CONTRASTS), -1)
        limited: Floats = np.minimum(np.maximum(features, -FEATURE_LIMIT), FEATURE_LIMIT)
        return limited.reshape(FEATURE_ROWS, BANDS)


class SpeechDetector:
    """The network sums up each hop in a few numbers, and judges the last few hops' together."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._features = SpeechFeatures()
        self._summaries = np.zeros(model.network.input_shapes[1], np.float32)

    def log_odds(self, spectra: Spectra, background: Background) -> float:
        return self.judge(self._features(spectra, background))

    def judge(self, features: "Floats | None") -> float:
        if features is None:
            log_odds, summary = STILL_LOG_ODDS, 0.0
        else:
            judged, summary = self._model(features[None], self._summaries)  # type: ignore[assignment]
            log_odds = judged.item()
        self._summaries[0, :-1] = self._summaries[0, 1:]
        self._summaries[0, -1] = summary
        return log_odds
