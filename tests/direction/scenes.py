"""Synthetic talkers and machines, as an array hears them."""

import functools

import numpy as np

from voxpost.audio.geometry import MicrophoneArray
from voxpost.audio.hops import whole_hops
from voxpost.base.timing import HOP_S, RATE
from voxpost.direction.estimator import DirectionModels
from voxpost.direction.geometry import unit_vectors
from voxpost.direction.locator import Locator
from voxpost.direction.stage import DirectionStage
from voxpost_tools.simulation import voices
from voxpost_tools.simulation.rooms import Room, reverberate

SQUARE = 0.04 * unit_vectors(np.arange(4) * 90)
RING = 0.046 * unit_vectors(np.arange(6) * 60)
LINE = np.outer([-0.075, -0.025, 0.025, 0.075], [1, 0, 0])
LEVEL, HISS = 0.03, 0.0005

models = functools.cache(DirectionModels)


def heard(sound, azimuth_deg, positions_m=SQUARE, start_s=0.0, seconds=None, *, seed=0, **place):
    """The sound from `start_s` on, in a scene of `seconds`."""
    room = Room(np.random.default_rng(seed), positions_m, 0.35)
    played = reverberate(sound, room.response(azimuth_deg, **{"distance_m": 1.2, **place}))
    start = round(start_s * RATE)
    end = round(seconds * RATE) if seconds else start + len(sound)
    return np.pad(played * LEVEL / played[: len(sound)].std(), [(start, end), (0, 0)])[:end]


def talk(
    azimuth_deg, positions_m=SQUARE, start_s=1.0, talk_s=1.0, seconds=None, *, seed=0, **place
):
    words = voices.speech(np.random.default_rng(seed), talk_s, 110 + 40 * (seed % 4))
    return heard(words, azimuth_deg, positions_m, start_s, seconds, seed=seed, **place)


def with_hiss(samples):
    return (samples + np.random.default_rng(1).normal(0, HISS, samples.shape)).astype(np.float32)


def locate(samples, positions_m=SQUARE):
    return Locator(MicrophoneArray(positions_m), models=models())([with_hiss(samples)])


def new_stage(positions_m=SQUARE, options=None):
    return DirectionStage(MicrophoneArray(positions_m), options, models())


def hops(samples):
    return whole_hops([with_hiss(samples)], samples.shape[1])


def events(stage, samples):
    """Each announced bearing, with its time."""
    found = []
    for count, hop in enumerate(hops(samples), 1):
        found += [(count * HOP_S, bearing) for bearing in stage.process(hop)]
    return found + [(count * HOP_S, bearing) for bearing in stage.flush()]
