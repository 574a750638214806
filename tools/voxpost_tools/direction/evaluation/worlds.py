"""Where test sounds are played: simulated rooms for any array, or the one measured room."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from voxpost.audio.files import AudioFile, read_mono
from voxpost.base.arrays import Floats
from voxpost_tools import corpus
from voxpost_tools.direction.sounds import load_sounds, loud_excerpt
from voxpost_tools.simulation.rooms import Room

MEASURED_ROOM, TEST_SPEECH = "rooms/r3vival", "speech/arctic"

Random = np.random.Generator
#: Gives a random place in one room: its (taps, microphones) response, and its azimuth.
Placer = Callable[[], tuple[Floats, float]]
Source = Callable[[Random, int], Floats]


@dataclass(frozen=True)
class World:
    positions_m: Floats
    enter_room: Callable[[Random], Placer]
    speech: Source
    noise: Source


def simulated_world(data: Path, positions_m: Floats) -> World:
    """RT60 0.3 to 0.8 s; sources 1 to 3 m away, level with the array; held-out speakers."""

    def enter_room(rng: Random) -> Placer:
        room = Room(rng, positions_m, rng.uniform(0.3, 0.8))

        def place() -> tuple[Floats, float]:
            azimuth_deg = rng.uniform(0, 360)
            return room.response(azimuth_deg, rng.uniform(1, 3)), azimuth_deg

        return place

    sounds = load_sounds(data, True)
    return World(positions_m, enter_room, sounds.speech, sounds.noise)


def measured_world(data: Path, noise_kinds: Sequence[str]) -> World:
    """The test room and the test speakers, with these recorded noises."""
    responses = corpus.recordings(data, MEASURED_ROOM)
    talk = [row.path for row in corpus.recordings(data, TEST_SPEECH)]
    noises = [corpus.noise_files(data)[kind] for kind in noise_kinds]

    def enter_room(rng: Random) -> Placer:
        setting = responses[rng.integers(len(responses))].columns["room"]
        places = [row for row in responses if row.columns["room"] == setting]

        def place() -> tuple[Floats, float]:
            row = places[rng.integers(len(places))]
            with AudioFile(row.path) as audio:
                return np.concatenate(list(audio.blocks())), float(row.columns["azimuth_deg"])

        return place

    def speech(rng: Random, samples: int) -> Floats:
        utterance = _recording(talk[rng.integers(len(talk))])
        return loud_excerpt(rng, utterance / utterance.std(), samples)

    def noise(rng: Random, samples: int) -> Floats:
        recording = _recording(noises[rng.integers(len(noises))])
        return recording.take(np.arange(samples) + rng.integers(len(recording)), mode="wrap")

    array = json.loads((data / MEASURED_ROOM / "array.json").read_text())
    return World(np.array(array["mics_xyz_m"]), enter_room, speech, noise)


_recording = cache(read_mono)
