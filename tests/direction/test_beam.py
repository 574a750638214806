import numpy as np
import pytest
from scipy import signal

from tests.direction.scenes import HISS, RING, heard, hops, new_stage, talk, with_hiss
from voxpost.base.arrays import decibels
from voxpost.base.timing import RATE
from voxpost.direction.beam import BEAM_DELAY_SAMPLES, delay_and_sum
from voxpost.direction.calibration import Calibration
from voxpost.direction.stage import Bearing, DirectionOptions
from voxpost_tools.simulation import noises
from voxpost_tools.simulation.rooms import DIRECT_SAMPLE

ALL = np.ones(6, bool)


def plane_wave(rng, azimuth_deg):
    """The sound at the array's centre, and at its microphones."""
    band = signal.butter(6, [200, 6500], "bandpass", fs=RATE, output="sos")
    sound = signal.sosfilt(band, rng.normal(size=RATE))
    scene = heard(sound, azimuth_deg, RING, distance_m=50, drr_db=90)
    return np.pad(sound, (DIRECT_SAMPLE, 0))[:RATE] * scene.std() / sound.std(), scene


def streamed(stage, samples, hold_from_hop=np.inf):
    out = []
    for count, hop in enumerate(hops(np.pad(samples, [(0, BEAM_DELAY_SAMPLES), (0, 0)]))):
        stage.process(hop, hold=count >= hold_from_hop)
        out.append(stage.beam(hop))
    return np.concatenate(out)[BEAM_DELAY_SAMPLES:][: len(samples)]


def error_db(found, wanted):
    return decibels(np.var(found - wanted) / np.var(wanted))


def test_delay_and_sum_passes_its_bearing_and_divides_hiss_by_the_microphones(rng):
    sound, scene = plane_wave(rng, 130)
    assert error_db(delay_and_sum(scene, RING, 130), sound) < -35
    assert error_db(delay_and_sum(scene, RING, 310), sound) > -3
    assert delay_and_sum(rng.normal(size=scene.shape), RING, 130).var() == pytest.approx(
        1 / 6, 0.05
    )


def test_a_fixed_beam_is_aligned_and_obeys_the_calibration(rng):
    sound, scene = plane_wave(rng, 130)
    stage = new_stage(RING, DirectionOptions(fixed_bearing_deg=140, calibration=Calibration(10)))
    assert error_db(streamed(stage, scene), sound) < -30
    assert error_db(stage.fixed_beam(scene, Bearing(0, 1, 1, False), ALL), sound) < -35


def test_the_beam_has_turned_before_the_onset():
    scene = talk(200, RING, drr_db=30)
    onset = slice(RATE, RATE + 1600)
    wanted = delay_and_sum(scene, RING, 200)
    assert error_db(streamed(new_stage(RING), scene)[onset], wanted[onset]) < -12


def test_the_background_makes_it_better_than_delay_and_sum(rng):
    fan = 0.3 * heard(noises.fan(rng, 4 * RATE), 20, RING, seed=3, drr_db=10)
    scene = talk(200, RING, start_s=1.5, seconds=4) + fan
    after = slice(int(3.3 * RATE), None)
    plain = delay_and_sum(with_hiss(scene), RING, 200)
    assert decibels(plain[after].var() / streamed(new_stage(RING), scene)[after].var()) > 3


def test_the_beam_keeps_still_while_a_vowel_is_held():
    scene = talk(200, RING, seconds=4, drr_db=30) + talk(20, RING, 2.5, 1.5, seed=1, drr_db=30)
    late = slice(3 * RATE, None)
    at_first, at_second = (delay_and_sum(scene, RING, aim)[late] for aim in (200, 20))
    assert error_db(streamed(new_stage(RING), scene, hold_from_hop=20)[late], at_first) < -15
    assert error_db(streamed(new_stage(RING), scene)[late], at_second) < -15


def test_with_nowhere_to_aim_or_one_microphone_it_is_a_raw_channel(rng):
    scene, stage = rng.normal(0, HISS, (RATE, 6)).astype("f"), new_stage(RING)
    only = np.arange(6) == 4
    assert np.array_equal(stage.fixed_beam(scene, Bearing(0, 1, 1, False), only), scene[:, 4])
    assert any(np.array_equal(stage.fixed_beam(scene, None, ALL), channel) for channel in scene.T)
