"""The sounds that the gate is tested on, from one side of the held-out list."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxpost.audio.boards import load_board
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.voice.protocol import VOWEL
from voxpost.voice.voice_band import voice_band
from voxpost_tools.simulation import scenes
from voxpost_tools.simulation.draws import Random, choose
from voxpost_tools.simulation.editing import loud_excerpt
from voxpost_tools.simulation.levels import amplitude, faded, unit_rms
from voxpost_tools.simulation.microphones import random_mismatch, self_noise, with_mismatch
from voxpost_tools.simulation.rooms import Room, reverberate
from voxpost_tools.simulation.sources import load, load_voice
from voxpost_tools.voice.held_sounds import held_part

BOARD = "respeaker-4mic"
INTRUDERS = ("a talker", 'a second "aah"', "a noise")
DOWN_DB = (0, 15)
ROOM_SNR_DB = 45


class Intruders(NamedTuple):
    """The recordings for each of INTRUDERS."""

    talks: Sequence[Path]
    aahs: Sequence[Path]
    noises: Sequence[Path]


class Scene(NamedTuple):
    """(samples, microphones) of a voice alone, and with each of INTRUDERS `down_db` under it."""

    alone: Floats
    intruded: list[Floats]
    down_db: list[float]


def scene(rng: Random, path: Path, intruders: Intruders, task: str = VOWEL) -> Scene:
    """The subject is near. The intruder is elsewhere, and sounds only while the subject does."""
    voice = held_part(path)[: (3 if task == VOWEL else 10) * RATE]
    positions_m = load_board(BOARD).array.positions_m
    room, azimuth_deg = Room(rng, positions_m, rng.uniform(0.3, 0.7)), rng.uniform(0, 360)
    gains = random_mismatch(rng, len(positions_m), 0.1, 3)

    def heard(sound: Floats, turn_deg: float, distance_m: float) -> Floats:
        response = room.response(azimuth_deg + turn_deg, distance_m)
        wet = reverberate(np.pad(faded(sound), (scenes.BEFORE_SAMPLES, RATE)), response)
        wet = wet[: scenes.BEFORE_SAMPLES + len(voice) + RATE]
        level = voice_band(wet[scenes.BEFORE_SAMPLES :, 0][: len(voice)]).std()
        return np.asarray(with_mismatch(wet, gains) * scenes.SOUND_RMS / level, np.float32)

    alone = heard(voice, 0, rng.uniform(0.3, 0.8))
    alone += scenes.SOUND_RMS * self_noise(rng, alone.shape, -ROOM_SNR_DB)
    down_db = rng.uniform(*DOWN_DB, len(INTRUDERS)).tolist()
    others = [
        amplitude(-level_db) * heard(sound, rng.uniform(40, 320), rng.uniform(0.8, 2.5))
        for level_db, sound in zip(down_db, _sounds(rng, path, intruders, len(voice)), strict=True)
    ]
    return Scene(alone, [alone + other for other in others], down_db)


def _sounds(rng: Random, subject: Path, intruders: Intruders, samples: int) -> list[Floats]:
    aah = held_part(choose(rng, [path for path in intruders.aahs if path != subject]))
    words = loud_excerpt(rng, load_voice(choose(rng, intruders.talks)), samples)
    clip = load(choose(rng, intruders.noises))
    noise = loud_excerpt(rng, clip[clip != 0], samples)  # many clips are padded with silence
    return [unit_rms(np.pad(x, (0, samples), "reflect")[:samples]) for x in (words, aah, noise)]
