"""What a set of screenings amounts to. Each speaker counts once; intervals resample speakers."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from voxpost.base.arrays import Array, Flags, Floats
from voxpost_tools.tables import markdown_table
from voxpost_tools.voice import speakers
from voxpost_tools.voice.conditions import CONDITIONS
from voxpost_tools.voice.evaluation import Outcomes

RESAMPLES = 400
PREVALENCE = 0.05
OLDER_YEARS = 40

Statistic = Callable[[int, Floats], float]


def auc(scores: Floats, disordered: Flags, weights: Floats, groups: Array | None = None) -> float:
    """The share of pairs put in the right order, within `groups` if given. NaN scores sit out."""
    ordered = pairs = 0.0
    groups = np.zeros(len(scores)) if groups is None else groups
    for group in set(groups.tolist()):
        chosen = (groups == group) & ~np.isnan(scores)
        ranks = np.unique(scores[chosen], return_inverse=True)[1]
        ill = np.bincount(ranks, (weights * disordered)[chosen])
        well = np.bincount(ranks, (weights * ~disordered)[chosen])
        ordered += ill @ (well.cumsum() - well / 2)
        pairs += ill.sum() * well.sum()
    return ordered / pairs if pairs else np.nan


def report(outcomes: Outcomes) -> str:
    """Markdown: the main figures, the errors by sex and age, and what was rejected."""
    scores = _Scores(outcomes)
    conditions = CONDITIONS[: outcomes.verdicts.shape[1]]
    rejections = [Counter(column[verdicts == "rejected"].tolist()) for column, verdicts in
                  zip(outcomes.causes.T, outcomes.verdicts.T, strict=True)]  # fmt: skip
    causes = sorted(set().union(*rejections))
    tables = {
        "": scores.main_rows(),
        "By sex and age": scores.group_rows(),
        "Recordings rejected": [
            [f"`{cause}`", *(str(count[cause]) for count in rejections)] for cause in causes
        ],
    }
    return "\n\n".join(
        markdown_table([title, *conditions], rows) for title, rows in tables.items() if rows
    )


def cross_validation_report(outcomes: Outcomes, odds: Floats) -> str:
    """`odds` is (voices, 2), before and after quantising."""
    ill, weights = speakers.labels(outcomes.voices), speakers.speaker_weights(outcomes.voices)
    before, after = (auc(column, ill, weights) for column in odds.T)
    return (
        f"{speakers.FOLDS} folds by speaker, through each fold's exported model, the vowel finder "
        "and the gate.\nCalibration and thresholds come from the training folds. Each speaker "
        "counts once; brackets hold 95% intervals.\nAUC leaves rejections out. On the clean "
        f"features it is {before:.4f} before quantising and {after:.4f} after.\n\n"
        + report(outcomes)
    )


class _Scores:
    def __init__(self, outcomes: Outcomes) -> None:
        self._outcomes, voices = outcomes, outcomes.voices
        self._ill, self._weights = speakers.labels(voices), speakers.speaker_weights(voices)
        self._ages = np.array([voice.age_years for voice in voices])
        names, speaker = np.unique([voice.speaker for voice in voices], return_inverse=True)
        draws = np.random.default_rng(0).poisson(size=(RESAMPLES, len(names)))
        self._resampled = draws[:, speaker] * self._weights

    def main_rows(self) -> list[list[str]]:
        ill, everyone = self._ill, np.ones(len(self._ill), bool)
        older = ~ill & (self._ages >= OLDER_YEARS)
        cells = np.array([f"{each.sex} {each.age_years // 10}" for each in self._outcomes.voices])
        known = ~np.isnan(self._ages) & [bool(voice.sex) for voice in self._outcomes.voices]
        shares = {
            "healthy told `refer`": self._told(~ill, "refer"),
            "healthy, 40 and over, told `refer`": self._told(older, "refer"),
            "disordered told `typical`": self._told(ill, "typical"),
            "healthy told `typical`": self._told(~ill, "typical"),
            "disordered told `refer`": self._told(ill, "refer"),
            "`unsure` or `rejected`": self._told(everyone, "unsure", "rejected"),
            "`rejected`": self._told(everyone, "rejected"),
            "at 5% prevalence, disordered among `refer`": self._predictive_value("refer"),
            "at 5% prevalence, disordered among `typical`": self._predictive_value("typical"),
        }
        return [
            self._row("AUC", self._auc(everyone, None), ".3f"),
            self._row("AUC within one sex and decade", self._auc(known, cells), ".3f"),
            *(self._row(name, share, ".1f") for name, share in shares.items()),
        ]

    def group_rows(self) -> list[list[str]]:
        sexes = np.array([voice.sex for voice in self._outcomes.voices])
        groups = {
            "women": sexes == "f",
            "men": sexes == "m",
            "under 40": self._ages < OLDER_YEARS,
            "40 and over": self._ages >= OLDER_YEARS,
        }
        errors = (("healthy", ~self._ill, "refer"), ("disordered", self._ill, "typical"))
        return [
            self._row(
                f"{label}, {name} ({self._weights[group & chosen].sum():.0f}), told `{verdict}`",
                self._told(group & chosen, verdict),
                ".1f",
            )
            for label, chosen, verdict in errors
            for name, group in groups.items()
            if (group & chosen).any()
        ]

    def _row(self, name: str, statistic: Statistic, layout: str) -> list[str]:
        row, unit = [name], "%" if layout == ".1f" else ""
        for condition in range(self._outcomes.verdicts.shape[1]):
            if np.isnan(value := statistic(condition, self._weights)):
                row.append("none")
                continue
            spread = [statistic(condition, weights) for weights in self._resampled]
            low, high = np.nanpercentile(spread, [2.5, 97.5])
            # Resampling cannot tell how uncertain "none of them" or "all of them" is.
            interval = "" if np.isclose(low, high) else f" ({low:{layout}}-{high:{layout}})"
            row.append(f"{value:{layout}}{unit}{interval}")
        return row

    def _auc(self, chosen: Flags, groups: Array | None) -> Statistic:
        probabilities = np.where(chosen[:, None], self._outcomes.probabilities, np.nan)
        return lambda column, weights: auc(probabilities[:, column], self._ill, weights, groups)

    def _told(self, chosen: Flags, *verdicts: str) -> Statistic:
        told = np.isin(self._outcomes.verdicts, verdicts)
        return lambda column, weights: _percent(
            weights @ (chosen & told[:, column]), weights @ chosen
        )

    def _predictive_value(self, verdict: str) -> Statistic:
        of_ill, of_well = self._told(self._ill, verdict), self._told(~self._ill, verdict)

        def share(column: int, weights: Floats) -> float:
            ill = PREVALENCE * of_ill(column, weights)
            return _percent(ill, ill + (1 - PREVALENCE) * of_well(column, weights))

        return share


def _percent(part: float | Floats, whole: float | Floats) -> float:
    return float(100 * part / whole) if whole else np.nan
