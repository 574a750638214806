import numpy as np
import pytest

from tests.support.scenes import BOARD, scene
from voxpost.audio.boards import load_board
from voxpost.audio.geometry import MicrophoneArray
from voxpost.audio.health import ChannelHealth
from voxpost.audio.hops import HopCutter
from voxpost.selftest.fixtures import Sound

FAN = Sound("machine", "fan", 0, 4, 30)
TALKER = Sound("talker", "talker", 0.5, 3, 200)


def watch(samples, channels=slice(None)):
    """The health at the end, and every fault that was seen on the way."""
    array = MicrophoneArray(load_board(BOARD).array.positions_m[channels])
    health, seen = ChannelHealth(array), set()
    for hop in HopCutter(len(array)).cut(samples):
        health.process(hop)
        seen |= {(channel, fault) for channel, fault in enumerate(health.faults) if fault}
    return health, seen


@pytest.mark.parametrize("gains", [[1, 1, 1, 1], [1, 3.5, 1, 0.7], [1, -1, 1, 1]])
def test_sound_microphones_have_no_fault(gains):
    assert watch(scene(FAN, TALKER) * gains + 0.05)[1] == set()


def test_self_noise_alone_is_no_fault(rng):
    assert watch(rng.normal(0, 1e-3, (160000, 4)))[1] == set()


def test_a_room_that_rounds_to_zeros_is_no_fault(rng):
    samples = np.round(rng.normal(0, [0.1, 0.4, 0.4, 0.4], (32000, 4))) / 32768
    assert watch(samples)[1] == set()


@pytest.mark.parametrize(("gain", "offset"), [(0, 0), (0, 0.2), (1e-3, 0)])
def test_a_dead_microphone(gain, offset):
    samples = scene(FAN, TALKER)
    samples[:, 1] = gain * samples[:, 1] + offset
    health, seen = watch(samples)
    assert seen == {(1, "dead")}
    assert health.usable.tolist() == [True, False, True, True]


@pytest.mark.parametrize("level", [0.3, 0.002])
def test_garbage_loud_or_at_the_rooms_level(rng, level):
    samples = scene(FAN, TALKER)
    samples[:, 3] = rng.uniform(-level, level, len(samples))
    health, seen = watch(samples)
    assert seen == {(3, "noisy")}
    assert not health.usable[3]


def test_faults_clear_when_the_microphone_recovers(rng):
    bad = scene(FAN, TALKER)
    bad[:, 0], bad[:, 1] = 0, rng.uniform(-0.05, 0.05, len(bad))
    bad[:, 2] = np.clip(30 * bad[:, 2], -1, 1)
    health, seen = watch(np.concatenate([bad, scene(FAN, TALKER)]))
    assert seen == {(0, "dead"), (1, "noisy"), (2, "clipped")}
    assert health.faults == [None] * 4


@pytest.mark.parametrize(("level", "fault"), [(1e-4, None), (0.3, "noisy")])
def test_replugging_clears_noise_in_a_quiet_room_unless_it_returns(rng, level, fault):
    health, seen = watch(rng.normal(0, [1e-4, 1e-4, 1e-4, 0.3], (32000, 4)))
    assert (3, "noisy") in seen
    health.reopened()
    for hop in HopCutter(4).cut(rng.normal(0, [1e-4, 1e-4, 1e-4, level], (5000, 4))):
        health.process(hop)
    assert health.faults[3] == fault


def test_silence_everywhere_is_one_state():
    health, seen = watch(np.zeros((64000, 4)))
    assert health.silent
    assert seen == set()


@pytest.mark.parametrize(
    ("channels", "dead"), [([0, 1, 2, 3], [0]), ([0, 1, 2, 3], [0, 1]), ([0, 2], [0])]
)
@pytest.mark.parametrize("below_db", [20, 40])
def test_a_dead_microphone_that_hisses_is_not_noisy_and_blames_no_other(
    rng, channels, dead, below_db
):
    samples = scene(FAN, TALKER)[:, channels]
    hiss_rms = samples[:8000].std() * 10 ** (-below_db / 20)
    samples[:, dead] = rng.normal(0, hiss_rms, (len(samples), len(dead)))
    health, seen = watch(samples, channels)
    assert seen == {(channel, "dead") for channel in dead}
    assert np.flatnonzero(~health.usable).tolist() == dead


def test_of_two_microphones_the_one_with_loud_garbage_is_blamed(rng):
    samples = scene(FAN, TALKER)[:, [0, 2]]
    samples[:, 1] = rng.uniform(-0.5, 0.5, len(samples))
    assert watch(samples, [0, 2])[1] == {(1, "noisy")}
