"""The screening models, and the verdict that follows from what they say of a person's takes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import tanh
from pathlib import Path
from typing import Any

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.inference.model import Model
from voxpost.voice import advice, finder, vowel_gate
from voxpost.voice.ages import is_child
from voxpost.voice.classifier import Classifier, Thresholds, log_odds
from voxpost.voice.doubling import FINDING_SHARE
from voxpost.voice.perturbation import median
from voxpost.voice.pooling import pooled_figures, pooled_measures
from voxpost.voice.protocol import SPEECH, VOWEL
from voxpost.voice.screening import CAUSES, MEASURES, Screening
from voxpost.voice.takes import Take

BEST_FIRST = ("typical", "unsure", "refer")
#: A result's probability does not show these, so it keeps them when it is combined again.
CAUSES_OF_SEVERAL_VOWELS = ("contradiction", "waver")
#: These are no reason to give if another take was an "aah", and was only badly recorded.
NO_AAH_CAUSES = ("wrong_vowel", "tone", "noise", "too_short")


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
        """For finding the takes of one recording after another."""
        return finder.shipped_model()

    @cached_property
    def gate_model(self) -> Model:
        return vowel_gate.shipped_model()

    def healthy_ranges(self, sex: str | None = None) -> dict[str, tuple[float, float]]:
        """Each measure's 5th to 95th percentile in healthy voices, for `f`, `m` or both."""
        return {name: tuple(self._ranges(sex)[name]) for name in MEASURES}

    def healthy_gsts(self, sex: str | None = None) -> tuple[Floats, Floats]:
        """The same two percentiles of GSTS, each (24, 4)."""
        low, high = self._ranges(sex)["gsts"]
        return np.array(low), np.array(high)

    def judge(self, take: Take, outputs: dict[str, float], figures: dict[str, Any]) -> Screening:
        """One take's screening, from the `outputs` of its task's network."""
        ratings = tuple(round(outputs[name], 2) for name in self.classifier.ratings)
        probability = _probability(outputs["disorder"])
        scored = Screening.because(
            "borderline", probability, task=take.task, raw_ratings=ratings, **figures
        )
        # A take keeps its figures whatever the age, which can be corrected later.
        judged = self.combine([scored])
        return _for_a_child(judged) if is_child(take.age_years) else judged

    def combine(self, takes: Sequence[Screening], age_years: float | None = None) -> Screening:
        """One result from a person's vowels and speech, or else a rejection.

        A result of one task can be combined again, as if it were a take. A child's has no scores.
        """
        if not takes:
            raise VoxpostError("there are no takes to combine")
        vowels, readings = _by_task([take for take in takes if take.probability is not None])
        if not (vowels or readings):
            return _telling_rejection(takes)
        figures = pooled_figures(vowels, readings) | self._scores(vowels, readings)
        figures |= _limited_measures(takes, vowels, readings)
        cause = self._cause(figures, [] if readings else vowels)
        if any(take.steadied_odds is not None for take in vowels):
            cause = self._allowing_for_waver(cause, figures, vowels, readings)
        result = Screening.because(cause, **figures)
        if is_child(age_years):
            return _for_a_child(result).without_scores()
        return replace(result, reason=advice.reason(result, takes, self.classifier.hears_speech))

    def _scores(self, vowels: list[Screening], readings: list[Screening]) -> dict[str, Any]:
        """Vowels count by their median, and readings by their length."""
        if not readings:
            probability = round(median(np.array([take.probability for take in vowels])), 4)
            return {"task": VOWEL, "probability": probability, **_raw(_middle_outputs(vowels))}
        lengths_s = np.array([take.speech_s or 1 for take in readings])
        outputs = lengths_s @ [_outputs(take) for take in readings] / lengths_s.sum()
        alone = {"task": SPEECH, **_raw(outputs)}
        if vowels:
            pairs = zip(
                self.classifier.fusions.values(), _middle_outputs(vowels), outputs, strict=True
            )
            outputs, alone = [fusion(vowel, speech) for fusion, vowel, speech in pairs], {}
        return {"probability": _probability(outputs[0]), **self._ratings(outputs[1:]), **alone}

    def _ratings(self, estimates: Sequence[float]) -> dict[str, float]:
        ratings = dict(zip(self.classifier.ratings, map(_on_scale, estimates), strict=True))
        if (severity := ratings.get("severity")) is not None:
            margin = float(np.interp(severity, (0, 100), self.classifier.severity_margins))
            ratings["severity_low"] = _on_scale(severity - margin)
            ratings["severity_high"] = _on_scale(severity + margin)
        return ratings

    def _cause(self, figures: dict[str, Any], lone_vowels: list[Screening]) -> str:
        """Speech settles a disagreement between vowels."""
        if len(lone_vowels) == 1 and lone_vowels[0].cause in CAUSES_OF_SEVERAL_VOWELS:
            return lone_vowels[0].cause
        causes = {self.thresholds.cause(take.probability or 0) for take in lone_vowels}
        if {"typical", "refer"} <= causes:
            return "contradiction"
        cause = self.thresholds.cause(figures["probability"])
        is_doubled = (figures["doubled_share"] or 0) >= FINDING_SHARE
        return "period_doubling" if is_doubled and cause != "refer" else cause

    def _allowing_for_waver(
        self,
        cause: str,
        figures: dict[str, Any],
        vowels: list[Screening],
        readings: list[Screening],
    ) -> str:
        """`waver`, if the result would be better without it. The figures gain what that needs."""
        steadied = list(map(_steadied, vowels))
        steady = self._scores(steadied, readings)["probability"]
        if not readings:
            figures["steadied_odds"] = round(log_odds(steady), 3)
        without = self._cause(figures | {"probability": steady}, [] if readings else steadied)
        return "waver" if _rank(without) < _rank(cause) else cause

    def _ranges(self, sex: str | None) -> dict[str, Any]:
        ranges = self.classifier.healthy_ranges
        return ranges.get((sex or "")[:1].lower(), ranges["all"])


