import numpy as np
import pytest

from tests.direction.scenes import SQUARE
from voxpost.base.timing import RATE
from voxpost.direction.geometry import unit_vectors
from voxpost_tools.simulation.array_scenes import ArrayRoom
from voxpost_tools.simulation.arrays import random_array
from voxpost_tools.simulation.mounts import TAPS, Mount, Scatterer, Surface
from voxpost_tools.simulation.noises import fan
from voxpost_tools.simulation.rooms import DIRECT_SAMPLE

#: Sound goes this far in a sample.
SAMPLE_M = 343 / RATE
PAIR = np.array([[-2, 0, 0], [2, 0, 0]]) * SAMPLE_M


def echoes(rng, azimuth_deg, surfaces=(), scatterers=()):
    mount = Mount(rng, PAIR)
    mount.surfaces, mount.scatterers = list(surfaces), list(scatterers)
    return mount.echoes(1000 * unit_vectors(azimuth_deg))


def test_a_wall_behind_the_array_echoes_first_to_the_nearer_microphone(rng):
    wall = Surface(unit_vectors(180), 5 * SAMPLE_M, 0.8)
    expected = np.zeros((TAPS, 2))
    expected[DIRECT_SAMPLE + np.array([8, 12]), [0, 1]] = 0.8
    np.testing.assert_allclose(echoes(rng, 0, [wall]), expected, atol=1e-3)
    assert not echoes(rng, 180, [wall]).any()


def test_a_scatterer_scatters_treble_after_the_way_round_by_it(rng):
    scatterer = Scatterer(np.array([-12 * SAMPLE_M, 0, 0]), SAMPLE_M, 0.5, 0)
    waves = echoes(rng, 0, scatterers=[scatterer])
    arrivals = DIRECT_SAMPLE + 12 + 1 + np.array([10, 14])
    assert waves.argmax(axis=0).tolist() == arrivals.tolist()
    before, after = (np.sum(waves[arrivals + step, [0, 1]] ** 2) for step in (-1, 1))
    assert after > 4 * before
    sizes = np.abs(np.fft.rfft(waves, axis=0))
    np.testing.assert_allclose(sizes[112], [0.5 / 10, 0.5 / 14], rtol=0.2)  # 7 kHz
    assert (sizes[4] < sizes[112] / 50).all()  # 250 Hz


def test_a_scatterer_can_scatter_onward_alone(rng):
    scatterer = Scatterer(np.array([-12 * SAMPLE_M, 0, 0]), SAMPLE_M, -0.4, -0.4)
    assert np.abs(echoes(rng, 0, scatterers=[scatterer])).max() < 1e-4
    assert echoes(rng, 180, scatterers=[scatterer]).min() < -0.01


def test_surfaces_are_beside_or_under_every_microphone(rng):
    heights = set()
    for array in (random_array(rng) for _ in range(200)):
        for surface in Mount(rng, array).surfaces:
            assert np.max(array @ surface.toward) < surface.distance_m
            heights.add(surface.toward[2])
    assert heights == {0, -1}


def test_no_scatterer_is_behind_a_wall_or_under_a_table(rng):
    mounts = [Mount(rng, random_array(rng)) for _ in range(200)]
    depths_m = [
        scatterer.place_m @ surface.toward - surface.distance_m
        for mount in mounts
        for surface in mount.surfaces
        for scatterer in mount.scatterers
    ]
    assert len(depths_m) > 50
    assert max(depths_m) <= 0


def test_a_mount_is_mostly_weaker_than_the_direct_sound(rng):
    mounts = (Mount(rng, random_array(rng)) for _ in range(200))
    waves = (mount.echoes(2 * unit_vectors(rng.uniform(0, 360), 10)) for mount in mounts)
    energies = [np.sum(each**2, axis=0).mean() for each in waves]
    assert max(energies) < 3
    assert 0.005 < np.median(energies) < 0.2


@pytest.mark.parametrize("mounted", [False, True])
def test_only_a_mounted_room_has_the_mounts_echoes(rng, monkeypatch, mounted):
    spike = np.zeros((TAPS, len(SQUARE)), "f")
    spike[-1] = 1000
    monkeypatch.setattr(Mount, "echoes", lambda *_: spike)
    response = np.fft.irfft(ArrayRoom(rng, SQUARE, fan, 0.3, mounted=mounted).places[0].transfer)
    assert (response[:, TAPS - 1].min() > 0.99) == mounted
