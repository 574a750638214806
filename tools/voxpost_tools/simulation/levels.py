"""Levels and envelopes."""

from typing import Any

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.simulation.draws import Random, Range, log_uniform

FADE_SAMPLES = 400


def amplitude(level_db: float) -> float:
    return float(10 ** (level_db / 20))


def unit_rms(sound: Floats, span: Any = slice(None)) -> Floats:
    """As float32, with the level measured over `sound[span]`. Silence stays silence."""
    return np.asarray(sound / max(sound[span].std(), 1e-12), np.float32)


def faded(sound: Floats, in_samples: int = FADE_SAMPLES, out_samples: int = FADE_SAMPLES) -> Floats:
    steps = np.arange(len(sound), dtype=np.float32)
    ramps = np.minimum(steps / max(in_samples, 1), steps[::-1] / max(out_samples, 1))
    return np.asarray(sound * np.minimum(ramps, 1))


def wander(rng: Random, samples: int, rate_hz: float) -> Floats:
    """Straight lines between standard normal values, `rate_hz` of them a second."""
    knots = rng.standard_normal(int(samples / RATE * rate_hz) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, samples), np.arange(len(knots)), knots)


def swell(rng: Random, samples: int, depths_db: Range, rates_hz: Range) -> Floats:
    """A gain that rises and falls at random. The depth is its standard deviation."""
    gains_db = rng.uniform(*depths_db) * wander(rng, samples, log_uniform(rng, *rates_hz))
    return np.asarray(10 ** (gains_db / 20), np.float32)
