"""Runs every method over sectors, imperfection, SNR and frame weighting."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np

from voxpost.base.arrays import Floats
from voxpost_tools.direction.sounds import load_sounds
from voxpost_tools.studies.direction import baselines, networks, room

SECTOR_COUNTS, RHOS, ALPHAS = (1, 6, 10), (0.0, 0.5, 1.0), (0.0, 4.0)
SNRS_DB = (-10, -5, 0, 10, 20)
#: What stays fixed while another factor is swept.
SECTORS, RHO, ALPHA = 6, 0.5, 4.0
TRAINING_SHARE = 0.7

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scale:
    samples: int
    step_deg: float
    image_order: int
    width: int
    units: int
    epochs: int


SCALES = {
    "small": Scale(2500, 0.5, 10, 8, 1, 10),
    "paper": Scale(45000, 0.1, 30, 16, 4, 30),
}


class Key(NamedTuple):
    method: str
    rho: float = RHO
    sectors: int = SECTORS
    alpha: float = ALPHA


#: Each method's signed errors in degrees, as (SNRs, samples).
Errors = dict[Key, Floats]


@dataclass(frozen=True)
class Samples:
    angles_deg: Floats
    gcc: dict[float, Floats]
    music_deg: Floats


def run_study(data: Path, scale: Scale) -> Errors:
    errors: Errors = {}
    keras.utils.set_random_seed(0)
    training_count = round(TRAINING_SHARE * scale.samples)
    for rho in RHOS:
        heard = room.paper_room(rho, scale.step_deg, scale.image_order)
        alphas = ALPHAS if rho == RHO else (ALPHA,)
        train = _samples(data, heard, training_count, alphas, test=False)
        test = _samples(data, heard, scale.samples - training_count, alphas, test=True)
        for key in _keys(rho):
            log.info("%s", key)
            found_deg = _predict(key, train, test, scale)
            errors[key] = (found_deg - test.angles_deg).reshape(-1, len(SNRS_DB)).T
    return errors


def _keys(rho: float) -> list[Key]:
    keys = [Key(method, rho) for method in ("MUSIC", "LS-TDOA", "MLP", "ResNet")]
    if rho == RHO:
        keys += [Key("ResNet", sectors=count) for count in SECTOR_COUNTS]
        keys += [Key(method, alpha=a) for method in ("LS-TDOA", "MLP", "ResNet") for a in ALPHAS]
    return list(dict.fromkeys(keys))


def _predict(key: Key, train: Samples, test: Samples, scale: Scale) -> Floats:
    known, unknown = (train.gcc[key.alpha], train.angles_deg), test.gcc[key.alpha]
    if key.method == "MUSIC":
        return test.music_deg
    if key.method == "LS-TDOA":
        return np.array([baselines.least_squares_tdoa(gcc) for gcc in unknown])
    if key.method == "MLP":
        return networks.train_mlp(*known, scale.epochs)(unknown)
    size = scale.width, scale.units, scale.epochs
    return networks.train_sector_resnets(*known, key.sectors, *size)(unknown)


def _samples(
    data: Path, heard: room.PaperRoom, count: int, alphas: tuple[float, ...], *, test: bool
) -> Samples:
    """Test samples have other speakers than training samples. The SNRs take turns."""
    rng, sounds = np.random.default_rng(int(test)), load_sounds(data, test)
    angles = rng.integers(len(heard.angles_deg), size=count - count % len(SNRS_DB))
    features, music_deg = [], []
    for index, angle in enumerate(angles):
        speech = sounds.speech(rng, room.LEAD_SAMPLES + room.CLIP_SAMPLES)
        clip = heard.hear(rng, angle, speech, SNRS_DB[index % len(SNRS_DB)])
        frames = room.gcc_phat(clip)
        features.append([room.weighted_sum(frames, alpha) for alpha in alphas])
        if test:
            music_deg.append(baselines.music(clip))
    gcc = dict(zip(alphas, np.array(features, np.float32).swapaxes(0, 1), strict=True))
    return Samples(heard.angles_deg[angles], gcc, np.array(music_deg))
