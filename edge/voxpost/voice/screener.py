"""The screening models, and the verdict that follows from their probabilities."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.inference.model import Model
from voxpost.voice import finder
from voxpost.voice.classifier import Classifier, Thresholds
from voxpost.voice.perturbation import median
from voxpost.voice.screening import MEASURES, Screening, gsts_table

YOUNGEST_YEARS, OLDEST_YEARS = 16, 130
_FIGURES = ("duration_s", *MEASURES, "snr_db", "decay_db", "clipped_share")


class Screener:
    """`model` is a file from `voxpost-tools train voice`, or None for ours.

    Only one thread at a time may score takes with it.
    """

    def __init__(self, model: Path | None = None) -> None:
        self.classifier = Classifier(model)
        self.model_id = self.classifier.model_id
        self.thresholds: Thresholds = self.classifier.thresholds

    @cached_property
    def finder_model(self) -> Model:
        """For finding the vowels of one recording after another."""
        return finder.shipped_model()

    def healthy_ranges(self, sex: str | None = None) -> dict[str, tuple[float, float]]:
        """Each measure's 5th to 95th percentile in healthy voices, for `f`, `m` or both."""
        return {name: tuple(self._ranges(sex)[name]) for name in MEASURES}

    def healthy_gsts(self, sex: str | None = None) -> tuple[Floats, Floats]:
        """The same two percentiles of GSTS, each (24, 4)."""
        low, high = self._ranges(sex)["gsts"]
        return np.array(low), np.array(high)

    def combine(self, takes: Sequence[Screening], age_years: float | None = None) -> Screening:
        """The median of the takes that were not rejected, or else the last rejection.

        Only their probabilities and this age count, so an age can be given or corrected later.
        """
        if not takes:
            raise VoxpostError("there are no takes to combine")
        probabilities = [take.probability for take in takes if take.probability is not None]
        if not probabilities:
            return takes[-1]
        good = [take for take in takes if take.probability is not None]
        figures = _median_figures(good) if len(good) > 1 else _figures_of(good[0])
        return self.verdict(probabilities, age_years, figures)

    def verdict(
        self, probabilities: list[float], age_years: float | None, figures: dict[str, Any]
    ) -> Screening:
        probability = round(median(np.array(probabilities)), 4)
        if age_years is not None and age_years < YOUNGEST_YEARS:
            return Screening.because("child", probability, **figures)
        if {"typical", "refer"} <= set(map(self.thresholds.cause, probabilities)):
            return Screening.because("contradiction", probability, **figures)
        return Screening.because(self.thresholds.cause(probability), probability, **figures)

    def _ranges(self, sex: str | None) -> dict[str, Any]:
        ranges = self.classifier.healthy_ranges
        return ranges.get((sex or "")[:1].lower(), ranges["all"])


def _figures_of(take: Screening) -> dict[str, Any]:
    return {name: getattr(take, name) for name in (*_FIGURES, "gsts")}


def _median_figures(takes: Sequence[Screening]) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name in _FIGURES:
        values = [value for take in takes if (value := getattr(take, name)) is not None]
        figures[name] = round(median(np.array(values)), 4) if values else None
    tables = np.array([take.gsts for take in takes if take.gsts])
    return figures | {"gsts": gsts_table(np.median(tables, axis=0)) if len(tables) else None}
