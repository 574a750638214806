"""From hops to planes, and from the network's outputs to a bearing."""

import numpy as np
import pytest

from tests.direction.scenes import RING, hops, models, talk
from voxpost.direction import frontend, network
from voxpost.direction.geometry import Layout
from voxpost.direction.noise_tracker import NoiseTracker
from voxpost.direction.planes import MAP_NAMES, Steering

LAYOUT = Layout(RING)


def listening(echo_share):
    """A front end that has heard a second of quiet, and then been given two of talk."""
    noise_tracker = NoiseTracker(len(RING))
    mask_network = models().direction.mask_network._replace(echo_share=echo_share)
    front_end = frontend.FrontEnd(Steering(LAYOUT), noise_tracker.background, mask_network)
    for count, hop in enumerate(hops(talk(90, RING, talk_s=2))):
        if count < 11:
            noise_tracker.add_noise(noise_tracker.stft(hop))
        else:
            front_end.extend(noise_tracker.add_speech(noise_tracker.stft(hop)))
    return front_end


def test_whitening_the_echo_narrows_the_beam_in_the_bass():
    def width(echo_share):
        bass = listening(echo_share).planes().maps[MAP_NAMES.index("whitened beam, low"), 0]
        return np.mean((bass - bass.min()) / np.ptp(bass))

    assert width(0.8) < 0.95 * width(0)


def test_hops_do_not_pile_up_while_nobody_asks_for_planes():
    assert len(listening(0.8)._waiting) <= frontend.MOST_WAITING_HOPS


@pytest.mark.parametrize(
    ("chances", "sector"),
    [({2: 0.4, 8: 0.3, 12: 0.3}, 8), ({2: 0.55, 12: 0.45}, 2), ({22: 0.3, 0: 0.3, 3: 0.4}, 0)],
)
def test_the_bearing_is_in_the_median_sector(chances, sector):
    outputs = np.zeros((3, 1, network.SECTORS), np.float32)
    outputs[0] = np.log([chances.get(at, 1e-6) for at in range(network.SECTORS)])
    read = network.DirectionNetwork(models().direction.model)
    read.model = lambda *_: outputs
    estimate = read(listening(0.8).planes(), LAYOUT)
    assert estimate.azimuth_deg == pytest.approx((sector + 0.5) * network.SECTOR_DEG, abs=0.1)
    assert estimate.certainty == pytest.approx(chances[sector], abs=0.01)