def _for_a_child(result: Screening) -> Screening:
    child = Screening.because("child")
    return replace(result, verdict=child.verdict, cause=child.cause, reason=child.reason)


def _outputs(take: Screening) -> list[float]:
    """The log odds and the ratings, as the take's network gave them."""
    return [log_odds(take.probability or 0), *(take.raw_ratings or ())]


def _steadied(take: Screening) -> Screening:
    odds = take.steadied_odds
    return take if odds is None else replace(take, probability=_probability(odds))


def _rank(cause: str) -> int:
    return BEST_FIRST.index(CAUSES[cause][0])


def _limited_measures(
    takes: Sequence[Screening], vowels: list[Screening], readings: list[Screening]
) -> dict[str, Any]:
    """What still holds of a task that has no usable take, beside those of the other."""
    poor_vowels, poor_readings = _by_task([take for take in takes if take.measures_limited_by])
    if not (limited := poor_vowels * (not vowels) + poor_readings * (not readings)):
        return {}
    measures = pooled_measures(vowels or limited, readings or limited)
    return measures | {"measures_limited_by": limited[-1].measures_limited_by}


def _telling_rejection(takes: Sequence[Screening]) -> Screening:
    """The last, but a vowel's before a reading's, and with whatever measures still hold."""
    measured = [take for take in takes if take.measures_limited_by]
    vowels, readings = _by_task(measured or takes)
    aahs = [take for take in vowels if take.cause not in NO_AAH_CAUSES]
    last = (aahs or vowels or readings or takes)[-1]
    return replace(last, **pooled_figures(vowels, readings)) if measured else last


def _by_task(takes: Sequence[Screening]) -> tuple[list[Screening], list[Screening]]:
    vowels, readings = ([t for t in takes if (t.task or VOWEL) == x] for x in (VOWEL, SPEECH))
    return vowels, readings


def _middle_outputs(takes: list[Screening]) -> list[float]:
    return [median(column) for column in np.transpose([_outputs(take) for take in takes])]


def _raw(outputs: Sequence[float]) -> dict[str, tuple[float, ...]]:
    return {"raw_ratings": tuple(round(float(rating), 2) for rating in outputs[1:])}


def _probability(odds: float) -> float:
    return round((1 + tanh(odds / 2)) / 2, 4)


def _on_scale(rating: float) -> float:
    return round(min(max(float(rating), 0.0), 100.0), 1)
