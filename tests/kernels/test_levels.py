import numpy as np
import pytest

from voxpost.base.errors import VoxpostError
from voxpost.kernels.levels import channel_levels


@pytest.mark.parametrize("frames", [1, 2, 8, 9, 17, 1536])
@pytest.mark.parametrize("channels", [1, 3, 4, 7, 16])
def test_levels_match_numpy(each_isa, rng, frames, channels):
    samples = rng.normal(0.3, 1, (frames, channels)).astype(np.float32)
    steps = np.diff(samples, axis=0, prepend=samples[:1])
    wanted = [
        samples.mean(0),
        (samples**2).mean(0),
        samples.min(0),
        samples.max(0),
        (steps**2).mean(0),
    ]
    np.testing.assert_allclose(channel_levels(samples), wanted, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("shape", [(0, 4), (4, 0), (4,)])
def test_a_wrong_shape_is_refused(shape):
    with pytest.raises(VoxpostError):
        channel_levels(np.zeros(shape))
