"""The held "aah": its gate, its measures and the classifier's probability."""

from typing import Any

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.voice import analysis, artefacts, avqi, gate, gsts
from voxpost.voice.aah import Stretch, find_aah, without_spoiled_end
from voxpost.voice.doubling import doubled_share
from voxpost.voice.finder import VowelFinder
from voxpost.voice.perturbation import median
from voxpost.voice.reading import mean_prominence_db
from voxpost.voice.screener import Screener
from voxpost.voice.screening import Screening, gsts_table
from voxpost.voice.takes import Take
from voxpost.voice.tasks import Task
from voxpost.voice.voice_band import voice_band
from voxpost.voice.waver import find_waver, steadied

PROMINENCE_POINTS = 48
#: A vowel this long counts in full. The odds of shorter pieces scatter with the root of the length.
SURE_SAMPLES = RATE


def find_vowels(screener: Screener, first_sample: int = 0) -> VowelFinder:
    return VowelFinder(screener.finder_model, first_sample)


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
    heard, places = voice_band(take.samples), analysis.unbroken_parts(take.samples, extent)
    stretch = find_aah(screener.gate_model, heard, places)
    figures |= _room_figures(heard, extent, stretch)
    if stretch.place != places[0]:  # the rest was another vowel
        figures["duration_s"] = round((stretch.place.stop - stretch.place.start) / RATE, 2)
    recorded = take.samples[stretch.place]
    artefact = artefacts.fault(analysis.core(recorded))  # the filter's ringing would fill a dropout
    intrusion = stretch.intrusion(figures["snr_db"], take.second_ratio)
    if cause := stretch.fault or (artefact if artefact == "gap" else intrusion):
        return Screening.because(cause, **figures)
    if artefact and gate.is_too_noisy(figures["snr_db"]):  # then no measure holds
        return Screening.because(artefact, **figures)
    analysed, waver = analysis.analyse(stretch.core, stretch.cycles), find_waver(stretch.cycles)
    measured = figures | measures(analysed, recorded) | (waver.figures() if waver else {})
    if artefact:
        return Screening.because(artefact, **measured).limited_by(artefact)
    outputs = _outputs(screener, analysed)
    if cause := gate.room_fault(figures["snr_db"], figures["decay_db"], outputs):
        return Screening.because(cause, **figures)
    if waver:
        steady = analysis.analyse(analysis.core(steadied(stretch.core, waver)))
        measured["steadied_odds"] = round(_outputs(screener, steady)["disorder"], 3)
    for_avqi = without_spoiled_end(screener.gate_model, heard, stretch, figures["snr_db"])
    measured["avqi_sums"] = avqi.vowel_sums(take.samples[for_avqi])  # it reads the last 3 s
    return screener.judge(take, outputs, measured)


def _room_figures(heard: Floats, extent: slice, stretch: Stretch) -> dict[str, float | None]:
    voiced = gate.with_lead_in(heard, extent, median(stretch.cycles.track.period_samples))
    snr_db = gate.snr_db(heard, voiced)
    if gate.is_too_noisy(snr_db) and stretch.is_clear:
        snr_db = None  # what came before had stopped
    return {"snr_db": snr_db, "decay_db": gate.decay_db(heard, extent)}


def _outputs(screener: Screener, analysed: analysis.Analysis) -> dict[str, float]:
    """A short vowel's odds are drawn towards `unsure`, because its next piece could differ."""
    outputs, middle = screener.classifier.vowel_outputs(analysed), screener.thresholds.middle_odds
    weight = min(len(analysed.samples) / SURE_SAMPLES, 1) ** 0.5
    return outputs | {"disorder": middle + weight * (outputs["disorder"] - middle)}


def measures(analysed: analysis.Analysis, recorded: Floats) -> dict[str, Any]:
    """CPPS is of the vowel as `recorded`: the hole that a low-cut leaves costs it a decibel."""
    core, pitch_hz = analysis.core(recorded), analysed.cycles.pitch_hz
    found = analysed.measures() | {"doubled_share": doubled_share(analysed)}
    found["cpps_db"] = mean_prominence_db(core, PROMINENCE_POINTS, pitch_hz)
    rounded = {name: value and round(value, 3) for name, value in found.items()}
    return {**rounded, "gsts": gsts_table(gsts.summarise(analysed.changes, RATE))}


TASK = Task('take a breath, and say "aah" now.', 3.0, find_vowels, analyse)
