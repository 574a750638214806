"""Synthetic instruments and motors: held, pitched sounds that are no voice. All at unit RMS."""

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.simulation.draws import Random, Source, log_uniform
from voxpost_tools.simulation.filters import filtered, high_cut
from voxpost_tools.simulation.levels import amplitude, swell, unit_rms, wander
from voxpost_tools.simulation.noises import coloured, harmonic_tone, phase_rad

#: Of a chord's notes over its root, in semitones: detuned unisons, and a car horn's thirds.
INTERVALS = (0.05, 0.15, 3, 4, 5, 7, 12)


def instrument(rng: Random, samples: int) -> Floats:
    """Strings, brass, reeds and horns: one note or a chord, through the resonances of a body."""
    pitch_hz = log_uniform(rng, 55, 900) if rng.random() < 0.5 else log_uniform(rng, 100, 350)
    sound = _note(rng, _played(rng, samples, pitch_hz))
    for interval in rng.choice(INTERVALS, rng.choice([0, 1, 2], p=[0.85, 0.1, 0.05])):
        sound += rng.uniform(0.3, 1) * _note(
            rng, _played(rng, samples, pitch_hz * 2 ** (interval / 12))
        )
    sound += amplitude(rng.uniform(-60, -12)) * coloured(rng, samples)  # the breath, or the bow
    return unit_rms(through_body(rng, sound) * swell(rng, samples, (0, 1.5), (1, 8)))


def power_tool(rng: Random, samples: int) -> Floats:
    """A drill, a razor or a blender: uneven harmonics up to the treble, over a rush of air."""
    settle = np.exp(-np.arange(samples) / RATE / log_uniform(rng, 0.05, 1))
    pitch_hz = _played(rng, samples, log_uniform(rng, 45, 600)) * (
        1 - rng.choice([0, 0, 0.6]) * settle
    )
    orders = np.arange(1, int(rng.uniform(2000, 8000) / pitch_hz.max()) + 2)
    gains = rng.lognormal(0, rng.uniform(0.2, 1.2), len(orders)) / orders ** rng.uniform(0, 1.4)
    whine = harmonic_tone(pitch_hz, orders, gains * np.exp(2j * np.pi * rng.random(len(orders))))
    sound = whine + amplitude(rng.uniform(-40, 0)) * coloured(rng, samples)
    return unit_rms(through_body(rng, sound) if rng.random() < 0.5 else sound)


def any_timbre(rng: Random, samples: int) -> Floats:
    """A note with a random envelope in a random band, to stand for all that is not modelled."""
    pitch_hz = _played(rng, samples, log_uniform(rng, 75, 700))
    orders = np.arange(1, int(RATE / 2 / pitch_hz.max()) + 1)
    hertz, spacing_hz = orders * pitch_hz.mean(), log_uniform(rng, 120, 1500)
    knots_db = rng.normal(0, rng.uniform(2, 12), int(RATE / 2 / spacing_hz) + 2)
    gains = 10 ** (np.interp(hertz / spacing_hz, np.arange(len(knots_db)), knots_db) / 20)
    gains *= high_cut(hertz, log_uniform(rng, 700, 5000), int(rng.choice([1, 2, 3, 5, 9])))
    gains *= np.minimum(hertz / log_uniform(rng, 100, 1200), 1) ** rng.uniform(0, 2)
    sound = harmonic_tone(pitch_hz, orders, gains * np.exp(2j * np.pi * rng.random(len(orders))))
    sound += amplitude(rng.uniform(-60, -18)) * coloured(rng, samples)
    return unit_rms(sound * swell(rng, samples, (0, 1.5), (1, 8)))


def synthesiser(rng: Random, samples: int) -> Floats:
    """Brass and reeds by frequency modulation. No model is trained on this one."""
    phase = phase_rad(_played(rng, samples, log_uniform(rng, 80, 600)))
    depth = rng.uniform(1.5, 8) * swell(rng, samples, (0, 0.7), (1, 5))
    sound = np.sin(rng.integers(1, 5) * phase + depth * np.sin(rng.integers(1, 3) * phase))
    return unit_rms(sound + amplitude(rng.uniform(-50, -20)) * coloured(rng, samples))


def through_body(rng: Random, sound: Floats) -> Floats:
    """A few broad resonances, at times many narrow ones as of a violin's plates, and a cut-off."""
    count, knots_hz = rng.integers(4), np.geomspace(60, RATE / 2, rng.integers(20, 120))
    humps = np.geomspace(200, 4500)[rng.integers(50, size=(count, 1))]
    widths, gains_db = rng.uniform(0.2, 0.9, (count, 1)), rng.uniform(3, 18, (count, 1))
    knots_db = (gains_db / (1 + (np.log2(knots_hz / humps) / widths) ** 2)).sum(axis=0)
    knots_db += rng.normal(0, rng.choice([0, 0, 2, 5]), len(knots_hz))
    top_hz, order = log_uniform(rng, 1200, 30000), int(rng.integers(1, 4))
    return filtered(
        sound,
        lambda hertz: (
            np.interp(hertz, knots_hz, 10 ** (knots_db / 20)) * high_cut(hertz, top_hz, order)
        ),
    )


def _played(rng: Random, samples: int, pitch_hz: float) -> Floats:
    """The pitch of each sample: dead steady, or with a player's drift, vibrato and roughness."""
    radians = 2 * np.pi * rng.uniform(4, 7.5) * np.arange(samples) / RATE
    cents = rng.choice([0, 1]) * rng.uniform(3, 55) * np.sin(radians + rng.uniform(0, 7))
    for rate_hz, most_cents in ((4, 15), (150, 25)):
        cents += (
            rng.choice([0, 1, 1])
            * log_uniform(rng, 0.5, most_cents)
            * wander(rng, samples, rate_hz)
        )
    return np.asarray(pitch_hz * 2 ** (cents / 1200))


def _note(rng: Random, pitch_hz: Floats) -> Floats:
    orders = np.arange(1, int(rng.uniform(4000, 10000) / pitch_hz.max()) + 2)
    slope = 1 if rng.random() < 0.4 else rng.uniform(0.2, 2)
    gains = rng.lognormal(0, rng.choice([0, 0, 0.2, 0.6]), len(orders)) / orders**slope
    if rng.random() < 0.2:  # a clarinet or a stopped pipe
        gains[1::2] *= log_uniform(rng, 0.01, 0.5)
    return harmonic_tone(
        pitch_hz, orders, gains * np.exp(1j * rng.choice([0, 7]) * rng.random(len(orders)))
    )


INSTRUMENTS: list[Source] = [instrument, instrument, instrument, power_tool]
