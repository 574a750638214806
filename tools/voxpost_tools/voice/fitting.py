"""Fits the screening model: an ensemble, its calibration, its thresholds and its healthy ranges."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from voxpost.arrays import Flags, Floats
from voxpost.voice import classifier, features, gsts
from voxpost.voice.classifier import Thresholds, standardised
from voxpost.voice.screening import MEASURES
from voxpost_tools import export
from voxpost_tools.voice import speakers
from voxpost_tools.voice.dataset import Voice
from voxpost_tools.voice.examples import HEARINGS, USABLE, Examples, fourier_atoms
from voxpost_tools.voice.networks import Dense, fit_dense, side_by_side

#: In the worst condition, the share of healthy voices referred and of disordered ones passed.
FALSE_REFERRALS, MISSES = 0.09, 0.135
JUDGED_CONDITIONS = ("clean", "near", "far")
HIDDEN_UNITS = 48
DECAY = 0.005
#: There are few voices and their labels are noisy, so each is shown with features lost or blurred.
DROPOUT, BLUR = 0.4, 0.3
CORRUPTED_ROWS = 40000
EPOCHS = 4
RANGE_PERCENTILES = (5, 95)


@dataclass(frozen=True)
class Fitted:
    network: Dense
    scaling: Floats
    thresholds: Thresholds
    healthy_ranges: dict[str, dict[str, Any]]

    def disorder_odds(self, vectors: Floats) -> Floats:
        """Before quantising."""
        return self.network(standardised(vectors, self.scaling))[..., 0]

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        metadata = {
            "features": features.SIGNATURE,
            "thresholds": self.thresholds,
            "healthy_ranges": self.healthy_ranges,
        }
        attachments = {
            classifier.ATOMS_NAME: fourier_atoms().astype("<f2").tobytes(),
            classifier.SCALING_NAME: self.scaling.astype("<f4").tobytes(),
        }
        export.save_model(
            path, self.network.flatbuffer(), kind=classifier.KIND, metadata=metadata,
            probe_inputs=[np.sin(np.arange(self.scaling.shape[1]))[None]],
            attachments=attachments, overwrite=overwrite,
        )  # fmt: skip


def fit(voices: Sequence[Voice], examples: Examples) -> Fitted:
    """One member a fold. What each says of the voices that it never saw sets the thresholds."""
    usable = examples.features[:, USABLE]
    scaling = np.array([usable.mean(axis=(0, 1)), usable.std(axis=(0, 1)) + 1e-3], np.float32)
    rows = standardised(examples.features, scaling)
    disordered, weights = speakers.labels(voices), speakers.training_weights(voices)
    members, unseen = [], np.empty(rows.shape[:2])
    for seed, (train, test) in enumerate(speakers.folds(voices, seed=0)):
        members.append(_fit_member(rows[train][:, USABLE], disordered[train], weights[train], seed))
        unseen[test] = members[-1](rows[test])[..., 0]
    slope, intercept = _calibration(voices, unseen[:, np.isin(HEARINGS, JUDGED_CONDITIONS)])
    mean = np.full((len(members), 1), slope / len(members))
    ensemble = side_by_side(members).then(mean, np.array([intercept]))
    return Fitted(
        side_by_side([ensemble, _fit_room_judge(rows)]),
        scaling,
        _thresholds(voices, expit(slope * unseen + intercept)),
        _healthy_ranges(voices, examples.measures[:, HEARINGS == "near"]),
    )


def _fit_member(rows: Floats, disordered: Flags, weights: Floats, seed: int) -> Dense:
    rng = np.random.default_rng(seed)
    count, hearings, size = rows.shape
    picks = np.arange(min(CORRUPTED_ROWS, 20 * count * hearings)) % (count * hearings)
    shown = rows.reshape(-1, size)[picks] / np.float32(1 - DROPOUT)
    shown *= rng.random(shown.shape, np.float32) > DROPOUT
    shown += np.float32(BLUR) * rng.standard_normal(shown.shape, np.float32)
    return fit_dense(
        shown, disordered[picks // hearings], weights[picks // hearings],
        hidden=(HIDDEN_UNITS,), decay=DECAY, epochs=EPOCHS, seed=seed,
    )  # fmt: skip


def _fit_room_judge(rows: Floats) -> Dense:
    """Whether a room is too noisy or too echoic, from the vowel alone. Rough rooms are neither."""
    clear = HEARINGS != "rough"
    labels = np.tile(np.c_[HEARINGS == "noisy", HEARINGS == "echoic"][clear], (len(rows), 1))
    flat = rows[:, clear].reshape(len(labels), -1)
    return fit_dense(flat, labels, np.ones(len(flat)), hidden=(32,), decay=3e-4, epochs=15)


def _calibration(voices: Sequence[Voice], odds: Floats) -> tuple[float, float]:
    """Platt's line, at equal priors."""
    disordered, weights = speakers.labels(voices), speakers.equal_prior_weights(voices)
    line = LogisticRegression().fit(
        odds.reshape(-1, 1), disordered.repeat(odds.shape[1]), weights.repeat(odds.shape[1])
    )
    return float(line.coef_[0, 0]), float(line.intercept_[0])


def _thresholds(voices: Sequence[Voice], probabilities: Floats) -> Thresholds:
    disordered, weights = speakers.labels(voices), speakers.speaker_weights(voices)

    def quantiles(chosen: Flags, share: float) -> list[float]:
        tables = [probabilities[chosen][:, name == HEARINGS] for name in JUDGED_CONDITIONS]
        return [
            np.quantile(t.ravel(), share, weights=weights[chosen].repeat(t.shape[1]),
                        method="inverted_cdf")
            for t in tables
        ]  # fmt: skip

    typical = min(0.5, *quantiles(disordered, MISSES))
    refer = max(0.5, *quantiles(~disordered, 1 - FALSE_REFERRALS))
    return Thresholds(round(float(typical), 3), round(float(refer), 3))


def _healthy_ranges(voices: Sequence[Voice], measures: Floats) -> dict[str, dict[str, Any]]:
    """For each sex with enough healthy voices, and for all of them."""
    healthy, sexes = ~speakers.labels(voices), np.array([voice.sex for voice in voices])
    groups = {"all": healthy, "f": healthy & (sexes == "f"), "m": healthy & (sexes == "m")}
    return {
        name: _ranges(measures[chosen])
        for name, chosen in groups.items()
        if name == "all" or chosen.sum() >= speakers.FEWEST_SPEAKERS
    }


def _ranges(measures: Floats) -> dict[str, Any]:
    limits = np.nanpercentile(measures, RANGE_PERCENTILES, axis=(0, 1))
    clinical, bands = limits[:, : len(MEASURES)], limits[:, len(MEASURES) :]
    ranges = dict(zip(MEASURES, clinical.T.round(2).tolist(), strict=True))
    return ranges | {"gsts": bands.reshape(2, gsts.BANDS, -1).round(5).tolist()}
