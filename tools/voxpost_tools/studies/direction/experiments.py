"""Runs every method over sectors, imperfection, SNR and frame weighting."""

import sys
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Floats
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.draws import Random
from voxpost_tools.simulation.sources import Sources
from voxpost_tools.studies.direction import baselines, room

METHODS = ("MUSIC", "LS-TDOA", "MLP", "ResNet")
SECTOR_COUNTS, RHOS, ALPHAS = (1, 6, 10), (0.0, 0.5, 1.0), (0.0, 4.0)
SNRS_DB = (-10, -5, 0, 10, 20)
#: What stays fixed while another factor is swept.
SECTORS, RHO, ALPHA = 6, 0.5, 4.0
TRAINING_SHARE = 0.7


class Scale(NamedTuple):
    samples: int
    step_deg: float
    image_order: int
    width: int
    units: int
    epochs: int


SCALES = {
    "quick": Scale(100, 6, 1, 2, 1, 1),
    "small": Scale(2500, 0.5, 10, 8, 1, 10),
    "paper": Scale(45000, 0.1, 30, 16, 4, 30),
}


class Trial(NamedTuple):
    method: str
    rho: float = RHO
    sectors: int = SECTORS
    alpha: float = ALPHA


#: Each method's signed errors in degrees, as (SNRs, samples).
Errors = dict[Trial, Floats]


class Samples(NamedTuple):
    angles_deg: Floats
    gcc: dict[float, Floats]
    music_deg: Floats


def measure_errors(data: Path, scale: Scale) -> Errors:
    errors: Errors = {}
    training_count = round(TRAINING_SHARE * scale.samples)
    for rho in RHOS:
        responses = room.paper_room(rho, scale.step_deg, scale.image_order)
        alphas = ALPHAS if rho == RHO else (ALPHA,)
        train = _samples(data, responses, training_count, alphas, test=False)
        test = _samples(data, responses, scale.samples - training_count, alphas, test=True)
        for trial in _trials(rho):
            print(trial, file=sys.stderr)
            found_deg = _predict(trial, train, test, scale)
            errors[trial] = (found_deg - test.angles_deg).reshape(-1, len(SNRS_DB)).T
    return errors


def _trials(rho: float) -> list[Trial]:
    trials = [Trial(method, rho) for method in METHODS]
    if rho == RHO:
        trials += [Trial("ResNet", sectors=count) for count in SECTOR_COUNTS]
        trials += [Trial(method, alpha=a) for method in METHODS[1:] for a in ALPHAS]
    return list(dict.fromkeys(trials))


def _predict(trial: Trial, train: Samples, test: Samples, scale: Scale) -> Floats:
    known, unknown = (train.gcc[trial.alpha], train.angles_deg), test.gcc[trial.alpha]
    if trial.method == "MUSIC":
        return test.music_deg
    if trial.method == "LS-TDOA":
        return np.array([baselines.least_squares_tdoa(gcc) for gcc in unknown])
    from voxpost_tools.studies.direction import networks  # the workers need no TensorFlow

    if trial.method == "MLP":
        return networks.train_mlp(*known, scale.epochs)(unknown)
    size = scale.width, scale.units, scale.epochs
    return networks.train_sector_resnets(*known, trial.sectors, *size)(unknown)


def _samples(
    data: Path, responses: dict[float, Floats], count: int, alphas: tuple[float, ...], *, test: bool
) -> Samples:
    """Test samples have the held-out speakers. The SNRs take turns."""
    rng, sources = np.random.default_rng(int(test)), Sources(data, held_out=test)
    angles_deg = rng.choice(np.fromiter(responses, float), count - count % len(SNRS_DB))
    tasks = list(zip(rng.spawn(count), [responses[at] for at in angles_deg], cycle(SNRS_DB)))
    features, music_deg = zip(*parallel_map(partial(_sample, sources, alphas), tasks), strict=True)
    gcc = dict(zip(alphas, np.array(features, np.float32).swapaxes(0, 1), strict=True))
    return Samples(angles_deg, gcc, np.array(music_deg))


def _sample(
    sources: Sources, alphas: tuple[float, ...], task: tuple[Random, Floats, float]
) -> tuple[list[Floats], float]:
    """The weighted GCC for each alpha and, for a test sample, MUSIC's answer."""
    rng, response, snr_db = task
    speech = sources.random_words(rng, room.LEAD_SAMPLES + room.CLIP_SAMPLES)
    clip = room.record(rng, speech, response, snr_db)
    frames, music_deg = room.gcc_phat(clip), baselines.music(clip) if sources.held_out else np.nan
    return [room.weighted_sum(frames, alpha) for alpha in alphas], music_deg
