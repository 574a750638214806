"""Tones whose pitch is given for every sample."""

import numpy as np

from voxpost.base.arrays import Array, Floats, Integers
from voxpost.base.timing import RATE
from voxpost_tools.simulation.levels import unit_rms

TABLE_SAMPLES = 8192


def phase_rad(pitch_hz: Floats) -> Floats:
    return np.asarray(2 * np.pi * (np.cumsum(pitch_hz / RATE) % 1), np.float32)


def harmonic_tone(pitch_hz: Floats, orders: Integers, gains: Array) -> Floats:
    """At unit RMS, without the harmonics that would alias. A complex gain sets a phase."""
    spectrum = np.zeros(TABLE_SAMPLES // 2 + 1, complex)
    spectrum[orders] = -1j * gains * (orders * pitch_hz.max() < RATE / 2)
    cycle, table_rad = np.fft.irfft(spectrum), np.linspace(0, 2 * np.pi, TABLE_SAMPLES + 1)
    return unit_rms(np.interp(phase_rad(pitch_hz), table_rad, np.r_[cycle, cycle[0]]))
