"""Each channel's level statistics, in one pass."""

from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.kernels import native


class Levels(NamedTuple):
    """One value a channel in each field."""

    mean: Floats
    mean_square: Floats
    lowest: Floats
    highest: Floats
    step_mean_square: Floats


def channel_levels(samples: Floats) -> Levels:
    samples = np.ascontiguousarray(samples, np.float32)
    if samples.ndim != 2 or not 0 < samples.size < 2**30:
        raise VoxpostError(f"levels need samples x channels, not the shape {samples.shape}")
    out = np.empty((len(Levels._fields), samples.shape[1]), np.float32)
    native.kernel("channel_levels")(native.pointer(samples), *samples.shape, native.pointer(out))
    return Levels(*out)
