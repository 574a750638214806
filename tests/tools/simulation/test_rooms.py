import numpy as np
import pytest
from scipy import signal

from voxpost.base.arrays import decibels
from voxpost.base.timing import RATE
from voxpost_tools.simulation.rooms import DIRECT_SAMPLE, Room

PAIR = np.array([[-0.05, 0, 0], [0.05, 0, 0]])


def test_the_direct_sound_reaches_the_nearer_microphone_first(rng):
    spectra = np.fft.rfft(Room(rng, PAIR).response(60, 30, drr_db=90), 512, axis=0)
    delay_s = np.angle(spectra[20, 1] / spectra[20, 0]) / (2 * np.pi * 20 * RATE / 512)
    assert delay_s == pytest.approx(0.1 * np.cos(np.radians(60)) / 343, rel=0.01)


@pytest.mark.parametrize("drr_db", [-5, 10])
def test_the_direct_to_reverberant_ratio_is_as_asked(rng, drr_db):
    energy = Room(rng, np.zeros((1, 3))).response(0, drr_db=drr_db)[:, 0] ** 2
    direct = energy[DIRECT_SAMPLE]
    assert decibels(direct / (energy.sum() - direct)) == pytest.approx(drr_db, abs=0.2)


@pytest.mark.parametrize("rt60_s", [0.3, 0.8])
def test_the_bass_decays_in_the_time_asked(rng, rt60_s):
    room, bass = Room(rng, PAIR, rt60_s), signal.butter(4, 800, fs=RATE, output="sos")
    energy = sum(signal.sosfilt(bass, room.response(0)[:, 0]) ** 2 for _ in range(10))
    left_db = decibels(np.cumsum(energy[::-1])[::-1] / energy.sum())
    measured_s = 3 * (np.argmax(left_db < -30) - np.argmax(left_db < -10)) / RATE
    assert measured_s == pytest.approx(rt60_s, rel=0.15)


def test_the_tail_has_a_diffuse_fields_coherence(rng):
    room = Room(rng, PAIR, 0.9)
    tails = np.concatenate([room.response(0)[2000:4048] for _ in range(40)])
    hz, cross = signal.csd(*tails.T, RATE)
    coherence = cross.real / signal.welch(tails.T, RATE)[1].mean(axis=0)
    assert np.abs(coherence - np.sinc(2 * hz * 0.1 / 343))[2:-2].mean() < 0.05
