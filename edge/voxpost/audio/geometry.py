"""A microphone array's geometry, as data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.textfiles import read_toml

SPEED_OF_SOUND_M_S = 343.0
MIN_MICROPHONES, MAX_MICROPHONES = 2, 16
MIN_SPACING_M = 0.002
MAX_SPAN_M = 2.0


@dataclass(frozen=True, eq=False)
class MicrophoneArray:
    """Positions (microphones, 3) in metres and in channel order."""

    positions_m: Floats
    name: str = "array"

    def __post_init__(self) -> None:
        object.__setattr__(self, "positions_m", _checked(self.positions_m))

    def __len__(self) -> int:
        return len(self.positions_m)


def load_array(path: Path) -> MicrophoneArray:
    """Read a TOML file whose one required key is `microphones = [[x, y, z], ...]`."""
    table = read_toml(path)
    if "microphones" not in table:
        raise VoxpostError(f"{path}: needs `microphones = [[x, y, z], ...]`, in metres")
    try:
        return MicrophoneArray(table["microphones"], path.stem)
    except VoxpostError as error:
        raise VoxpostError(f"{path}: {error}") from error


def turn_deg(to_deg: Any, from_deg: Any) -> Any:
    """The shortest signed turn between two bearings, from -180 to 180."""
    return (to_deg - from_deg + 180) % 360 - 180


def degrees_apart(first_deg: Any, second_deg: Any) -> Any:
    """The angle between two azimuths, or arrays of them: 0 to 180."""
    return abs(turn_deg(first_deg, second_deg))


def _checked(positions: Any) -> Floats:
    try:
        points = np.array(positions, np.float64)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.ndim != 2 or points.shape[1] != 3 or not np.isfinite(points).all():
        raise VoxpostError("each microphone needs three numbers, [x, y, z], with decimal points")
    if not MIN_MICROPHONES <= len(points) <= MAX_MICROPHONES:
        raise VoxpostError(
            f"an array has {MIN_MICROPHONES} to {MAX_MICROPHONES} microphones, not {len(points)}"
        )
    _check_distances(points)
    return points


def _check_distances(points: Floats) -> None:
    distances_m = np.linalg.norm(points[:, None] - points[None], axis=-1)
    if (span_m := distances_m.max()) > MAX_SPAN_M:
        raise VoxpostError(
            f"the microphones span {span_m:.3g} m, over the limit of {MAX_SPAN_M:g} m: "
            "give positions in metres, not millimetres or centimetres"
        )
    close = np.argwhere(np.triu(distances_m < MIN_SPACING_M, 1))
    if len(close):
        first, second = close[0]
        raise VoxpostError(f"microphones {first} and {second} (from 0) are in the same place")
    if np.ptp(points[:, :2], axis=0).max() < MIN_SPACING_M:
        raise VoxpostError("the microphones differ only in z, so they cannot tell azimuth")
