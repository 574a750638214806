"""When to search for rivals. A search is costly, and mostly finds nobody."""

from voxpost.base.timing import HOP_S
from voxpost.direction.frontend import WINDOW_HOPS
from voxpost.direction.network import Estimate
from voxpost.direction.rivals import Rival
from voxpost.direction.tracker import Tracker

#: Hops between searches: while someone new is suspected, while several talk, and otherwise.
EAGER_HOPS, MEETING_HOPS, LONE_HOPS = 2, 4, WINDOW_HOPS
#: A new talker makes it likely that more are still to be found, for this long.
OPENING_S = 1.5
#: A window this unsure of its main talker may hold another.
CROWDED_CONFIDENCE = 0.9


class RivalSchedule:
    def __init__(self, tracker: Tracker, *, always_eager: bool) -> None:
        self._tracker, self._always_eager = tracker, always_eager
        self._searched_s, self._interval_hops = 0.0, EAGER_HOPS

    def is_due(self, main: Estimate, time_s: float) -> bool:
        hops = EAGER_HOPS if main.confidence < CROWDED_CONFIDENCE else self._interval_hops
        return round((time_s - self._searched_s) / HOP_S) >= hops

    def searched(self, rivals: list[Rival], time_s: float) -> None:
        """Call it once the tracker has been given the rivals."""
        self._searched_s, tracker = time_s, self._tracker
        tracks = (tracker.nearest(rival.estimate) for rival in rivals)
        is_suspected = not all(track and track.number for track in tracks)
        talking = sum(track.activity(time_s) > 0 for track in tracker.talkers)
        is_opening = not talking or time_s - tracker.newcomer_s < OPENING_S
        if self._always_eager or is_suspected or is_opening:
            self._interval_hops = EAGER_HOPS
        else:
            self._interval_hops = LONE_HOPS if talking == 1 else MEETING_HOPS

    def end_utterance(self) -> None:
        self._interval_hops = 0
