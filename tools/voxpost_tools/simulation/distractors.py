"""Synthetic noises that a detector may take for a voice, because they have a pitch or a rhythm."""

import numpy as np
from scipy import signal

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.simulation.draws import Random, Source, log_uniform
from voxpost_tools.simulation.levels import swell, unit_rms
from voxpost_tools.simulation.noises import MAINS_HZ, coloured, harmonic_tone, phase_rad


def syllabic_swell(rng: Random, samples: int) -> Floats:
    return swell(rng, samples, (3.5, 14), (2, 100))


def beeps(rng: Random, samples: int) -> Floats:
    """Alarms, chimes and stepper motors: tones that start, stop and jump."""
    lengths = (rng.uniform(0.04, 0.9) * RATE * rng.uniform(0.5, 1.5, 128)).astype(int)
    notes_hz = log_uniform(rng, 250, 4000) * rng.uniform(1, 1.5, 3)
    note = np.resize(np.repeat(np.arange(128), lengths)[:samples], samples)
    tone = np.tanh(rng.uniform(0.1, 4) * np.sin(phase_rad(rng.choice(notes_hz, 128)[note])))
    return np.asarray(tone * (rng.random(128) < 0.7)[note] + 0.003 * coloured(rng, samples))


def tones(rng: Random, samples: int) -> Floats:
    """One unbroken tone or two, as of an alarm, perhaps gliding."""
    glide = np.linspace(1, 1 + rng.choice([0.0, 0.0, 0.02, -0.3]), samples)
    pitches_hz = 80 * 40 ** rng.random(rng.choice([1, 1, 2]))
    return np.asarray(sum(np.sin(phase_rad(pitch_hz * glide)) for pitch_hz in pitches_hz))


def buzz(rng: Random, samples: int) -> Floats:
    """A machine's harmonics, which fall away with no formants. Mostly at the mains' pitch."""
    pitch_hz = rng.choice(MAINS_HZ) if rng.random() < 0.6 else log_uniform(rng, 50, 500)
    orders = np.arange(1, rng.choice([3, 6, 10, 20, 200]), rng.choice([1, 1, 2]))
    gains = rng.lognormal(0, rng.uniform(0, 0.5), len(orders)) / orders ** rng.uniform(0.3, 2)
    return harmonic_tone(np.full(samples, pitch_hz), orders, gains)


def spinning_up(rng: Random, samples: int) -> Floats:
    """A motor that gathers or loses speed, or holds it, with the rush of its fan."""
    settle = np.exp(-np.arange(samples) / RATE / rng.uniform(0.3, 3))
    pitch_hz = log_uniform(rng, 35, 500) * (1 + rng.choice([-0.7, 0, 0, 0.7]) * settle)
    orders = np.arange(1, rng.integers(2, 25) + 1)
    gains = rng.lognormal(0, rng.uniform(0, 1), len(orders)) / orders ** rng.uniform(0.3, 1.5)
    whine = harmonic_tone(pitch_hz, orders, gains * np.exp(1j * orders**2))
    return np.asarray(whine + rng.lognormal(-1, 1.2) * coloured(rng, samples))


def rustle(rng: Random, samples: int) -> Floats:
    """Paper, water, footsteps and scraping: noise that swells at about the rate of syllables."""
    sound = np.zeros(samples)
    for _ in range(rng.integers(1, 4)):
        resonance = signal.iirpeak(log_uniform(rng, 90, 4900), rng.uniform(1.5, 20), fs=RATE)
        hiss = coloured(rng, samples)
        ringing = rng.uniform(0, 8) * signal.lfilter(*resonance, hiss)
        sound += syllabic_swell(rng, samples) * (hiss + ringing)
    return sound


def thumps(rng: Random, samples: int) -> Floats:
    """Blows on something that rings, at any pitch: doors, pans and furniture."""
    blows = np.zeros(samples)
    starts = rng.integers(samples, size=rng.integers(1, 12))
    blows[starts] = rng.lognormal(0, 0.7, len(starts))
    time_s = np.arange(RATE // 2, dtype="f") / RATE
    modes_hz = log_uniform(rng, 55, 1100) * rng.uniform(1, 7, (rng.integers(1, 9), 1))
    decay = np.exp(-time_s / log_uniform(rng, 0.011, 0.22))
    ring = np.sin(2 * np.pi * modes_hz.astype("f") * time_s).sum(0) * decay
    ring += rng.uniform(0, 2) * coloured(rng, len(ring)) * decay ** rng.uniform(1, 4)
    return np.asarray(signal.fftconvolve(blows, ring)[:samples])


def squeaks(rng: Random, samples: int) -> Floats:
    """Hinges, chairs and brakes: short tones that slide about, above the pitch of a voice."""
    phase = phase_rad(log_uniform(rng, 650, 2500) * syllabic_swell(rng, samples) ** 0.1)
    tone = np.tanh(rng.uniform(0.3, 3) * (np.sin(phase) + rng.uniform(0, 0.5) * np.sin(2 * phase)))
    bursts = unit_rms(tone * syllabic_swell(rng, samples) ** 2)
    return np.asarray(bursts + rng.lognormal(-2, 1) * unit_rms(rustle(rng, samples)))


def notes(rng: Random, samples: int) -> Floats:
    """Ring tones and struck strings: harmonics that start sharply, hold their pitch and die."""
    tune = np.zeros(samples + RATE, np.float32)
    time_s = np.arange(RATE, dtype="f") / RATE
    orders = np.arange(1, rng.integers(2, 8), dtype="f")[:, None]
    sizes = rng.lognormal(0, 0.7, orders.shape).astype("f") / orders
    envelopes = sizes * np.exp(-time_s * np.sqrt(orders) / np.float32(rng.uniform(0.05, 0.4)))
    key_hz = log_uniform(rng, 100, 550)
    for start in rng.integers(samples, size=1 + int(rng.uniform(0.5, 3) * samples / RATE)):
        radians_s = np.float32(2 * np.pi * key_hz * 2 ** (rng.integers(12) / 12))
        tune[start : start + RATE] += (envelopes * np.sin(radians_s * orders * time_s)).sum(0)
    return np.asarray(tune[:samples] + 0.003 * coloured(rng, samples))


DISTRACTORS: list[Source] = [beeps, spinning_up, rustle, thumps, squeaks, notes]
