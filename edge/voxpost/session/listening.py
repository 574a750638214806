"""What a session learns by listening before it asks for a vowel: the room, and the seat."""

import statistics

import numpy as np

from voxpost.direction.calibration import Calibration
from voxpost.direction.geometry import Layout
from voxpost.service.wire import Message

ROOM_S, LONGEST_ROOM_S = 2.0, 8.0
#: A vowel that peaks below full scale is then under 30 dB above the room.
NOISY_ROOM_DBFS = -45.0
LOCATING_SPEECH_S = 1.5


class RoomMeter:
    """The room's level between voices, from the pipeline's snapshots."""

    def __init__(self, start_s: float) -> None:
        self._start_s = self._last_s = start_s
        self._quiet_s = 0.0
        self._levels_dbfs: list[float] = []

    def hear(self, snapshot: Message) -> float | None:
        """The level, once there has been enough quiet or there will evidently be none."""
        step_s, self._last_s = snapshot["time_s"] - self._last_s, snapshot["time_s"]
        if step_s <= 0:
            return None
        self._levels_dbfs.append(statistics.median_high(snapshot["levels_dbfs"]))
        self._quiet_s += 0 if snapshot["speech"] or snapshot["vowel_s"] else step_s
        if self._quiet_s < ROOM_S and self._last_s - self._start_s < LONGEST_ROOM_S:
            return None
        # The lower quartile passes over words, and over a door.
        return sorted(self._levels_dbfs)[len(self._levels_dbfs) // 4]


class SpeechTimer:
    """Says when someone has talked for long enough to be the talker that was last announced."""

    def __init__(self, start_s: float) -> None:
        self._last_s, self._speech_s = start_s, 0.0

    def hear(self, snapshot: Message) -> bool:
        step_s, self._last_s = snapshot["time_s"] - self._last_s, snapshot["time_s"]
        self._speech_s += step_s if snapshot["speech"] else 0
        return self._speech_s >= LOCATING_SPEECH_S


def as_heard_deg(status: Message, azimuth_deg: float) -> float:
    """The bearing that the service reports for that place: a line of microphones has no back."""
    layout = Layout(np.array(status["board"]["microphones"]))
    calibration = Calibration(**status["calibration"])
    on_array_deg = calibration.to_array(azimuth_deg)
    if layout.ambiguous and (on_array_deg - layout.axis_deg) % 360 > 180:
        return round(calibration.to_room(layout.mirrored_deg(on_array_deg)), 1)
    return azimuth_deg % 360
