"""Finds the talkers under the main one: each is cancelled in turn, and the ResNet is run again."""

import math
import operator
from typing import NamedTuple

from voxpost.audio.geometry import degrees_apart
from voxpost.direction.frontend import FrontEnd
from voxpost.direction.geometry import Aim, Layout
from voxpost.direction.network import DirectionNetwork, Estimate
from voxpost.direction.planes import FEW_MICROPHONES, FOCUS, GCC, MASS, STEP_DEG, Planes

MOST_TALKERS = 4
#: Nearer than this to a talker who was cancelled, an estimate is what remains of that talker.
LEAST_APART_DEG = 25.0
#: The network is not asked about a residue with less focus than this.
LEAST_FOCUS = 0.15
#: The search ends at a rival with less than the first chance, or after one below the second.
LEAST_CHANCE, GO_ON_CHANCE = 0.3, 0.7
#: The network takes its input for a talker, so it is too sure of an echo or a machine. A logistic
#: regression on simulated meetings corrects it. These are its weights, in `rival_chance`.
LOG_ODDS_WEIGHTS = (2.8, 1.24, -0.7, 2.0, 0.4, -1.7, -1.0, -4.6)


class Rival(NamedTuple):
    estimate: Estimate
    #: That somebody is talking there.
    chance: float


def find_rivals(front_end: FrontEnd, network: DirectionNetwork, main: Estimate) -> list[Rival]:
    """Up to three more talkers in the front end's window, strongest first."""
    found, rivals = [main.aim], list[Rival]()
    layout = front_end.steering.layout
    while len(found) < MOST_TALKERS and (not rivals or rivals[-1].chance >= GO_ON_CHANCE):
        planes = front_end.planes_without(found)
        if planes.context[FOCUS] < LEAST_FOCUS or _peaks_at(planes, layout, found[-1]):
            break
        estimate = network(planes, layout)
        apart_deg = min(degrees_apart(estimate.azimuth_deg, seen.azimuth_deg) for seen in found)
        if apart_deg < LEAST_APART_DEG:
            break
        noisiness = front_end.noise_from(*estimate[:2])
        chance = rival_chance(estimate, planes.context.tolist(), len(rivals), noisiness)
        if chance < LEAST_CHANCE:
            break
        found.append(estimate.aim)
        rivals.append(Rival(estimate, chance))
    return rivals


def _peaks_at(planes: Planes, layout: Layout, aim: Aim) -> bool:
    """A lone talker's residue mostly still points at them, and the network would only say so."""
    steps = planes.maps[: GCC + 1].reshape(GCC + 1, -1).argmax(axis=1).tolist()
    peaks_deg = (layout.axis_deg + (step + 0.5) * STEP_DEG for step in steps)
    return all(layout.error_deg(peak_deg, aim.azimuth_deg) < 2 * STEP_DEG for peak_deg in peaks_deg)


def rival_chance(estimate: Estimate, context: list[float], rank: int, noisiness: float) -> float:
    """`rank` rivals were cancelled before this one."""
    logs = map(math.log, (estimate.confidence + 1e-3, 1.003 - estimate.confidence, context[FOCUS]))
    evidence = 1, *logs, context[MASS], context[FEW_MICROPHONES], rank, noisiness
    return 1 / (1 + math.exp(-sum(map(operator.mul, LOG_ODDS_WEIGHTS, evidence))))
