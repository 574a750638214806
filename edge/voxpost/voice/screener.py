"""From a held vowel to a verdict: the gate, the measures and the classifier."""

from collections.abc import Sequence
from functools import cached_property
from math import tanh
from pathlib import Path
from typing import Any

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.inference.model import Model
from voxpost.voice import analysis, artefacts, finder, gate, gsts
from voxpost.voice.classifier import Classifier, Thresholds
from voxpost.voice.perturbation import median
from voxpost.voice.screening import MEASURES, Screening

__all__ = ["Screener", "Screening"]

YOUNGEST_YEARS, OLDEST_YEARS = 16, 130
_FIGURES = ("duration_s", *MEASURES, "snr_db", "decay_db", "clipped_share")


class Screener:
    """`model` is a file from `voxpost-tools train voice`, or None for ours. One for each thread."""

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

    def screen_vowel(
        self,
        samples: Floats,
        vowel: slice,
        *,
        age_years: float | None = None,
        clipped_share: float = 0.0,
        gap: bool = False,
        faulty_microphone: bool = False,
    ) -> Screening:
        """`samples` is mono at 16 kHz, with the room around `vowel`, which may be a rough guess."""
        if np.ndim(samples) != 1 or not np.isfinite(samples).all():
            raise VoxpostError("screening needs one channel of finite samples")
        vowel = slice(*vowel.indices(len(samples))[:2])
        if vowel.stop > vowel.start and len(samples) >= gate.SHORTEST_S * RATE:
            vowel = analysis.exact_extent(samples, vowel)
        duration_s = max(vowel.stop - vowel.start, 0) / RATE
        faults = {
            "faulty_microphone": faulty_microphone,
            "gap": gap,
            "clipping": clipped_share > gate.MOST_CLIPPED_SHARE,
            "too_short": duration_s < gate.SHORTEST_S,
            "silence": duration_s and not np.ptp(samples[vowel]),
        }
        figures = {"duration_s": round(duration_s, 2), "clipped_share": round(clipped_share, 4)}
        if cause := next((cause for cause, found in faults.items() if found), None):
            return Screening.because(cause, None, **figures)
        return self._judge(samples, vowel, age_years, figures)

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
        return self._conclude(probabilities, age_years, figures)

    def _ranges(self, sex: str | None) -> dict[str, Any]:
        ranges = self.classifier.healthy_ranges
        return ranges.get((sex or "")[:1].lower(), ranges["all"])

    def _conclude(
        self, probabilities: list[float], age_years: float | None, figures: dict[str, Any]
    ) -> Screening:
        probability = round(median(np.array(probabilities)), 4)
        if age_years is not None and age_years < YOUNGEST_YEARS:
            return Screening.because("child", probability, **figures)
        if {"typical", "refer"} <= set(map(self.thresholds.cause, probabilities)):
            return Screening.because("contradiction", probability, **figures)
        return Screening.because(self.thresholds.cause(probability), probability, **figures)

    def _judge(
        self, samples: Floats, vowel: slice, age_years: float | None, figures: dict[str, Any]
    ) -> Screening:
        snr_db, decay_db = gate.snr_db(samples, vowel), gate.decay_db(samples, vowel)
        figures |= {"snr_db": _rounded(snr_db, 1), "decay_db": _rounded(decay_db, 1)}
        core = analysis.core(samples[vowel])
        if cause := gate.spectrum_fault(core) or artefacts.fault(core):
            return Screening.because(cause, None, **figures)
        analysed = analysis.analyse(core)
        odds = self.classifier.odds(analysed)
        if cause := gate.room_fault(snr_db, decay_db, odds.noise, odds.echo):
            return Screening.because(cause, None, **figures)
        figures |= {name: _rounded(value, 3) for name, value in analysed.measures().items()}
        figures["gsts"] = _table(gsts.summarise(analysed.changes, RATE))
        return self._conclude([round((1 + tanh(odds.disorder / 2)) / 2, 4)], age_years, figures)


def _figures_of(take: Screening) -> dict[str, Any]:
    return {name: getattr(take, name) for name in (*_FIGURES, "gsts")}


def _median_figures(takes: Sequence[Screening]) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name in _FIGURES:
        values = [value for take in takes if (value := getattr(take, name)) is not None]
        figures[name] = round(median(np.array(values)), 4) if values else None
    tables = np.array([take.gsts for take in takes if take.gsts])
    return figures | {"gsts": _table(np.median(tables, axis=0)) if len(tables) else None}


def _table(bands: Floats) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, bands.round(5).tolist()))


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)
