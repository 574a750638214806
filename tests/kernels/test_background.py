import numpy as np
import pytest

from voxpost.base.arrays import decibels
from voxpost.base.errors import VoxpostError
from voxpost.kernels.background import BackgroundTracker

pytestmark = pytest.mark.usefixtures("each_isa")


def test_it_passes_over_a_syllable_but_follows_a_lasting_change(rng):
    powers = rng.exponential(size=(600, 33))
    powers[100:120] *= 1000
    powers[200:] *= 100
    noise_db = decibels(BackgroundTracker(33).track(powers)).mean(axis=1)
    assert noise_db[[99, 119, 599]] == pytest.approx([0, 0, 20], abs=2.5)


def test_the_size_of_the_calls_does_not_matter(rng):
    powers, tracker = rng.exponential(size=(40, 7)), BackgroundTracker(7)
    in_parts = np.concatenate([tracker.track(part) for part in np.split(powers, [2, 3, 17])])
    assert np.array_equal(in_parts, BackgroundTracker(7).track(powers))


def test_a_wrong_shape_is_refused():
    with pytest.raises(VoxpostError, match="do not fit"):
        BackgroundTracker(7).track(np.ones((3, 8)))
