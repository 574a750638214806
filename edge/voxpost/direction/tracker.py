"""Turns estimates into talkers with stable numbers, and decides which changes to announce."""

from dataclasses import dataclass
from typing import Literal

from voxpost.audio.geometry import degrees_apart, turn_deg
from voxpost.direction.network import Estimate
from voxpost.direction.rivals import Rival

#: An estimate belongs to a track within this many degrees, plus twice its own spread.
GATE_DEG = 15.0
#: A talker's bearing wanders by this variance, in square degrees a second.
WANDER = 25.0
#: A new talker needs this much support: its estimates' confidences, to a power, summed with a
#: leak. Windows that follow one another share their errors, so many doubtful ones prove nothing.
FIRST_SUPPORT, RIVAL_SUPPORT, SUPPORT_POWER, KEEP_SUPPORT = 0.75, 1.05, 4, 0.85
#: A rival's support is its chance to this power, and this much of it.
CHANCE_POWER, CHANCE_SHARE = 6, 1.35
#: Below this chance a rival moves no track and starts none.
FAIR_CHANCE = 0.6
#: While others talk, an estimate less confident than this may lie between two talkers. Its variance
#: then grows by this many times its squared distance from the track.
UNBLENDED_CONFIDENCE, BLEND_DISTRUST = 0.95, 1.0
#: Two tracks that come this close are one talker.
MERGE_DEG = 10.0
#: Below this confidence an estimate moves no track and starts none.
LEAST_CONFIDENCE = 0.3
FAIR_CONFIDENCE = 0.55
MOVE_DEG = 10.0
TURN_S, CANDIDATE_LIFE_S, TRACK_LIFE_S = 0.5, 0.8, 20.0
MAX_TRACKS = 6
#: This many tracks, those last heard, have a slot, and with it a separated stream.
SLOTS = 4
#: A talker has stopped when they have not been heard for this long.
STOPPED_S = 1.0

State = Literal["talking", "stopped", "ended"]


@dataclass(eq=False)
class Track:
    #: The smoothed bearing, with the confidence of late.
    estimate: Estimate
    variance: float
    heard_s: float
    support: float = 0.0
    #: 0 until the track has enough support to be announced.
    number: int = 0
    announced_deg: float = 0.0
    slot: int | None = None
    has_ended: bool = False

    def activity(self, time_s: float) -> float:
        """1 when they have just been heard, and 0 once they have stopped."""
        return max(1 - (time_s - self.heard_s) / STOPPED_S, 0.0)

    def follow(self, seen: Estimate, time_s: float, *, in_company: bool) -> None:
        """A Kalman step on a random walk."""
        prior = self.variance + WANDER * (time_s - self.heard_s)
        turn = turn_deg(seen.azimuth_deg, self.estimate.azimuth_deg)
        variance = _variance(seen)
        if in_company and seen.confidence < UNBLENDED_CONFIDENCE:
            variance += BLEND_DISTRUST * turn**2
        elif abs(turn) > 3 * seen.spread_deg:  # they are on the move
            prior += turn**2 / 4
        gain = prior / (prior + variance)
        self.variance, self.heard_s = prior * (1 - gain), time_s
        shown = seen if gain > 0.3 else self.estimate
        self.estimate = shown._replace(azimuth_deg=(self.estimate.azimuth_deg + gain * turn) % 360)


