"""Reads a bearing off the planes: the classifier picks a sector, the regressor an angle in it."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxpost.audio.geometry import degrees_apart
from voxpost.base.errors import VoxpostError
from voxpost.base.resources import data_path
from voxpost.direction.frontend import MaskNetwork
from voxpost.direction.geometry import Aim, Layout
from voxpost.direction.planes import Planes, rough_elevation_deg
from voxpost.inference.model import Model
from voxpost.kernels.spatial import MASK_SIZE

KIND = "direction"
#: Changes whenever the planes do, since a network is good only for those that it was trained on.
PLANES_VERSION = 2
MASK_NAME = "weigher.f32"
SECTORS = 24
SECTOR_DEG = 360 / SECTORS
SECTORS_APART = degrees_apart(
    SECTOR_DEG * np.arange(SECTORS)[:, None], SECTOR_DEG * np.arange(SECTORS)
)
#: The regressor's error, in sectors, is exp(its third output + this).
LOG_ERROR_OFFSET = -1.5
#: Confidence is the chance of being no further off than this.
CLOSE_DEG = 10.0


class Estimate(NamedTuple):
    """One window's bearing, in the array's own frame."""

    azimuth_deg: float
    elevation_deg: float
    #: The chance that this is the right part of the circle, and the mean error if it is.
    certainty: float
    spread_deg: float
    #: The microphones that heard it were in a line.
    ambiguous: bool = False

    @property
    def aim(self) -> Aim:
        return Aim(self.azimuth_deg, self.elevation_deg)

    @property
    def confidence(self) -> float:
        return self.certainty * (1 - math.exp(-CLOSE_DEG / self.spread_deg))


class DirectionNetwork:
    def __init__(self, model: Model) -> None:
        self.model, self.id = model, model.id
        layers = model.attachment(MASK_NAME)
        if model.metadata.get("planes") != PLANES_VERSION or len(layers) != 4 * MASK_SIZE:
            raise VoxpostError(
                f"{model.path}: was made for other inputs than this version of Voxpost computes; "
                "train it again with `voxpost-tools train direction`"
            )
        self.mask_network = MaskNetwork(np.frombuffer(layers, "<f4"), model.metadata["echo_share"])

    def __call__(self, planes: Planes, layout: Layout) -> Estimate:
        outputs = self.model(planes.maps[None], planes.context[None])
        log_odds, turns, log_errors = (output[0].tolist() for output in outputs)
        sectors = SECTORS // 2 if layout.ambiguous else SECTORS
        most = max(log_odds[:sectors])
        odds = [math.exp(value - most) for value in log_odds[:sectors]] + [0.0] * (
            SECTORS - sectors
        )
        # The median sector, not the likeliest, makes the least error when the odds are spread wide.
        best = int((SECTORS_APART @ odds).argmin())
        near = [(at, at % SECTORS) for at in (best - 1, best, best + 1)]
        total = sum(odds[index] for _, index in near)
        turn_deg = SECTOR_DEG * sum(odds[i] * (at + 0.5 + turns[i]) for at, i in near) / total
        if layout.ambiguous:
            turn_deg = min(max(turn_deg, 0), 180)
        log_error = sum(odds[index] * log_errors[index] for _, index in near) / total
        return Estimate(
            (layout.axis_deg + turn_deg) % 360,
            rough_elevation_deg(planes, layout, turn_deg),
            total / sum(odds),
            SECTOR_DEG * math.exp(log_error + LOG_ERROR_OFFSET),
            layout.ambiguous,
        )


def shipped_path() -> Path:
    return data_path("models", "direction.tflite")
