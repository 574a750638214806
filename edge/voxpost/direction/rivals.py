"""Finds the talkers under the main one: each is cancelled in turn, and the ResNet is run again."""

import math
import operator
from typing import NamedTuple

from voxpost.audio.geometry import degrees_apart
from voxpost.direction.frontend import FrontEnd
from voxpost.direction.network import DirectionNetwork, Estimate
from voxpost.direction.planes import FEW_MICROPHONES, FOCUS, MASS

MOST_TALKERS = 4
#: Nearer than this to a talker who was cancelled, an estimate is what remains of that talker.
LEAST_APART_DEG = 25.0
#: The network is not asked about a residue with less focus than this.
LEAST_FOCUS = 0.15
#: The search ends at a rival with less than the first chance, or after one below the second.
LEAST_CHANCE, GO_ON_CHANCE = 0.3, 0.8
#: The network takes its input for a talker, so it is too sure of an echo or a machine. A logistic
#: regression on simulated meetings corrects it. These are its weights, in `rival_chance`.
LOG_ODDS_WEIGHTS = (1.2, -1.05, 1.81, 0.69, -1.41, -0.69, -5.13)


class Rival(NamedTuple):
    estimate: Estimate
    #: That somebody is talking there.
    chance: float


def find_rivals(front_end: FrontEnd, network: DirectionNetwork, main: Estimate) -> list[Rival]:
    """Up to three more talkers in the front end's window, strongest first."""
    found, rivals, residue = [main], list[Rival](), front_end.residue()
    while len(found) < MOST_TALKERS and (not rivals or rivals[-1].chance >= GO_ON_CHANCE):
        planes = front_end.planes_without(residue, *found[-1][:2])
        if planes.context[FOCUS] < LEAST_FOCUS:
            break
        estimate = network(planes, front_end.steering.layout)
        apart_deg = min(degrees_apart(estimate.azimuth_deg, seen.azimuth_deg) for seen in found)
        if apart_deg < LEAST_APART_DEG:
            break
        noisiness = front_end.noise_from(*estimate[:2])
        chance = rival_chance(estimate, planes.context.tolist(), len(rivals), noisiness)
        if chance < LEAST_CHANCE:
            break
        found.append(estimate)
        rivals.append(Rival(estimate, chance))
    return rivals


def rival_chance(estimate: Estimate, context: list[float], rank: int, noisiness: float) -> float:
    """`rank` rivals were cancelled before this one."""
    doubt, focus = math.log(1.003 - estimate.confidence), math.log(context[FOCUS])
    evidence = 1, doubt, focus, context[MASS], context[FEW_MICROPHONES], rank, noisiness
    log_odds: float = sum(map(operator.mul, LOG_ODDS_WEIGHTS, evidence))
    return min(1 / (1 + math.exp(-log_odds)), 1.3 * estimate.confidence)