class Tracker:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._count = 0
        #: Whoever was last announced.
        self.current: Track | None = None
        #: When the latest track was first announced.
        self.newcomer_s = 0.0
        self._states: dict[int, State] = {}

    @property
    def talkers(self) -> list[Track]:
        return [track for track in self._tracks if track.number]

    def state_changes(self, time_s: float) -> list[tuple[int, State]]:
        """Each track's number and state, where that differs from the last call's."""
        if not (before := self._states) and not self._tracks:
            return []
        self._states = {
            track.number: "talking" if track.activity(time_s) else "stopped"
            for track in self.talkers
        }
        ended: dict[int, State] = dict.fromkeys(before.keys() - self._states, "ended")
        return [(n, state) for n, state in (ended | self._states).items() if state != before.get(n)]

    def expire(self, time_s: float) -> None:
        for track in self._tracks[:]:
            if time_s - track.heard_s >= (TRACK_LIFE_S if track.number else CANDIDATE_LIFE_S):
                self._end(track)

    def nearest(self, seen: Estimate) -> Track | None:
        def apart_deg(track: Track) -> float:
            return float(degrees_apart(seen.azimuth_deg, track.estimate.azimuth_deg))

        within = [t for t in self._tracks if apart_deg(t) < GATE_DEG + 2 * seen.spread_deg]
        return min(within, key=lambda track: (not track.number, apart_deg(track)), default=None)

    def update(self, seen: Estimate, time_s: float) -> Track | None:
        """Returns the track when it is new, has taken its turn, or has moved."""
        if seen.confidence < LEAST_CONFIDENCE:
            return None
        track = self._assign(seen, time_s, seen.confidence**SUPPORT_POWER)
        if track is self.current:
            return self._announce_if_moved(track)
        interrupting = self.current and time_s - self.current.heard_s < TURN_S
        needed = RIVAL_SUPPORT if interrupting and not track.number else FIRST_SUPPORT
        return self._announce(track) if track.support >= needed else None

    def update_rival(self, rival: Rival, time_s: float) -> Track | None:
        """The same for a talker under the main one, who therefore takes no turn."""
        if rival.chance < FAIR_CHANCE:
            return None
        track = self._assign(rival.estimate, time_s, CHANCE_SHARE * rival.chance**CHANCE_POWER)
        if track.number:
            track.support = 0.0
            self._give_slot(track)
            return self._announce_if_moved(track)
        return self._announce(track) if track.support >= RIVAL_SUPPORT else None

    def accept_best(self, best: Estimate, time_s: float) -> Track | None:
        """An utterance has ended with nobody found: announce its best bearing, if that is fair."""
        if best.confidence < FAIR_CONFIDENCE:
            return None
        track = self._assign(best, time_s, 0.0)
        return None if track is self.current else self._announce(track)

    def _assign(self, seen: Estimate, time_s: float, support: float) -> Track:
        if track := self.nearest(seen):
            if time_s - track.heard_s > CANDIDATE_LIFE_S:
                track.support = 0.0
            others = (other for other in self.talkers if other is not track)
            track.follow(seen, time_s, in_company=any(other.activity(time_s) for other in others))
            self._absorb_twins(track)
        else:
            track = Track(seen, _variance(seen), time_s)
            self._tracks.append(track)
        track.support = KEEP_SUPPORT * track.support + support
        return track

    def _absorb_twins(self, track: Track) -> None:
        for other in self.talkers if track.number else []:
            apart_deg = degrees_apart(other.estimate.azimuth_deg, track.estimate.azimuth_deg)
            if other is not track and apart_deg < MERGE_DEG:
                self._end(other)

    def _end(self, track: Track) -> None:
        self._tracks.remove(track)
        track.has_ended = True
        if track is self.current:
            self.current = None

    def _announce_if_moved(self, track: Track) -> Track | None:
        moved_deg = degrees_apart(track.estimate.azimuth_deg, track.announced_deg)
        return self._announce(track) if moved_deg >= MOVE_DEG else None

    def _announce(self, track: Track) -> Track:
        if not track.number:
            self._count += 1
            track.number, self.newcomer_s = self._count, track.heard_s
            if len(self.talkers) > MAX_TRACKS:
                self._end(min(self.talkers, key=lambda other: other.heard_s))
        self._give_slot(track)
        for other in self.talkers:
            other.support = 0.0
        track.announced_deg, self.current = track.estimate.azimuth_deg, track
        return track

    def _give_slot(self, track: Track) -> None:
        if track.slot is not None:
            return
        holders = [other for other in self._tracks if other.slot is not None]
        if free := set(range(SLOTS)) - {other.slot for other in holders}:
            track.slot = min(free)
        else:
            stalest = min(holders, key=lambda other: other.heard_s)
            track.slot, stalest.slot = stalest.slot, None


def _variance(seen: Estimate) -> float:
    return 2 * seen.spread_deg**2 / seen.certainty
