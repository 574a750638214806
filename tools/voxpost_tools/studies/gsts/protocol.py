"""The paper's protocol: GSTS against each baseline, under three classifiers, clean and in noise."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import soxr
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import LeaveOneOut, StratifiedKFold

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Flags, Floats
from voxpost.base.timing import RATE
from voxpost.voice import gsts
from voxpost_tools.figures import panels
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.draws import seeded
from voxpost_tools.simulation.levels import amplitude
from voxpost_tools.studies import Findings
from voxpost_tools.studies.gsts import baselines, learners
from voxpost_tools.studies.gsts.cross_corpus import cross_corpus_table
from voxpost_tools.tables import markdown_table
from voxpost_tools.voice import speakers
from voxpost_tools.voice.dataset import Voice

PAPER_RATE = 25000
CUT = slice(round(gsts.SKIP_S * RATE), round((gsts.SKIP_S + gsts.WINDOW_S) * RATE))
SNRS_DB = (20, 10, 0)
BASELINES = {
    "pitch, jitter, shimmer, HNR, CPPS": baselines.acoustic,
    "MFCC": baselines.mfcc,
    "glottal flow": baselines.glottal,
    "Lyapunov exponent, correlation dimension": baselines.nonlinear,
    "the same in each band": baselines.nonlinear_by_band,
    "mel spectrogram": baselines.mel_image,
}
HEADER = ("features", "classifier", "test", "accuracy", "sensitivity", "specificity", "MCC", "ms")

Predictor = Callable[[Floats, Flags, Floats], Flags]

#: Each classifier and its folds; 0 is one for each speaker, which the slower ones cannot afford.
USUAL_TRIAL: tuple[Predictor, int] = (learners.svm, 10)
TRIALS: dict[str, list[tuple[Predictor, int]]] = {
    "GSTS": [(learners.svm, 0), (learners.bayesian_network, 0), (learners.forest, 10), USUAL_TRIAL],
    "mel spectrogram": [(learners.cnn, 3)],
}


def study(voices: Sequence[Voice], other_clinic: Sequence[Voice]) -> Findings:
    """`voices` has one recording a speaker, so leaving one out leaves one speaker out."""
    labels, extracted = speakers.labels(voices), parallel_map(_extract, voices, "voice")
    rows = []
    for name in extracted[0]:
        features, seconds = map(np.array, zip(*(each[name] for each in extracted), strict=True))
        scaled = _logs(features) if name.startswith("GSTS") else features
        for learner, folds in TRIALS.get(name, [USUAL_TRIAL]):
            scores = _scores(labels, _cross_predict(learner, scaled, labels, folds))
            trial = learner.__name__.replace("_", " "), f"{folds} folds" if folds else "one out"
            rows.append([name, *trial, *scores, f"{1e3 * np.median(seconds):.1f}"])
    report = [speakers.summary(voices), markdown_table(HEADER, rows)]
    if other_clinic:
        report.append(cross_corpus_table(voices, other_clinic))
    return Findings(report, _figure(np.array([each["GSTS"][0] for each in extracted]), labels))


def _extract(voice: Voice) -> dict[str, tuple[Floats, float]]:
    """Each feature set, and the CPU seconds that it took."""
    samples = read_mono(voice.path, PAPER_RATE)
    window = samples[: round((gsts.SKIP_S + gsts.WINDOW_S) * PAPER_RATE)]
    noise = window.std() * seeded(voice.path, "study").standard_normal(len(window))
    vowel = soxr.resample(samples, PAPER_RATE, RATE)[CUT]
    jobs: dict[str, Callable[[], Floats]] = {"GSTS": partial(gsts.gsts, window, PAPER_RATE)}
    jobs |= {name: partial(measure, vowel) for name, measure in BASELINES.items()}
    for snr_db in SNRS_DB:
        noisy = window + noise * amplitude(-snr_db)
        jobs[f"GSTS, white noise at {snr_db} dB"] = partial(gsts.gsts, noisy, PAPER_RATE)
    return {name: _timed(job) for name, job in jobs.items()}


def _timed(job: Callable[[], Floats]) -> tuple[Floats, float]:
    start = time.process_time()
    return job(), time.process_time() - start


def _logs(measures: Floats) -> Floats:
    """NR and MCS crowd toward 1, so their logs are of what is missing."""
    spread = np.abs(measures - [1, 0, 0, 1])
    return np.asarray(np.log(spread + 1e-7).reshape(len(measures), -1))


def _cross_predict(learner: Predictor, rows: Floats, labels: Flags, folds: int) -> Flags:
    splitter = StratifiedKFold(folds, shuffle=True, random_state=0) if folds else LeaveOneOut()
    predicted = np.empty_like(labels)
    for train, test in splitter.split(rows, labels):
        predicted[test] = learner(rows[train], labels[train], rows[test])
    return predicted


def _scores(labels: Flags, predicted: Flags) -> list[str]:
    right = labels == predicted
    shares = (f"{part.mean():.1%}" for part in (right, right[labels], right[~labels]))
    return [*shares, f"{matthews_corrcoef(labels, predicted):.2f}"]


def _figure(measures: Floats, labels: Flags) -> Any:
    figure, grid = panels(2, 2, sharex=True)
    centres_hz = gsts.band_centres_hz(PAPER_RATE)
    for column, axes in enumerate(grid.flat):
        for name, chosen in (("healthy", ~labels), ("disordered", labels)):
            low, middle, high = np.percentile(measures[chosen, :, column], [25, 50, 75], axis=0)
            axes.plot(centres_hz, middle, label=name)
            axes.fill_between(centres_hz, low, high, alpha=0.2)
        axes.set(title=gsts.MEASURES[column].upper(), xscale="log")
    axes.legend()
    figure.supxlabel("band centre, Hz (lines: medians; shading: quartiles)", fontsize="medium")
    return figure
