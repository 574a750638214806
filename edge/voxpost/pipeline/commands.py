"""What a session asks of the pipeline."""

from dataclasses import dataclass

from voxpost.audio.geometry import degrees_apart
from voxpost.voice.protocol import VOWEL


@dataclass(frozen=True)
class Prompt:
    """Screen the next take that begins after this and, if one is given, from `bearing_deg`."""

    id: int = 0
    age_years: float | None = None
    bearing_deg: float | None = None
    tolerance_deg: float = 30.0
    task: str = VOWEL

    def admits(self, azimuth_deg: float) -> bool:
        seat_deg = self.bearing_deg
        return seat_deg is None or degrees_apart(azimuth_deg, seat_deg) <= self.tolerance_deg


@dataclass(frozen=True)
class Cancel:
    """Withdraw the waiting prompt. A take that is under way is not screened."""
