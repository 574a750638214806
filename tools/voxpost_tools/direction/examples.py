"""Plays simulated scenes to the runtime's front end, and keeps what it makes of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.direction.frontend import FrontEnd, MaskNetwork
from voxpost.direction.noise_tracker import PRE_ROLL_HOPS, NoiseTracker
from voxpost_tools.direction.scenes import Director, Scene, Venue
from voxpost_tools.direction.sounds import load_sounds
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.arrays import random_array

Table: TypeAlias = dict[str, Array]

SCENES_A_VENUE = 12
ABRUPT_SHARE = 0.2
#: Stored features are int8 steps of this size.
STEP = 1 / 63


@dataclass(frozen=True)
class Setting:
    """What to simulate. With no positions, each venue has another random array."""

    data: Path
    positions_m: "Floats | None" = None
    rt60_s: float | None = None
    held_out: bool = False
    #: With walls, tables and things close by, which bend a bearing but do not hide a voice.
    mounted: bool = False

    def director(self, seed: tuple[int, int], most_microphones: int | None = None) -> Director:
        rng = np.random.default_rng([*seed, self.held_out])
        positions_m = random_array(rng) if self.positions_m is None else self.positions_m
        rt60_s = self.rt60_s and self.rt60_s * rng.uniform(0.8, 1.2)
        venue = Venue(rng, positions_m[:most_microphones], rt60_s, self.mounted)
        return Director(venue, load_sounds(self.data, self.held_out))


def simulate(venue: Callable[[tuple[int, int]], Table], scenes: int, seed: int) -> Table:
    """Join the tables of enough venues to make up `scenes`."""
    seeds = [(seed, index) for index in range(-(-scenes // SCENES_A_VENUE))]
    tables = parallel_map(venue, seeds, "room")
    # Each column is let go as it is joined, so that the whole is never held twice.
    return {name: np.concatenate([table.pop(name) for table in tables]) for name in list(tables[0])}


def joined(tables: list[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def stacked(rows: list[Table]) -> Table:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def as_steps(features: Floats) -> Array:
    return np.asarray(np.rint(features / STEP), np.int8)


def talker_scene(director: Director) -> Scene:
    """Mostly a short phrase after some background; sometimes a long one with none before it."""
    rng = director.venue.rng
    start_s, seconds = rng.uniform([0.7, 0.35], [0.95, 0.75]) if rng.random() < 0.9 else (0.1, 1.5)
    snr_db = None if rng.random() < 0.4 else rng.triangular(-3, 4, 22)
    hiss_snr_db = (
        rng.uniform(-3, 12) if rng.random() < (0.15 if snr_db else 0.5) else rng.uniform(15, 45)
    )
    return director.scene(int(start_s * RATE), int(seconds * RATE), snr_db, hiss_snr_db)


def listen(
    director: Director,
    scene: Scene,
    mask_network: MaskNetwork,
    front_end_type: type[FrontEnd] = FrontEnd,
) -> Iterator[tuple[FrontEnd, int]]:
    """Yields the front end after each hop of believed speech, with the hops that remain.

    The truth stands in for the speech detector, and is as late as a detector would be.
    """
    rng, layout = director.venue.rng, director.venue.layout
    onset, end = np.flatnonzero(scene.voice)[[0, -1]] // HOP_SAMPLES
    noticed, believed = min(onset + rng.choice([1, 1, 2]), end), min(onset + 2, end)
    # Some recordings start just before the voice, and some in the middle of it.
    abrupt = min(max(onset + rng.integers(-PRE_ROLL_HOPS - 1, 3), 0), noticed)
    first = abrupt if rng.random() < ABRUPT_SHARE else 0
    if rng.random() < 0.25:  # a file may end in the middle of a word
        scene.hops[end, rng.integers(HOP_SAMPLES) :] = 0
    noise_tracker = NoiseTracker(len(layout.positions_m))
    front_end = front_end_type(director.venue.steering, noise_tracker.background, mask_network)
    for hop in range(first, noticed):
        noise_tracker.add_noise(noise_tracker.stft(scene.hops[hop]))
    for hop in range(noticed, end + 1):
        front_end.extend(noise_tracker.add_speech(noise_tracker.stft(scene.hops[hop])))
        if hop >= believed:
            yield front_end, end - hop
