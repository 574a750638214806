"""Everyone who has talked in a recording, in memory that does not grow with its length."""

from bisect import insort
from dataclasses import dataclass, field

from voxpost.audio.geometry import degrees_apart
from voxpost.direction.histogram import BearingHistogram
from voxpost.direction.network import Estimate
from voxpost.direction.tracker import GATE_DEG, Track


@dataclass
class Person:
    #: That of their first track.
    number: int
    track: Track
    histogram: BearingHistogram = field(default_factory=BearingHistogram)

    @property
    def estimate(self) -> Estimate:
        """Where they talked most."""
        return self.histogram.result() or self.track.estimate


class Roster:
    """A track that begins where an earlier one ended is the same person, back after a silence."""

    def __init__(self) -> None:
        #: By number, which is the order in which they were first heard.
        self.people: list[Person] = []

    def person(self, track: Track) -> Person:
        if known := next((each for each in self.people if each.track is track), None):
            return known
        for each in self.people:
            apart_deg = degrees_apart(each.track.estimate.azimuth_deg, track.estimate.azimuth_deg)
            if each.track.has_ended and apart_deg < GATE_DEG:
                each.track = track
                return each
        insort(self.people, newcomer := Person(track.number, track), key=lambda each: each.number)
        return newcomer
