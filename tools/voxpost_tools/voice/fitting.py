"""Fits the screening model: an ensemble, its calibration, its thresholds and its healthy ranges."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from voxpost.base.arrays import Flags, Floats
from voxpost.voice import classifier, features, gsts
from voxpost.voice.classifier import Thresholds, standardised
from voxpost.voice.screening import MEASURES
from voxpost_tools import export
from voxpost_tools.voice import speakers
from voxpost_tools.voice.dataset import Voice
from voxpost_tools.voice.examples import USABLE, VARIANTS, Examples, fourier_atoms
from voxpost_tools.voice.networks import Dense, fit_dense, side_by_side

#: In the worst condition, the share of healthy voices referred and of disordered ones passed.
FALSE_REFERRALS, MISSES = 0.097, 0.148
CALIBRATED_CONDITIONS = ("clean", "near", "far")
HIDDEN_UNITS = 32
#: Strong, because there are few voices and their labels are noisy.
DECAY, DROPOUT = 0.02, 0.4
ROOM_DECAY = 3e-4
ROWS_SHOWN = 80_000
CLEAN_WEIGHT = 2.5
TOTAL_SHARE, SHRINKAGE = 0.15, 0.15
RANGE_PERCENTILES = (5, 95)


class Fitted(NamedTuple):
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
        model = self.network.flatbuffer()
        export.save_model(path, model, classifier.KIND, metadata, attachments, overwrite=overwrite)


def fit(voices: Sequence[Voice], examples: Examples) -> Fitted:
    """One member a fold. Their out-of-fold scores set the calibration and the thresholds."""
    usable = examples.features[:, USABLE]
    scaling = np.array([usable.mean(axis=(0, 1)), usable.std(axis=(0, 1)) + 1e-3], np.float32)
    rows = standardised(examples.features, scaling)
    disordered = speakers.labels(voices)
    weights = speakers.balanced_weights(voices, within_sex=True)
    members, unseen = [], np.empty(rows.shape[:2])
    for seed, (train, test) in enumerate(speakers.folds(voices, seed=0)):
        members.append(_fit_member(rows[train][:, USABLE], disordered[train], weights[train], seed))
        unseen[test] = members[-1](rows[test])[..., 0]
    slope, intercept = _calibration(voices, unseen[:, np.isin(VARIANTS, CALIBRATED_CONDITIONS)])
    # The members' mean and its calibration are linear, so they fold into the last layer.
    ensemble, mean = side_by_side(members), np.full((len(members), 1), slope / len(members))
    ensemble.weights[-1] = ensemble.weights[-1] @ mean
    ensemble.biases[-1] = ensemble.biases[-1] @ mean + intercept
    return Fitted(
        side_by_side([ensemble, _fit_room_classifier(rows)]),
        scaling,
        _thresholds(voices, expit(slope * unseen + intercept)),
        _healthy_ranges(voices, examples.measures[:, VARIANTS == "near"]),
    )


def _fit_member(rows: Floats, disordered: Flags, weights: Floats, seed: int) -> Dense:
    """`rows` is (voices, usable variants, features)."""
    rng, whitening, variants = np.random.default_rng(seed), _whitening(rows), rows.shape[1]
    emphasis = np.outer(weights, np.where(VARIANTS[USABLE] == "clean", CLEAN_WEIGHT, 1)).ravel()
    count = min(ROWS_SHOWN, 40 * len(emphasis))
    picks = rng.choice(len(emphasis), count, p=emphasis / emphasis.sum())
    shown = (rows.reshape(-1, rows.shape[2]) @ (whitening / np.float32(1 - DROPOUT)))[picks]
    shown *= rng.random(shown.shape, np.float32) > DROPOUT
    network = fit_dense(
        shown, disordered[picks // variants], None, hidden=(HIDDEN_UNITS,), decay=DECAY, epochs=1,
        seed=seed,
    )  # fmt: skip
    network.weights[0] = whitening @ network.weights[0]
    return network


def _whitening(rows: Floats) -> Floats:
    """Shrinks the directions in which one voice changes from room to room."""
    size = rows.shape[2]
    within = np.cov((rows - rows.mean(axis=1, keepdims=True)).reshape(-1, size).T)
    values, vectors = np.linalg.eigh(within + TOTAL_SHARE * np.cov(rows.reshape(-1, size).T))
    matrix = ((vectors / np.sqrt(values + SHRINKAGE)) @ vectors.T).astype(np.float32)
    return np.asarray(matrix / (rows @ matrix).std())


def _fit_room_classifier(rows: Floats) -> Dense:
    """Whether a room is too noisy or too echoic, from the vowel alone. Rough rooms are neither."""
    clear = VARIANTS != "rough"
    labels = np.tile(np.c_[VARIANTS == "noisy", VARIANTS == "echoic"][clear], (len(rows), 1))
    flat = rows[:, clear].reshape(len(labels), -1)
    epochs = min(2 * ROWS_SHOWN // len(flat) + 1, 100)
    return fit_dense(flat, labels, None, hidden=(HIDDEN_UNITS,), decay=ROOM_DECAY, epochs=epochs)


def _calibration(voices: Sequence[Voice], odds: Floats) -> tuple[float, float]:
    """Platt scaling, at equal priors."""
    disordered, weights = speakers.labels(voices), speakers.balanced_weights(voices)
    line = LogisticRegression().fit(
        odds.reshape(-1, 1), disordered.repeat(odds.shape[1]), weights.repeat(odds.shape[1])
    )
    return float(line.coef_[0, 0]), float(line.intercept_[0])


def _thresholds(voices: Sequence[Voice], probabilities: Floats) -> Thresholds:
    disordered, weights = speakers.labels(voices), speakers.speaker_weights(voices)

    def quantiles(chosen: Flags, share: float) -> list[Any]:
        tables = [probabilities[chosen][:, name == VARIANTS] for name in CALIBRATED_CONDITIONS]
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
