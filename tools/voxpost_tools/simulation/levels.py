"""The level of simulated sounds."""

import numpy as np

from voxpost.base.arrays import Floats


def unit_rms(sound: Floats) -> Floats:
    """As float32. Silence stays silence."""
    return np.asarray(sound / max(sound.std(), 1e-12), np.float32)
