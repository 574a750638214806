"""Overlap-add synthesis."""

import numpy as np

from voxpost.base.arrays import Floats


class OverlapAdd:
    """Joins a stream's frames, which overlap by half. The output is half a frame late."""

    def __init__(self, step_samples: int) -> None:
        self._tail: Floats = np.zeros(step_samples, np.float32)

    def __call__(self, frames: Floats) -> Floats:
        step = len(self._tail)
        steps = frames[:, :step].astype(np.float32)
        steps[0] += self._tail
        steps[1:] += frames[:-1, step:]
        self._tail = frames[-1, step:]
        return steps.ravel()
