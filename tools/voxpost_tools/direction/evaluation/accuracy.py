"""Errors of bearing: Voxpost's, those of its own input planes, and its peers'."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from voxpost.audio.geometry import MicrophoneArray
from voxpost.base.arrays import Floats
from voxpost.direction.estimator import DirectionModels
from voxpost.direction.geometry import Layout
from voxpost.direction.locator import Locator
from voxpost.direction.network import CLOSE_DEG, DirectionNetwork, Estimate
from voxpost.direction.planes import AZIMUTHS, MAP_NAMES, STEP_DEG, Planes
from voxpost.direction.stage import Bearing
from voxpost.inference.model import Model
from voxpost_tools.direction.evaluation.cases import LazyCase
from voxpost_tools.direction.evaluation.peers import Peers
from voxpost_tools.parallel import parallel_map
from voxpost_tools.tables import markdown_table

NO_ANSWER_DEG = 90.0
CONFIDENCE_EDGES = (0, 0.3, 0.6, 0.8, 0.95, 1)
OURS, LAST_WINDOW, CONFIDENCE = "Voxpost", "network, last window", "confidence"


class _RecordingNetwork(DirectionNetwork):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.windows: list[tuple[Planes, Estimate]] = []

    def __call__(self, planes: Planes, layout: Layout) -> Estimate:
        self.windows.append((planes, super().__call__(planes, layout)))
        return self.windows[-1][1]


def locate_with_windows(
    array: MicrophoneArray, blocks: Iterable[Floats]
) -> tuple[Bearing | None, list[tuple[Planes, Estimate]]]:
    """`Locator`'s answer, and the network's input and output for each window."""
    models = DirectionModels()
    models.direction = network = _RecordingNetwork(models.direction.model)
    return Locator(array, models=models)(blocks), network.windows


def our_errors(positions_m: Floats, cases: Sequence[LazyCase]) -> dict[str, Floats]:
    """Each case's error through `Locator` and by each plane's peak, and Voxpost's confidence."""
    rows = parallel_map(partial(_our_errors, positions_m), cases, "case")
    names = dict.fromkeys([OURS, LAST_WINDOW, *max(rows, key=len)])
    return {name: np.array([row.get(name, NO_ANSWER_DEG) for row in rows]) for name in names}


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
    groups, rows = np.digitize(confidences, CONFIDENCE_EDGES[1:-1]), []
    for group in np.unique(groups):
        errors, name = errors_deg[groups == group], "{} to {}".format(*CONFIDENCE_EDGES[group:])
        close = np.mean(errors <= CLOSE_DEG)
        rows.append((name, len(errors), f"{close:.0%}", f"{errors.mean():.1f}"))
    return markdown_table(("confidence", "count", "within 10 degrees", "mean error"), rows)


def best_peer(positions_m: Floats, cases: Sequence[LazyCase]) -> tuple[str, float]:
    """Whichever peer has the least mean error on these very cases, and that error."""
    rows = parallel_map(partial(_peer_errors, positions_m), cases, "case")
    means = {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
    return min(means.items(), key=lambda pair: pair[1])


def _our_errors(positions_m: Floats, make_case: LazyCase) -> dict[str, float]:
    case, layout = make_case(), Layout(positions_m)
    bearing, windows = locate_with_windows(MicrophoneArray(positions_m), [case.samples])
    if not bearing:
        return {CONFIDENCE: 0}
    planes, estimate = windows[-1]
    found = {OURS: bearing.azimuth_deg, LAST_WINDOW: estimate.azimuth_deg}
    found |= plane_peaks_deg(planes, layout)
    errors = {name: layout.error_deg(at, case.azimuth_deg) for name, at in found.items()}
    return errors | {CONFIDENCE: bearing.confidence}


def _peer_errors(positions_m: Floats, make_case: LazyCase) -> dict[str, float]:
    case, layout = make_case(), Layout(positions_m)
    found = Peers(positions_m).bearings(case.samples)
    return {name: layout.error_deg(at, case.azimuth_deg) for name, at in found.items()}
