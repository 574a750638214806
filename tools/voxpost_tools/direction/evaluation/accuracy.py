"""Errors of bearing: Voxpost's, those of its own input planes, and its peers'."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from voxpost.arrays import Floats
from voxpost.audio.geometry import MicrophoneArray
from voxpost.direction.geometry import Layout
from voxpost.direction.listener import Models
from voxpost.direction.locator import Locator
from voxpost.direction.network import DirectionNetwork, Estimate
from voxpost.direction.planes import AZIMUTHS, MAP_NAMES, STEP_DEG, Planes
from voxpost_tools.direction.evaluation.cases import Case
from voxpost_tools.direction.evaluation.peers import Peers

NO_ANSWER_DEG = 90.0
OURS, LAST_WINDOW, CONFIDENCE = "Voxpost", "network, last window", "confidence"


class _Watched(DirectionNetwork):
    """Keeps the last planes that it was shown, and its answer."""

    last: tuple[Planes, Estimate] | None = None

    def __call__(self, planes: Planes, layout: Layout) -> Estimate:
        self.last = planes, super().__call__(planes, layout)
        return self.last[1]


def our_errors(
    positions_m: Floats, cases: Iterable[Case], model: Path | None = None
) -> dict[str, Floats]:
    """Each case's error through `Locator` and by each plane's peak, and Voxpost's confidence."""
    layout, models = Layout(positions_m), Models(model)
    models.direction = watched = _Watched(models.direction.model)
    locate, rows = Locator(MicrophoneArray(positions_m), models=models), []
    for case in cases:
        watched.last = None
        bearing = locate([case.samples])
        row = defaultdict(lambda: NO_ANSWER_DEG, {CONFIDENCE: bearing.confidence if bearing else 0})
        if bearing and watched.last:
            planes, estimate = watched.last
            found = {OURS: bearing.azimuth_deg, LAST_WINDOW: estimate.azimuth_deg}
            found |= plane_peaks_deg(planes, layout)
            row.update({name: layout.error_deg(at, case.azimuth_deg) for name, at in found.items()})
        rows.append(row)
    names = dict.fromkeys([OURS, LAST_WINDOW, *max(rows, key=len)])
    return {name: np.array([row[name] for row in rows]) for name in names}


def plane_peaks_deg(planes: Planes, layout: Layout) -> dict[str, float]:
    """Each map's interpolated peak on the horizon, which is where the test talkers are."""
    peaks = {}
    for name, horizon in zip(MAP_NAMES, planes.maps[:, 0], strict=True):
        top = int(horizon.argmax())
        before, at, after = horizon[[top - 1, top, (top + 1) % AZIMUTHS]].tolist()
        between = (before - after) / (2 * (before - 2 * at + after) - 1e-9)
        peaks[name] = layout.axis_deg + (top + 0.5 + between) * STEP_DEG
    return peaks


def best_peer(positions_m: Floats, cases: Iterable[Case]) -> tuple[str, float]:
    """Whichever peer has the least mean error on these very cases, and that error."""
    layout, peers, errors = Layout(positions_m), Peers(positions_m), defaultdict(list)
    for case in cases:
        for name, found_deg in peers.bearings(case.samples).items():
            errors[name].append(layout.error_deg(found_deg, case.azimuth_deg))
    return min(((name, float(np.mean(each))) for name, each in errors.items()), key=lambda p: p[1])
