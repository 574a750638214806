"""Synthetic machine noises, each at unit RMS and different for every seed, and their tones."""

import numpy as np
from scipy import signal

from voxpost.base.arrays import Array, Floats, Integers
from voxpost.base.timing import RATE
from voxpost_tools.simulation.draws import Random, Source, choose, log_uniform
from voxpost_tools.simulation.levels import swell, unit_rms

MAINS_HZ = (50, 60, 100, 120)
#: The depths in dB and the rates in Hz at which traffic or wind swells.
SLOW_SWELL = (1, 8), (0.3, 9)
TABLE_SAMPLES = 8192


def coloured(rng: Random, samples: int) -> Floats:
    """Steady noise from white to brown, with a few broad humps."""
    octaves = np.log2(np.maximum(np.fft.rfftfreq(samples, 1 / RATE), 30) / 1000)
    shape_db = rng.uniform(-7, 1) * octaves
    for _ in range(3):
        hump = np.exp(-(((octaves - rng.uniform(-4, 3)) / rng.uniform(0.2, 1.5)) ** 2))
        shape_db += rng.uniform(-9, 9) * hump
    spectrum = np.fft.rfft(rng.standard_normal(samples)) * 10 ** (shape_db / 20)
    return unit_rms(np.fft.irfft(spectrum, samples))


def hum(rng: Random, samples: int) -> Floats:
    """Mains hum or a transformer's buzz."""
    base_hz = rng.choice(MAINS_HZ)
    return unit_rms(_harmonics(rng, np.full(samples, base_hz), 30) + 0.05 * coloured(rng, samples))


def fan(rng: Random, samples: int) -> Floats:
    """Rushing air, fluttering a little, with the tones of its blades."""
    time_s = np.arange(samples) / RATE
    flutter = 1 + rng.uniform(0, 0.2) * np.sin(2 * np.pi * rng.uniform(3, 25) * time_s)
    blades = _harmonics(rng, np.full(samples, rng.uniform(40, 300)), 6)
    return unit_rms(coloured(rng, samples) * flutter + rng.uniform(0, 0.6) * blades)


def motor(rng: Random, samples: int) -> Floats:
    """A whine whose speed drifts with its load."""
    drift = np.sin(2 * np.pi * rng.uniform(0.05, 0.5) * np.arange(samples) / RATE)
    speed_hz = rng.uniform(150, 1200) * (1 + rng.uniform(0, 0.03) * drift)
    return unit_rms(_harmonics(rng, speed_hz, 10) + rng.uniform(0.3, 2) * coloured(rng, samples))


def clatter(rng: Random, samples: int) -> Floats:
    """Knocks and clinks at random moments."""
    noise = 0.02 * coloured(rng, samples)
    time_s = np.arange(RATE // 4) / RATE
    for start in rng.integers(samples, size=1 + rng.poisson(rng.uniform(1, 8) * samples / RATE)):
        ring = np.sin(2 * np.pi * rng.uniform(200, 7000, (4, 1)) * time_s).sum(0)
        knock = rng.uniform() * ring + rng.uniform() * coloured(rng, len(time_s))
        knock *= rng.lognormal(0, 0.7) * np.exp(-time_s / rng.uniform(0.003, 0.05))
        noise[start : start + len(knock)] += knock[: samples - start]
    return unit_rms(noise)


def typing(rng: Random, samples: int) -> Floats:
    """Keys, a mouse or a clock: clicks of a few milliseconds, much alike."""
    noise, decay_s = np.zeros(samples, np.float32), log_uniform(rng, 0.0005, 0.012)
    time_s = np.arange(RATE // 16) / RATE
    resonance = signal.iirpeak(log_uniform(rng, 500, 6500), rng.uniform(1, 12), fs=RATE)
    ringing = rng.uniform(0, 6)
    for start in rng.integers(samples, size=1 + rng.poisson(rng.uniform(1, 12) * samples / RATE)):
        click = rng.lognormal(0, 0.5) * rng.standard_normal(len(time_s)) * np.exp(-time_s / decay_s)
        click += ringing * signal.lfilter(*resonance, click)
        noise[start : start + len(click)] += click[: samples - start]
    return unit_rms(noise)


def cycling(rng: Random, samples: int) -> Floats:
    """A printer or a pump: two sounds that take turns."""
    phase = 2 * np.pi * rng.uniform(0.4, 5) * np.arange(samples) / RATE
    turn = signal.lfilter([0.01], [1, -0.99], np.sin(phase) > rng.uniform(-0.7, 0.7))
    return unit_rms(
        turn * fan(rng, samples) + rng.uniform(0.1, 1) * (1 - turn) * motor(rng, samples)
    )


def traffic(rng: Random, samples: int) -> Floats:
    """Or wind: a few spectra that swell and fade on their own."""
    parts = [coloured(rng, samples) * swell(rng, samples, *SLOW_SWELL) for _ in range(3)]
    return unit_rms(np.sum(parts, axis=0))


def rumble(rng: Random, samples: int) -> Floats:
    low_pass = signal.butter(rng.integers(2, 5), log_uniform(rng, 8, 120), fs=RATE, output="sos")
    steady = signal.sosfilt(low_pass, rng.standard_normal(samples, np.float32))
    return unit_rms(steady * swell(rng, samples, *SLOW_SWELL) ** 0.5)


NOISES: dict[str, Source] = {
    make.__name__: make for make in (coloured, hum, fan, motor, clatter, cycling)
}


def random_noise(rng: Random, samples: int) -> Floats:
    return choose(rng, list(NOISES.values()))(rng, samples)


def phase_rad(pitch_hz: Floats) -> Floats:
    return np.asarray(2 * np.pi * (np.cumsum(pitch_hz / RATE) % 1), np.float32)


def harmonic_tone(pitch_hz: Floats, orders: Integers, gains: Array) -> Floats:
    """At unit RMS, without the harmonics that would alias. A complex gain sets a phase."""
    spectrum = np.zeros(TABLE_SAMPLES // 2 + 1, complex)
    spectrum[orders] = -1j * gains * (orders * pitch_hz.max() < RATE / 2)
    cycle, table_rad = np.fft.irfft(spectrum), np.linspace(0, 2 * np.pi, TABLE_SAMPLES + 1)
    return unit_rms(np.interp(phase_rad(pitch_hz), table_rad, np.r_[cycle, cycle[0]]))


def _harmonics(rng: Random, pitch_hz: Floats, most: int) -> Floats:
    phase, tones = phase_rad(pitch_hz), np.zeros(len(pitch_hz), np.float32)
    for order in range(1, min(most, int(RATE / 2 / pitch_hz.max())) + 1):
        tones += rng.lognormal(0, 0.8) / order * np.sin(order * phase + rng.uniform(0, 2 * np.pi))
    return unit_rms(tones)
