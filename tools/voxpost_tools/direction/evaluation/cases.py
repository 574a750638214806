"""Test cases: a second of a room's background, then half a second of one talker."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import signal

from voxpost.audio.files import AudioFile
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.textfiles import read_text
from voxpost.base.timing import RATE
from voxpost_tools.direction.evaluation.worlds import World
from voxpost_tools.direction.scenes import faded
from voxpost_tools.simulation.rooms import reverberate

LEAD_SAMPLES, TALK_SAMPLES = RATE, RATE // 2
TALK = slice(LEAD_SAMPLES, LEAD_SAMPLES + TALK_SAMPLES)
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


@dataclass(frozen=True)
class Case:
    """`samples` is (samples, microphones). A staged case also has the talker's part of them."""

    samples: Floats
    azimuth_deg: float
    talker: "Floats | None" = None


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


def recorded_cases(folder: Path, count: int | None = None) -> Iterator[Case]:
    for path, azimuth_deg in list(labelled_files(folder).items())[:count]:
        with AudioFile(path) as audio:
            yield Case(np.concatenate(list(audio.blocks())), azimuth_deg)


def staged_cases(world: World, condition: Condition, count: int) -> Iterator[Case]:
    for seed in range(count):
        rng = np.random.default_rng([7, seed])
        place = world.enter_room(rng)
        response, azimuth_deg = place()
        talker = _heard(np.pad(faded(world.speech(rng, TALK_SAMPLES)), (LEAD_SAMPLES, 0)), response)
        noise = np.zeros_like(talker)
        if condition.machines_snr_db is not None:
            for _ in range(MACHINES):
                noise += _heard(world.noise(rng, 2 * RATE), place()[0])
            noise *= 10 ** (-condition.machines_snr_db / 20) / noise.std()
        if condition.imperfect:
            gain, phase = rng.uniform(-1, 1, (2, len(world.positions_m)))
            error = (1 + 0.2 * gain) * np.exp(1j * np.radians(30) * phase)
            talker, noise = (
                (error * signal.hilbert(part, axis=0)).real for part in (talker, noise)
            )
        noise = noise + rng.standard_normal(noise.shape) * 10 ** (-condition.hiss_snr_db / 20)
        yield Case(
            (LEVEL * (talker + noise)).astype("f"), azimuth_deg, (LEVEL * talker).astype("f")
        )


def _heard(sound: Floats, response: Floats) -> Floats:
    heard = reverberate(sound, response)
    ending = heard[len(sound) - TALK.stop : len(sound)]
    return ending / (ending[TALK].std() + np.float32(1e-9))  # type: ignore[no-any-return]
