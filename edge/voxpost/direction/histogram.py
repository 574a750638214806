"""Pools any number of estimates into the bearing of whoever spoke most, in constant memory."""

from dataclasses import dataclass

from voxpost.audio.geometry import turn_deg
from voxpost.direction.network import Estimate

#: Estimates this close together are taken for one talker.
REACH_DEG = 12


@dataclass
class _Degree:
    """Sums over the estimates that fell in one degree."""

    best: Estimate
    votes: float = 0.0
    precision: float = 0.0
    weighted_deg: float = 0.0


class BearingHistogram:
    def __init__(self) -> None:
        self._degrees: dict[int, _Degree] = {}

    def add(self, estimate: Estimate) -> None:
        degree = self._degrees.setdefault(int(estimate.azimuth_deg), _Degree(estimate))
        precision = estimate.certainty / estimate.spread_deg**2
        degree.votes += estimate.confidence**2
        degree.precision += precision
        degree.weighted_deg += precision * estimate.azimuth_deg
        degree.best = max(degree.best, estimate, key=lambda seen: seen.confidence)

    def result(self) -> Estimate | None:
        """The main talker's mean bearing, as confident as their best single window."""
        if not self._degrees:
            return None
        centre = max(self._degrees, key=lambda at: sum(near.votes for near in self._near(at)))
        group = self._near(centre)
        turns = (turn_deg(d.weighted_deg / d.precision, centre) * d.precision for d in group)
        azimuth_deg = (centre + sum(turns) / sum(degree.precision for degree in group)) % 360
        best = max((degree.best for degree in group), key=lambda seen: seen.confidence)
        return best._replace(azimuth_deg=azimuth_deg)

    def _near(self, centre: int) -> list[_Degree]:
        places = (at % 360 for at in range(centre - REACH_DEG, centre + REACH_DEG + 1))
        return [self._degrees[at] for at in places if at in self._degrees]
