"""The stage on streams: how soon it finds a talker, what machines do to it, and held vowels."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from voxpost.audio.geometry import MicrophoneArray, degrees_apart
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.direction.locator import Locator
from voxpost.direction.network import CLOSE_DEG
from voxpost.pipeline import Pipeline
from voxpost.pipeline.events import DirectionEvent
from voxpost_tools.direction.evaluation.cases import LEVEL
from voxpost_tools.direction.evaluation.setups import Setup
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation import levels, microphones, rooms
from voxpost_tools.simulation.draws import Random
from voxpost_tools.simulation.sources import Sources, load_voice

HISS_DB = -30
TURN_S, MACHINE_S, CLIP_S = 1.5, 30, 3
LEAST_APART_DEG = 45


def finding_times_s(setup: Setup, count: int, pause_s: float) -> Floats:
    """(count, 2): how long a first talker, then a second after a pause, waits for a right event."""
    return np.array(parallel_map(partial(_two_waits_s, setup, pause_s), range(count), "stream"))


def machine_events(setup: Setup, minutes: float) -> int:
    """Events in one stream of machines, another one starting somewhere else every half minute."""
    seeds = range(round(60 * minutes / MACHINE_S))
    return len(_events(setup, (_machine(setup, MACHINE_S, seed) for seed in seeds)))


def machines_located(setup: Setup, count: int) -> int:
    """Short recordings of a machine alone that `locate` gives a bearing."""
    return sum(parallel_map(partial(_is_machine_located, setup), range(count), "clip"))


def vowel_errors_deg(setup: Setup, data: Path, count: int) -> Floats:
    """The worst event's error for each held-out vowel, infinite with none."""
    vowels = list(enumerate(row.path for row in Sources(data, held_out=True).vowels()[:count]))
    return np.array(parallel_map(partial(_vowel_error_deg, setup), vowels, "vowel"))


def _events(setup: Setup, blocks: Iterable[Floats]) -> list[tuple[float, float]]:
    """The time and the azimuth of each direction event of the whole pipeline."""
    found = Pipeline(MicrophoneArray(setup.positions_m)).replay(blocks)
    return [(e.time_s, e.bearing.azimuth_deg) for e in found if isinstance(e, DirectionEvent)]


def _two_waits_s(setup: Setup, pause_s: float, seed: int) -> list[float]:
    rng = np.random.default_rng([11, seed])
    place, start_s = setup.random_room(rng), 1.0
    turns: list[tuple[float, float]] = []
    samples = np.zeros((int((2 * TURN_S + pause_s + 2) * RATE), len(setup.positions_m)))
    while len(turns) < 2:
        response, azimuth_deg = place()
        if turns and degrees_apart(azimuth_deg, turns[0][1]) < LEAST_APART_DEG:
            continue
        words = setup.speech(rng, int(TURN_S * RATE))
        # An excerpt may open with a pause, which is not the stage's delay.
        words = words[np.argmax(np.abs(words) > words.std()) :]
        talk = levels.unit_rms(rooms.reverberate(levels.faded(words), response), slice(len(words)))
        samples[int(start_s * RATE) :][: len(talk)] += talk
        turns.append((start_s, azimuth_deg))
        start_s += len(words) / RATE + pause_s
    found = _events(setup, [_with_hiss(rng, samples)])
    return [_wait_s(found, *turn) for turn in turns]


def _vowel_error_deg(setup: Setup, task: tuple[int, Path]) -> float:
    """Every other vowel follows digital silence."""
    seed, vowel = task[0], load_voice(task[1])
    rng = np.random.default_rng([13, seed])
    response, azimuth_deg = setup.random_room(rng)()
    samples = levels.unit_rms(rooms.reverberate(vowel, response), slice(len(vowel)))
    samples = np.pad(samples, ((RATE, RATE // 2), (0, 0)))
    found = _events(setup, [_with_hiss(rng, samples) if seed % 2 else LEVEL * samples])
    return max((float(degrees_apart(at, azimuth_deg)) for _, at in found), default=np.inf)


def _is_machine_located(setup: Setup, seed: int) -> bool:
    return Locator(MicrophoneArray(setup.positions_m))([_machine(setup, CLIP_S, seed)]) is not None


def _machine(setup: Setup, seconds: int, seed: int) -> Floats:
    rng = np.random.default_rng([12, seed])
    samples = rooms.reverberate(setup.noise(rng, seconds * RATE), setup.random_room(rng)()[0])
    return _with_hiss(rng, levels.unit_rms(samples[: seconds * RATE]) * rng.uniform(0.3, 2))


def _with_hiss(rng: Random, samples: Floats) -> Floats:
    return (LEVEL * (samples + microphones.self_noise(rng, samples.shape, HISS_DB))).astype("f")


def _wait_s(found: list[tuple[float, float]], start_s: float, azimuth_deg: float) -> float:
    right = (at_s for at_s, at in found if degrees_apart(at, azimuth_deg) <= CLOSE_DEG)
    return next((at_s - start_s for at_s in right if at_s > start_s), np.inf)
