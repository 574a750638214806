"""The stage on streams: how soon it finds a talker, what machines do to it, and held vowels."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from voxpost.audio.geometry import MicrophoneArray, degrees_apart
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.direction.locator import Locator
from voxpost.direction.network import CLOSE_DEG
from voxpost.pipeline import Pipeline
from voxpost.pipeline.events import DirectionEvent
from voxpost_tools.direction.evaluation.cases import LEVEL
from voxpost_tools.direction.evaluation.worlds import World
from voxpost_tools.direction.scenes import faded
from voxpost_tools.simulation.rooms import reverberate

HISS = 10 ** (-30 / 20)
TURN_S, MACHINE_S, CLIP_S = 1.5, 30, 3
LEAST_APART_DEG = 45

Random = np.random.Generator


def events(world: World, blocks: Iterable[Floats]) -> list[tuple[float, float]]:
    """The time and the azimuth of each direction event of the whole pipeline."""
    found = Pipeline(MicrophoneArray(world.positions_m)).replay(blocks)
    return [(e.time_s, e.bearing.azimuth_deg) for e in found if isinstance(e, DirectionEvent)]


def finding_times_s(world: World, count: int, pause_s: float) -> Floats:
    """(count, 2): how long a first talker, then a second after a pause, waits for a right event."""
    waits = []
    for seed in range(count):
        rng = np.random.default_rng([11, seed])
        place, start_s = world.enter_room(rng), 1.0
        turns: list[tuple[float, float]] = []
        heard = np.zeros((int((2 * TURN_S + pause_s + 2) * RATE), len(world.positions_m)))
        while len(turns) < 2:
            response, azimuth_deg = place()
            if turns and degrees_apart(azimuth_deg, turns[0][1]) < LEAST_APART_DEG:
                continue
            words = _from_onset(world.speech(rng, int(TURN_S * RATE)))
            talk, start = reverberate(faded(words), response), int(start_s * RATE)
            heard[start : start + len(talk)] += talk / talk[: len(words)].std()
            turns.append((start_s, azimuth_deg))
            start_s += len(words) / RATE + pause_s
        found = events(world, [_with_hiss(rng, heard)])
        waits.append([_wait_s(found, *turn) for turn in turns])
    return np.array(waits)


def machine_events(world: World, minutes: float) -> int:
    """Events while machines run, another one starting somewhere else every half minute."""
    return len(events(world, _machines(world, round(60 * minutes / MACHINE_S), MACHINE_S)))


def machines_located(world: World, count: int) -> int:
    """Short recordings of a machine alone that `locate` gives a bearing."""
    locate = Locator(MicrophoneArray(world.positions_m))
    return sum(locate([clip]) is not None for clip in _machines(world, count, CLIP_S))


def vowel_errors_deg(world: World, vowels: Sequence[Floats]) -> Floats:
    """The worst event's error for each vowel, infinite with none. Half follow digital silence."""
    errors = []
    for seed, vowel in enumerate(vowels):
        rng = np.random.default_rng([13, seed])
        response, azimuth_deg = world.enter_room(rng)()
        heard = reverberate(vowel, response)
        heard = np.pad(heard / heard[: len(vowel)].std(), ((RATE, RATE // 2), (0, 0)))
        found = events(world, [_with_hiss(rng, heard) if seed % 2 else LEVEL * heard])
        errors.append(max((degrees_apart(at, azimuth_deg) for _, at in found), default=np.inf))
    return np.array(errors)


def _machines(world: World, count: int, seconds: int) -> Iterator[Floats]:
    for seed in range(count):
        rng = np.random.default_rng([12, seed])
        heard = reverberate(world.noise(rng, seconds * RATE), world.enter_room(rng)()[0])
        heard = heard[: seconds * RATE]
        yield _with_hiss(rng, heard / (heard.std() + 1e-9) * rng.uniform(0.3, 2))


def _from_onset(words: Floats) -> Floats:
    """An excerpt may open with a pause, which is not the stage's delay."""
    return words[np.argmax(np.abs(words) > words.std()) :]


def _with_hiss(rng: Random, heard: Floats) -> Floats:
    return (LEVEL * (heard + HISS * rng.standard_normal(heard.shape, np.float32))).astype("f")


def _wait_s(found: list[tuple[float, float]], start_s: float, azimuth_deg: float) -> float:
    right = (at_s for at_s, at in found if degrees_apart(at, azimuth_deg) <= CLOSE_DEG)
    return next((at_s - start_s for at_s in right if at_s > start_s), np.inf)
