"""Synthetic noises that have something of a voice about them: a pitch, or a rhythm."""

from collections.abc import Callable

import numpy as np
from scipy import signal

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.simulation import noises
from voxpost_tools.simulation.levels import unit_rms

Random = np.random.Generator


def _beeps(rng: Random, samples: int) -> Floats:
    """Alarms, chimes and stepper motors: tones that start, stop and jump."""
    lengths = (rng.uniform(0.04, 0.9) * RATE * rng.uniform(0.5, 1.5, 128)).astype(int)
    notes_hz = np.exp(rng.uniform(np.log(250), np.log(4000))) * rng.uniform(1, 1.5, 3)
    pitch_hz = np.repeat(rng.choice(notes_hz, 128), lengths)[:samples]
    gate = np.repeat(rng.random(128) < 0.7, lengths)[:samples]
    tone = np.sin((2 * np.pi * (np.cumsum(pitch_hz / RATE) % 1)).astype("f"))
    beeps: Floats = np.tanh(rng.uniform(0.1, 4) * tone) * gate + 0.003 * noises.coloured(
        rng, samples
    )
    return beeps


def _spinning_up(rng: Random, samples: int) -> Floats:
    """A motor that gathers or loses speed, or holds it, heard through its housing."""
    settle = np.exp(-np.arange(samples) / RATE / rng.uniform(0.3, 3))
    pitch_hz = np.exp(rng.uniform(np.log(35), np.log(500))) * (
        1 + rng.choice([-0.7, 0, 0, 0.7]) * settle
    )
    phase = (2 * np.pi * (np.cumsum(pitch_hz / RATE) % 1)).astype("f")
    orders = np.arange(
        1, min(int(rng.integers(2, 25)), int(RATE / 2 / pitch_hz.max())) + 1, dtype="f"
    )
    sizes = rng.lognormal(0, rng.uniform(0, 1), len(orders)) / orders ** rng.uniform(0.3, 1.5)
    tones = sizes.astype("f") @ np.sin(orders[:, None] * phase + orders[:, None] ** 2)
    return unit_rms(tones) + rng.lognormal(-1, 1.2) * noises.coloured(rng, samples)


def swell(rng: Random, samples: int) -> Floats:
    knots = rng.lognormal(0, rng.uniform(0.4, 1.6), int(np.exp(rng.uniform(1.5, 5.5))))
    return np.interp(np.linspace(0, len(knots) - 1, samples), np.arange(len(knots)), knots)


def _rustle(rng: Random, samples: int) -> Floats:
    """Paper, water, footsteps and scraping: noise that swells at about the rate of syllables."""
    sound = np.zeros(samples)
    for _ in range(rng.integers(1, 4)):
        resonance = signal.iirpeak(np.exp(rng.uniform(4.5, 8.5)), rng.uniform(1.5, 20), fs=RATE)
        hiss = noises.coloured(rng, samples)
        sound += swell(rng, samples) * (hiss + rng.uniform(0, 8) * signal.lfilter(*resonance, hiss))
    return sound


def _thumps(rng: Random, samples: int) -> Floats:
    """Blows on something that rings, at any pitch: doors, pans and furniture."""
    blows = np.zeros(samples)
    starts = rng.integers(samples, size=rng.integers(1, 12))
    blows[starts] = rng.lognormal(0, 0.7, len(starts))
    time_s = np.arange(RATE // 2, dtype="f") / RATE
    modes_hz = np.exp(rng.uniform(4, 7)) * rng.uniform(1, 7, (rng.integers(1, 9), 1))
    decay = np.exp(-time_s / np.exp(rng.uniform(-4.5, -1.5)))
    ring = np.sin(2 * np.pi * modes_hz.astype("f") * time_s).sum(0) * decay
    ring += rng.uniform(0, 2) * noises.coloured(rng, len(ring)) * decay ** rng.uniform(1, 4)
    return np.asarray(signal.fftconvolve(blows, ring)[:samples])


def _squeaks(rng: Random, samples: int) -> Floats:
    """Hinges, chairs and brakes: short tones that slide about, above the pitch of a voice."""
    pitch_hz = np.exp(rng.uniform(np.log(650), np.log(2500))) * swell(rng, samples) ** 0.1
    phase = (2 * np.pi * (np.cumsum(pitch_hz / RATE) % 1)).astype("f")
    tone = np.tanh(rng.uniform(0.3, 3) * (np.sin(phase) + rng.uniform(0, 0.5) * np.sin(2 * phase)))
    squeaks: Floats = unit_rms(tone * swell(rng, samples) ** 2)
    return squeaks + rng.lognormal(-2, 1) * unit_rms(_rustle(rng, samples))


def _notes(rng: Random, samples: int) -> Floats:
    """Ring tones and struck strings: harmonics that start sharply, hold their pitch and die."""
    tune = np.zeros(samples + RATE, np.float32)
    time_s = np.arange(RATE, dtype="f") / RATE
    orders = np.arange(1, rng.integers(2, 8), dtype="f")[:, None]
    sizes = rng.lognormal(0, 0.7, orders.shape).astype("f") / orders
    envelopes = sizes * np.exp(-time_s * np.sqrt(orders) / np.float32(rng.uniform(0.05, 0.4)))
    key_hz = np.exp(rng.uniform(np.log(100), np.log(550)))
    for start in rng.integers(samples, size=rng.integers(2, 8)):
        radians_s = np.float32(2 * np.pi * key_hz * 2 ** (rng.integers(12) / 12))
        tune[start : start + RATE] += (envelopes * np.sin(radians_s * orders * time_s)).sum(0)
    return tune[:samples] + 0.003 * noises.coloured(rng, samples)


IMPOSTORS: list[Callable[[Random, int], Floats]] = [
    _beeps, _spinning_up, _rustle, _thumps, _squeaks, _notes,
]  # fmt: skip
