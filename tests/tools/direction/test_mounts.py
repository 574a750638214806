import numpy as np
import pytest

from tests.direction.scenes import SQUARE
from voxpost.direction.geometry import unit_vectors
from voxpost.timing import RATE
from voxpost_tools.direction.arrays import random_array
from voxpost_tools.direction.mounts import Mount, Surface, Thing
from voxpost_tools.simulation.rooms import DIRECT_SAMPLE

#: Sound goes this far in a sample.
SAMPLE_M = 343 / RATE


def mount_of(rng, surfaces=(), things=()):
    mount = Mount(rng, np.zeros((1, 3)))
    mount.surfaces, mount.things = list(surfaces), list(things)
    return mount


def test_a_wall_behind_the_array_echoes_after_the_way_there_and_back(rng):
    mount = mount_of(rng, [Surface(unit_vectors(180), 5 * SAMPLE_M, 0.8)])
    expected = np.zeros(256)
    expected[DIRECT_SAMPLE + 10] = 0.8 * 2 / (2 + 10 * SAMPLE_M)
    np.testing.assert_allclose(mount.echoes(2 * unit_vectors(0))[:, 0], expected, atol=1e-4)
    assert not mount.echoes(2 * unit_vectors(180)).any()


def test_a_thing_scatters_treble_and_lets_the_bass_by(rng):
    mount = mount_of(rng, things=[Thing(0.1 * unit_vectors(90), 0.02, 0.5, 0)])
    sizes = np.abs(np.fft.rfft(mount.echoes(30 * unit_vectors(0))[:, 0]))
    assert sizes[112] == pytest.approx(0.5 * 0.02 / 0.1, rel=0.2)  # 7 kHz
    assert sizes[4] < sizes[112] / 50  # 250 Hz


def test_any_mount_is_mostly_weaker_than_the_direct_sound(rng):
    arrays = [SQUARE, *(random_array(rng) for _ in range(200))]
    sources_m = 2 * unit_vectors(rng.uniform(0, 360, len(arrays)), 10)
    echoes = [Mount(rng, array).echoes(at) for array, at in zip(arrays, sources_m, strict=True)]
    energies = np.array([np.sum(each**2, axis=0).mean() for each in echoes])
    assert energies.max() < 3
    assert 0.005 < np.median(energies) < 0.2
