"""How the board sits in the room: an offset, and whether its angles run the other way."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path

from voxpost.audio.geometry import MicrophoneArray, degrees_apart, turn_deg
from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import new_file
from voxpost.base.textfiles import read_toml, toml_text
from voxpost.direction.geometry import Layout

FORMAT_VERSION = 1
#: Places nearer than this to each other, or to opposite each other, cannot show a mirror.
LEAST_APART_DEG = 40.0
MOST_DISAGREEMENT_DEG = 25.0
LINE_ADVICE = "put both on one side of the line of microphones, away from its ends"


@dataclass(frozen=True)
class Calibration:
    """A room bearing is the array's, negated if `mirror`, plus `offset_deg`."""

    offset_deg: float = 0.0
    mirror: bool = False

    def to_room(self, azimuth_deg: float) -> float:
        return (self.offset_deg + (-azimuth_deg if self.mirror else azimuth_deg)) % 360

    def to_array(self, azimuth_deg: float) -> float:
        return (-1 if self.mirror else 1) * (azimuth_deg - self.offset_deg) % 360

    def as_reported_deg(self, array: MicrophoneArray, azimuth_deg: float) -> float:
        """The bearing that a talker there gets: a line reports those behind it as in front."""
        layout, on_array_deg = Layout(array.positions_m), self.to_array(azimuth_deg)
        if layout.ambiguous and (on_array_deg - layout.axis_deg) % 360 > 180:
            return round(self.to_room(layout.mirrored_deg(on_array_deg)), 1)
        return azimuth_deg % 360


def check_places(marked_deg: tuple[float, float]) -> None:
    apart_deg = degrees_apart(*marked_deg)
    if not LEAST_APART_DEG <= apart_deg <= 180 - LEAST_APART_DEG:
        raise VoxpostError(
            f"the two places are {apart_deg:.0f} degrees apart; choose two that are "
            f"{LEAST_APART_DEG:.0f} to {180 - LEAST_APART_DEG:.0f} degrees apart"
        )


def fit_calibration(
    heard_deg: tuple[float, float], marked_deg: tuple[float, float], *, line: bool = False
) -> tuple[Calibration, float]:
    """From two uncalibrated bearings and their marks: the fit, and the error left at each."""
    check_places(marked_deg)
    heard_turn, marked_turn = turn_deg(*heard_deg), turn_deg(*marked_deg)
    disagreement = abs(heard_turn) - abs(marked_turn)
    if abs(disagreement) > MOST_DISAGREEMENT_DEG:
        advice = LINE_ADVICE if line else "check the marks and the board"
        raise VoxpostError(
            f"the voice moved by {abs(heard_turn):.0f} degrees, but the places are "
            f"{abs(marked_turn):.0f} apart; {advice}, and try again"
        )
    unturned = Calibration(0.0, bool(heard_turn * marked_turn < 0))
    first, second = (
        marked - unturned.to_room(heard)
        for heard, marked in zip(heard_deg, marked_deg, strict=True)
    )
    offset_deg = round((first + turn_deg(second, first) / 2) % 360, 1) % 360
    return Calibration(offset_deg, unturned.mirror), abs(disagreement) / 2


def load_calibration(path: Path) -> Calibration:
    table = read_toml(path)
    if table.get("format", FORMAT_VERSION) != FORMAT_VERSION:
        raise VoxpostError(f"{path}: has format {table['format']}; upgrade Voxpost to read it")
    if unknown := sorted(table.keys() - {"format", "offset_deg", "mirror"}):
        raise VoxpostError(f"{path}: has `{unknown[0]}`; its keys are `offset_deg` and `mirror`")
    offset_deg, mirror = table.get("offset_deg", 0.0), table.get("mirror", False)
    if type(offset_deg) not in (int, float) or not math.isfinite(offset_deg):
        raise VoxpostError(f"{path}: `offset_deg` must be a number of degrees")
    if not isinstance(mirror, bool):
        raise VoxpostError(f"{path}: `mirror` must be true or false")
    return Calibration(float(offset_deg), mirror)


def save_calibration(path: Path, calibration: Calibration) -> None:
    """Replaces the last calibration, in one step."""
    table = {"format": FORMAT_VERSION, **asdict(calibration)}
    with new_file(path, overwrite=True) as draft:
        draft.write_text(toml_text(table), encoding="utf-8")
