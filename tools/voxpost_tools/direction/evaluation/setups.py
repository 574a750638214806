"""Where test sounds are played: simulated rooms for any array, or the one measured room."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from voxpost.base.arrays import Floats
from voxpost_tools.corpus import recordings
from voxpost_tools.direction.sounds import random_noise
from voxpost_tools.simulation.draws import Random, Source, choose
from voxpost_tools.simulation.editing import looped_excerpt, loud_excerpt
from voxpost_tools.simulation.rooms import Room, measured_positions_m, measurements
from voxpost_tools.simulation.sources import Sources, load

#: Which of the held-out noises are played in the measured room.
TEST_NOISES = ("copy_machine", "running_tap")

#: Gives a random place in one room: its (taps, microphones) response, and its azimuth.
Placer = Callable[[], tuple[Floats, float]]


class Setup(NamedTuple):
    positions_m: Floats
    random_room: Callable[[Random], Placer]
    speech: Source
    noise: Source


def simulated_setup(data: Path, positions_m: Floats) -> Setup:
    """RT60 0.3 to 0.8 s; sources 1 to 3 m away, level with the array; held-out recordings."""
    sources, rooms = Sources(data, held_out=True), partial(_simulated_room, positions_m)
    return Setup(positions_m, rooms, sources.random_words, partial(random_noise, sources))


def measured_setup(data: Path, noises: Sequence[Path] = ()) -> Setup:
    """The test room and the test speakers, with TEST_NOISES unless other recordings are given."""
    talk = [row.path for row in recordings(data, "speech/arctic")]
    noises = noises or [Sources(data, held_out=True).noises()[kind] for kind in TEST_NOISES]
    return Setup(
        measured_positions_m(data),
        partial(_measured_room, data),
        lambda rng, samples: loud_excerpt(rng, load(choose(rng, talk)), samples),
        lambda rng, samples: looped_excerpt(rng, load(choose(rng, noises)), samples),
    )


def _simulated_room(positions_m: Floats, rng: Random) -> Placer:
    room = Room(rng, positions_m, rng.uniform(0.3, 0.8))
    return lambda: (room.response(at_deg := rng.uniform(0, 360), rng.uniform(1, 3)), at_deg)


def _measured_room(data: Path, rng: Random) -> Placer:
    room = choose(rng, measurements(data)).room
    places = [(each.response, each.azimuth_deg) for each in measurements(data) if each.room == room]
    return partial(choose, rng, places)
