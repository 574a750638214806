"""The held "aah": its gate, its measures and the classifier's probability."""

from math import tanh
from typing import Any

import numpy as np

from voxpost.base.timing import RATE
from voxpost.voice import analysis, artefacts, gate, gsts
from voxpost.voice.finder import VowelFinder
from voxpost.voice.screener import Screener
from voxpost.voice.screening import Screening, gsts_table
from voxpost.voice.takes import Take
from voxpost.voice.tasks import Task


def find_vowels(screener: Screener) -> VowelFinder:
    return VowelFinder(screener.finder_model)


def analyse(take: Take, screener: Screener) -> Screening:
    extent = slice(*take.span.indices(len(take.samples))[:2])
    if extent.stop > extent.start and len(take.samples) >= gate.SHORTEST_S * RATE:
        extent = analysis.exact_extent(take.samples, extent)
    duration_s = take.duration_s(extent)
    figures = {"duration_s": round(duration_s, 2)}
    if duration_s < gate.SHORTEST_S:
        return Screening.because("too_short", None, **figures)
    if not np.ptp(take.samples[extent]):
        return Screening.because("silence", None, **figures)
    return _classify(take, extent, screener, figures)


def _classify(take: Take, extent: slice, screener: Screener, figures: dict[str, Any]) -> Screening:
    snr_db, decay_db = gate.snr_db(take.samples, extent), gate.decay_db(take.samples, extent)
    figures |= {"snr_db": _rounded(snr_db, 1), "decay_db": _rounded(decay_db, 1)}
    core = analysis.core(take.samples[extent])
    if cause := gate.spectrum_fault(core) or artefacts.fault(core):
        return Screening.because(cause, None, **figures)
    analysed = analysis.analyse(core)
    odds = screener.classifier.odds(analysed)
    if cause := gate.room_fault(snr_db, decay_db, odds.noise, odds.echo):
        return Screening.because(cause, None, **figures)
    figures |= {name: _rounded(value, 3) for name, value in analysed.measures().items()}
    figures["gsts"] = gsts_table(gsts.summarise(analysed.changes, RATE))
    return screener.verdict([round((1 + tanh(odds.disorder / 2)) / 2, 4)], take.age_years, figures)


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)


TASK = Task('take a breath, and say "aah" now.', 3.0, find_vowels, analyse)
