"""Plays simulated scenes to the runtime's front end, and keeps what it makes of them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.direction.frontend import SHORT_HOPS, WINDOW_HOPS, FrontEnd, MaskNetwork
from voxpost.direction.geometry import Layout
from voxpost.direction.noise_tracker import PRE_ROLL_HOPS, NoiseTracker
from voxpost.direction.planes import Planes
from voxpost_tools.direction.sounds import random_noise, random_voice
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.array_scenes import ArrayRoom, Scene
from voxpost_tools.simulation.arrays import random_array
from voxpost_tools.simulation.draws import choose
from voxpost_tools.simulation.sources import Sources

#: Examples, as columns by name.
Table: TypeAlias = dict[str, Array]
#: Draws one scene in a room, and gives its rows.
RowMaker: TypeAlias = Callable[[ArrayRoom, Sources], list[Table]]
AnyFrontEnd = TypeVar("AnyFrontEnd", bound=FrontEnd)

SCENES_PER_ROOM = 12
ABRUPT_SHARE, SHORT_SHARE = 0.2, 0.15
#: Stored features are int8 steps of this size.
STEP = 1 / 63


class SceneOptions(NamedTuple):
    """With no positions, each room has another random array."""

    sources: Sources
    positions_m: "Floats | None" = None
    rt60_s: float | None = None
    #: With walls, tables and objects close by, which bend a bearing but do not hide a voice.
    mounted: bool = False
    #: Each room's array is cut down to one of these sizes.
    most_microphones: tuple[int, ...] = (16,)


def simulate(make_rows: RowMaker, options: SceneOptions, scenes: int, seed: int) -> Table:
    """Join the rows of enough rooms to make up `scenes`."""
    rooms = range(-(-scenes // SCENES_PER_ROOM))
    return joined(parallel_map(partial(_room_table, make_rows, options, seed), rooms, "room"))


def joined(tables: list[Table]) -> Table:
    """Empties the tables column by column, so that the whole is never held twice."""
    return {name: np.concatenate([table.pop(name) for table in tables]) for name in list(tables[0])}


def stacked(rows: list[Table]) -> Table:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def as_steps(features: Floats) -> Array:
    return np.asarray(np.rint(features / STEP), np.int8)


def resnet_examples(options: SceneOptions, mask_network: MaskNetwork, scenes: int) -> Table:
    return simulate(partial(_resnet_rows, mask_network), options, scenes, seed=3)


def resnet_row(planes: Planes, layout: Layout, azimuth_deg: float) -> Table:
    """The planes, and the bearing on their grid."""
    return {
        "maps": as_steps(planes.maps),
        "context": planes.context,
        "turn_deg": np.array((azimuth_deg - layout.axis_deg) % 360, np.float32),
        "ambiguous": np.array(layout.ambiguous),
    }


def talker_scene(room: ArrayRoom, sources: Sources) -> Scene:
    """Mostly a short phrase after some background; sometimes a long one with none before it."""
    rng = room.rng
    start_s, seconds = rng.uniform([0.7, 0.35], [0.95, 0.75]) if rng.random() < 0.9 else (0.1, 1.5)
    snr_db = None if rng.random() < 0.4 else rng.triangular(-3, 4, 22)
    hiss_snrs_db = (-3, 12) if rng.random() < (0.15 if snr_db else 0.5) else (15, 45)
    words = random_voice(sources, rng, int(seconds * RATE))
    return room.scene(words, int(start_s * RATE), snr_db, rng.uniform(*hiss_snrs_db))


def feed(
    room: ArrayRoom, scene: Scene, mask_network: MaskNetwork, kind: type[AnyFrontEnd]
) -> Iterator[tuple[AnyFrontEnd, int]]:
    """Yields a front end and the hops that remain, after each hop confirmed as speech.

    The scene's truth stands in for the VAD, and is made as late as the VAD would be.
    """
    rng, hops = room.rng, room.hops(scene.talker + scene.noise)
    noise_tracker = NoiseTracker(len(room.layout.positions_m))
    front_end = kind(room.steering, noise_tracker.background, mask_network)
    onset, end = np.flatnonzero(scene.voice)[[0, -1]] // HOP_SAMPLES
    detected, confirmed = min(onset + rng.choice([1, 1, 2]), end), min(onset + 2, end)
    # Some recordings start just before the voice, and some in the middle of it.
    abrupt = min(max(onset + rng.integers(-PRE_ROLL_HOPS - 1, 3), 0), detected)
    first = abrupt if rng.random() < ABRUPT_SHARE else 0
    if rng.random() < 0.25:  # a file may end in the middle of a word
        hops[end, rng.integers(HOP_SAMPLES) :] = 0
    for hop in range(first, detected):
        noise_tracker.add_noise(noise_tracker.stft(hops[hop]))
    for hop in range(detected, end + 1):
        front_end.extend(noise_tracker.add_speech(noise_tracker.stft(hops[hop])))
        if hop >= confirmed:
            yield front_end, end - hop


def _room_table(make_rows: RowMaker, options: SceneOptions, seed: int, index: int) -> Table:
    rng = np.random.default_rng([seed, index, options.sources.held_out])
    positions_m = random_array(rng) if options.positions_m is None else options.positions_m
    positions_m = positions_m[: choose(rng, options.most_microphones)]
    rt60_s = options.rt60_s * rng.uniform(0.8, 1.2) if options.rt60_s else rng.uniform(0.15, 0.9)
    noise = partial(random_noise, options.sources)
    room = ArrayRoom(rng, positions_m, noise, rt60_s, mounted=options.mounted)
    return stacked(
        [row for _ in range(SCENES_PER_ROOM) for row in make_rows(room, options.sources)]
    )


def _resnet_rows(mask_network: MaskNetwork, room: ArrayRoom, sources: Sources) -> list[Table]:
    scene, rows = talker_scene(room, sources), []
    azimuth_deg = room.apparent_deg(scene.place)
    for front_end, remaining in feed(room, scene, mask_network, FrontEnd):
        if remaining % 3 == 0:
            hops = SHORT_HOPS if room.rng.random() < SHORT_SHARE else WINDOW_HOPS
            rows.append(resnet_row(front_end.planes(hops), room.layout, azimuth_deg))
    return rows
