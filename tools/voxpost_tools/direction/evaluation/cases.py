"""Test cases: a second of a room's background, then half a second of one talker."""

import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxpost.audio.files import AudioFile
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.textfiles import read_text
from voxpost.base.timing import RATE
from voxpost_tools.direction.evaluation.setups import Setup
from voxpost_tools.simulation.levels import amplitude, faded, unit_rms
from voxpost_tools.simulation.microphones import random_mismatch, self_noise, with_mismatch
from voxpost_tools.simulation.rooms import reverberate

LEAD_SAMPLES, TALK_SAMPLES = RATE, RATE // 2
TALK, WHOLE = slice(LEAD_SAMPLES, LEAD_SAMPLES + TALK_SAMPLES), slice(None)
LEVEL = 0.03
MACHINES = 3
LABELS_NAME, ARRAY_NAME = "truth.csv", "array.toml"
MAX_LABELS_BYTES = 64 << 20


class Condition(NamedTuple):
    hiss_snr_db: float
    machines_snr_db: float | None
    #: Each microphone's gain is off by up to 20% and its phase by up to 30 degrees.
    imperfect: bool


CONDITIONS = {
    "quiet": Condition(30, None, False),
    "hiss": Condition(0, None, False),
    "noisy": Condition(30, 5, False),
    "imperfect": Condition(10, None, True),
    "harsh": Condition(30, 5, True),
}


class Case(NamedTuple):
    """`samples` is (samples, microphones). A simulated case also has the talker's part of them."""

    samples: Floats
    azimuth_deg: float
    talker: "Floats | None" = None


#: Makes or reads a case when called, so that a worker can do that.
LazyCase = Callable[[], Case]


def labelled_files(folder: Path) -> dict[Path, float]:
    """The bearing of each recording that the folder's truth.csv (file, azimuth_deg) lists."""
    labels = folder / LABELS_NAME
    rows = list(csv.DictReader(read_text(labels, MAX_LABELS_BYTES).splitlines()))
    try:
        bearings = {folder / row["file"]: float(row["azimuth_deg"]) for row in rows}
        np.asarray_chkfinite(list(bearings.values()))
    except (KeyError, TypeError, ValueError) as error:
        raise VoxpostError(f"{labels}: needs the columns file and azimuth_deg, a number") from error
    return bearings


def condition_folders(scenes: Path) -> list[Path]:
    """The subfolders that have labels; the usual conditions come first, in their order."""
    folders = sorted(labels.parent for labels in scenes.glob(f"*/{LABELS_NAME}"))
    if not folders:
        raise VoxpostError(f"{scenes}: has no subfolder with a {LABELS_NAME}")
    order = [*CONDITIONS, *(folder.name for folder in folders)]
    return sorted(folders, key=lambda folder: order.index(folder.name))


def recorded_cases(folder: Path, count: int | None, microphones: slice = WHOLE) -> list[LazyCase]:
    files = list(labelled_files(folder).items())[:count]
    return [partial(_read, *file, microphones) for file in files]


def simulated_cases(setup: Setup, kind: str, count: int, span: slice = WHOLE) -> list[LazyCase]:
    """`kind` names a condition. `span` is the part of each case that is kept."""
    return [partial(_simulate, setup, CONDITIONS[kind], seed, span) for seed in range(count)]


def _read(path: Path, azimuth_deg: float, microphones: slice) -> Case:
    with AudioFile(path) as audio:
        return Case(np.concatenate(list(audio.blocks()))[:, microphones], azimuth_deg)


def _simulate(setup: Setup, condition: Condition, seed: int, span: slice) -> Case:
    rng = np.random.default_rng([7, seed])
    place = setup.random_room(rng)
    response, azimuth_deg = place()
    words = np.pad(faded(setup.speech(rng, TALK_SAMPLES)), (LEAD_SAMPLES, 0))
    talker = _at_array(words, response)
    noise = np.zeros_like(talker)
    if condition.machines_snr_db is not None:
        for _ in range(MACHINES):
            noise += _at_array(setup.noise(rng, 2 * RATE), place()[0])
        noise = amplitude(-condition.machines_snr_db) * unit_rms(noise)
    if condition.imperfect:
        gains = random_mismatch(rng, len(setup.positions_m), 0.2, 30)
        talker, noise = with_mismatch(talker, gains), with_mismatch(noise, gains)
    noise = noise + self_noise(rng, noise.shape, -condition.hiss_snr_db, np.float64)
    samples, talker = ((LEVEL * each[span]).astype("f") for each in (talker + noise, talker))
    return Case(samples, azimuth_deg, talker)


def _at_array(sound: Floats, response: Floats) -> Floats:
    """The sound's last 1.5 s, at unit RMS during the talk."""
    return unit_rms(reverberate(sound, response)[len(sound) - TALK.stop : len(sound)], TALK)
