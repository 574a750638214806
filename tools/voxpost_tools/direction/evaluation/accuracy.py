"""Errors of bearing: Voxpost's, those of its own input planes, and its peers'."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from voxpost.audio.geometry import MicrophoneArray
from voxpost.base.arrays import Floats
from voxpost.direction.estimator import DirectionModels
from voxpost.direction.geometry import Layout
from voxpost.direction.locator import Locator
from voxpost.direction.network import CLOSE_DEG, DirectionNetwork, Estimate
from voxpost.direction.planes import AZIMUTHS, MAP_NAMES, STEP_DEG, Planes
from voxpost_tools.direction.evaluation.cases import Case
from voxpost_tools.direction.evaluation.peers import Peers
from voxpost_tools.tables import markdown_table

NO_ANSWER_DEG = 90.0
CONFIDENCE_EDGES = (0, 0.3, 0.6, 0.8, 0.95, 1)
OURS, LAST_WINDOW, CONFIDENCE = "Voxpost", "network, last window", "confidence"


class WatchedNetwork(DirectionNetwork):
    """Keeps what it is shown, and its answers."""

    def __init__(self, models: DirectionModels) -> None:
        super().__init__(models.direction.model)
        models.direction = self
        self.seen: list[tuple[Planes, Estimate]] = []

    def __call__(self, planes: Planes, layout: Layout) -> Estimate:
        self.seen.append((planes, super().__call__(planes, layout)))
        return self.seen[-1][1]


def our_errors(
    positions_m: Floats, cases: Iterable[Case], model: Path | None = None
) -> dict[str, Floats]:
    """Each case's error through `Locator` and by each plane's peak, and Voxpost's confidence."""
    layout, models = Layout(positions_m), DirectionModels(model)
    watched = WatchedNetwork(models)
    locate, rows = Locator(MicrophoneArray(positions_m), models=models), []
    for case in cases:
        watched.seen.clear()
        bearing = locate([case.samples])
        row = defaultdict(lambda: NO_ANSWER_DEG, {CONFIDENCE: bearing.confidence if bearing else 0})
        if bearing:
            planes, estimate = watched.seen[-1]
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


def confidence_table(confidences: Floats, errors_deg: Floats) -> str:
    groups = np.digitize(confidences, CONFIDENCE_EDGES[1:-1])
    rows = [
        (
            f"{CONFIDENCE_EDGES[group]} to {CONFIDENCE_EDGES[group + 1]}",
            len(errors := errors_deg[groups == group]),
            f"{np.mean(errors <= CLOSE_DEG):.0%}",
            f"{errors.mean():.1f}",
        )
        for group in np.unique(groups)
    ]
    return markdown_table(("confidence", "count", "within 10 degrees", "mean error"), rows)


def best_peer(positions_m: Floats, cases: Iterable[Case]) -> tuple[str, float]:
    """Whichever peer has the least mean error on these very cases, and that error."""
    layout, peers, errors = Layout(positions_m), Peers(positions_m), defaultdict(list)
    for case in cases:
        for name, found_deg in peers.bearings(case.samples).items():
            errors[name].append(layout.error_deg(found_deg, case.azimuth_deg))
    return min(((name, float(np.mean(each))) for name, each in errors.items()), key=lambda p: p[1])
