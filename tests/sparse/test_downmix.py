import numpy as np
import pytest

from voxpost.base.timing import RATE
from voxpost.sparse.codec.downmix import Downmix


def downmixed(*channels):
    blocks = np.array_split(np.stack(channels, axis=1), 5)
    return np.concatenate(list(Downmix(RATE, len(channels)).blocks(blocks)))


@pytest.mark.parametrize(("gain", "delay"), [(0, 0), (1, 0), (-0.9, 0), (0.9, 4)])
def test_an_empty_twin_inverted_or_spaced_channel_is_left_out(talk, gain, delay):
    assert np.array_equal(downmixed(gain * np.roll(talk, delay), talk), talk)


def test_a_talker_with_a_channel_of_their_own_is_added_once(talk):
    first, second = np.append(talk, 0 * talk), np.append(0 * talk, 0.2 * talk)
    assert np.array_equal(downmixed(second, first, second), first + second)


def test_silence_keeps_its_length():
    assert downmixed(np.zeros(99), np.zeros(99)).tolist() == [0] * 99


def test_a_knock_on_an_inverted_channel_cancels_nothing(talk):
    knocked = -0.9 * talk
    knocked[1000:1004] = 0.5
    assert downmixed(talk, knocked)[RATE:].std() > talk[RATE:].std()
