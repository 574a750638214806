"""How loud the room is."""

import numpy as np
from numpy.typing import ArrayLike

#: Above this, a vowel that peaks below full scale is under 30 dB above the room.
NOISY_ROOM_DBFS = -45.0


def room_level_dbfs(levels_dbfs: ArrayLike) -> float:
    """From (moments, microphones) levels: the median microphone's lower quartile over time.

    That ignores a dead microphone, a few words and a door.
    """
    medians = np.sort(levels_dbfs)[:, np.shape(levels_dbfs)[1] // 2]
    return float(np.sort(medians)[len(medians) // 4])
