"""A result's measures, from those of its takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from voxpost.voice import avqi
from voxpost.voice.perturbation import median
from voxpost.voice.screening import MEASURES, SPEECH_MEASURES, Screening, gsts_table

RECORDING_FIGURES = ("duration_s", "snr_db", "decay_db", "clipped_share")


def pooled_figures(vowels: Sequence[Screening], readings: Sequence[Screening]) -> dict[str, Any]:
    """Medians. The recording's own figures are the vowels', if there are any."""
    figures = {
        **_medians(vowels or readings, RECORDING_FIGURES),
        **pooled_measures(vowels, readings),
        **_avqi(*([take for take in takes if take.avqi_sums] for takes in (vowels, readings))),
        "speech_s": round(sum(take.speech_s or 0 for take in readings), 2) or None,
    }
    tables = [take.gsts for take in vowels if take.gsts]
    if len(tables) > 1:
        tables = [gsts_table(np.median(tables, axis=0))]
    return figures | {"gsts": next(iter(tables), None)}


def pooled_measures(vowels: Sequence[Screening], readings: Sequence[Screening]) -> dict[str, Any]:
    of_vowels = *MEASURES, "doubled_share", "waver_hz", "waver_cents"
    return _medians(vowels, of_vowels) | _medians(readings, SPEECH_MEASURES)


def _medians(takes: Sequence[Screening], names: Sequence[str]) -> dict[str, float | None]:
    known = {name: [x for t in takes if (x := getattr(t, name)) is not None] for name in names}
    return {name: round(median(np.array(x)), 4) if x else None for name, x in known.items()}


def _avqi(vowels: list[Screening], readings: list[Screening]) -> dict[str, Any]:
    """A result of one task keeps its middle take's sums, for when the other task is added."""
    if vowels and readings:
        return {"avqi": avqi.avqi(*([t.avqi_sums or () for t in x] for x in (vowels, readings)))}
    ordered = sorted(vowels + readings, key=lambda take: take.probability or 0)
    return {"avqi_sums": ordered[len(ordered) // 2].avqi_sums if ordered else None}
