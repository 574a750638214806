"""ROC and calibration plots of a screening model."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_curve

from voxpost.base.arrays import Flags, Floats
from voxpost_tools.figures import panels, save_figure
from voxpost_tools.voice import speakers
from voxpost_tools.voice.conditions import CONDITIONS
from voxpost_tools.voice.evaluation import Outcomes

CALIBRATION_BINS = 6


def draw_outcomes(outcomes: Outcomes, path: Path, *, overwrite: bool) -> None:
    figure, ((roc, calibration),) = panels(1, 2)
    disordered = speakers.labels(outcomes.voices)
    weights = speakers.balanced_weights(outcomes.voices)
    for name, probabilities in zip(CONDITIONS, outcomes.probabilities.T, strict=False):
        kept = ~np.isnan(probabilities)
        if len(set(disordered[kept])) == 2:
            scored = disordered[kept], probabilities[kept]
            roc.plot(*roc_curve(*scored, sample_weight=weights[kept])[:2], label=name)
            calibration.plot(*_reliability(*scored, weights[kept]), "o-")
    _label(roc, "ROC", "healthy voices flagged", "disordered voices flagged")
    _label(calibration, "Calibration at equal priors", "probability given", "share disordered")
    roc.legend(loc="lower right")
    save_figure(figure, path, overwrite=overwrite)


def _reliability(disordered: Flags, probabilities: Floats, weights: Floats) -> Floats:
    bins = np.array_split(np.argsort(probabilities), min(CALIBRATION_BINS, len(probabilities)))
    pairs = np.c_[probabilities, disordered]
    return np.array([np.average(pairs[chosen], 0, weights[chosen]) for chosen in bins]).T


def _label(axes: Any, title: str, across: str, up: str) -> None:
    axes.plot([0, 1], [0, 1], color="0.7", linewidth=0.8)
    axes.set(title=title, xlabel=across, ylabel=up, xlim=(0, 1), ylim=(0, 1))
