"""The direction stage: hops of samples in; talkers, their bearings and a beam out."""

from collections import deque
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxpost.audio.geometry import MicrophoneArray, degrees_apart
from voxpost.base.arrays import Flags, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.direction.beam import BEAM_DELAY_SAMPLES, central_microphone, delay_and_sum
from voxpost.direction.calibration import Calibration
from voxpost.direction.estimator import DirectionModels, DoaEstimator
from voxpost.direction.frontend import WINDOW_HOPS
from voxpost.direction.geometry import Aim, Layout
from voxpost.direction.histogram import BearingHistogram
from voxpost.direction.network import Estimate
from voxpost.direction.rival_schedule import RivalSchedule
from voxpost.direction.rivals import Rival
from voxpost.direction.roster import Roster
from voxpost.direction.separation.mixture import Acoustics
from voxpost.direction.steered_beam import SteeredBeam
from voxpost.direction.tracker import FAIR_CHANCE, MERGE_DEG, State, Track, Tracker
from voxpost.direction.utterance import UNSURE_CONFIDENCE, WindowEstimate

MEMORY_SAMPLES = 35 * RATE
WINDOW_SAMPLES = WINDOW_HOPS * HOP_SAMPLES
#: An excluded talker who overlaps another is not found in every window. So they count for this long
#: for each time that they were found, within these limits.
SIGHTING_S, LEAST_HOLD_S, MOST_HOLD_S = 0.25, 1.0, 2.0


@dataclass(frozen=True)
class Bearing:
    azimuth_deg: float
    #: The chance that the azimuth is right to within 10 degrees.
    confidence: float
    #: The talker's number, or None for one who was never sure enough to be announced.
    track: int | None
    #: The microphones are in a line, so the talker may be at the mirror image of this azimuth.
    front_back_ambiguous: bool
    #: The nearest of three elevations. It aims the beam, and is no measurement.
    elevation_deg: float = 0.0


@dataclass(frozen=True)
class TrackState:
    #: From 0 to 3. A track keeps it, unless four others have been heard since.
    slot: int
    track: int
    azimuth_deg: float
    elevation_deg: float
    #: From 0, for a talker who has stopped, to 1.
    activity: float


@dataclass(frozen=True)
class PotentialSource:
    """A direction that speech seems to come from just now, whether or not it has a track."""

    azimuth_deg: float
    elevation_deg: float
    #: From 0 to 1.
    energy: float


class Window(NamedTuple):
    """A stretch of speech, and the bearing in the room that it seemed to come from."""

    start_sample: int
    end_sample: int
    azimuth_deg: float
    is_sure: bool


@dataclass(frozen=True)
class DirectionOptions:
    """Bearings here are the room's. An excluded sector runs counter-clockwise."""

    excluded_sectors_deg: tuple[tuple[float, float], ...] = ()
    fixed_bearing_deg: float | None = None
    calibration: Calibration = field(default_factory=Calibration)
    model: Path | None = None

    def excludes(self, azimuth_deg: float) -> bool:
        return any(
            end - start >= 360 or (azimuth_deg - start) % 360 <= (end - start) % 360
            for start, end in self.excluded_sectors_deg
        )


class DirectionStage:
    def __init__(
        self,
        array: MicrophoneArray,
        options: DirectionOptions | None = None,
        models: DirectionModels | None = None,
    ) -> None:
        self.positions_m = array.positions_m
        self._options = options or DirectionOptions()
        self._models = models or DirectionModels(self._options.model)
        self.model_id = f"{self._models.direction.id}+{self._models.vad.id}"
        self.excludes_sectors = bool(self._options.excluded_sectors_deg)
        self._is_line = Layout(array.positions_m).ambiguous
        self._tracker, self._histogram = Tracker(), BearingHistogram()
        self._recent: deque[tuple[int, Estimate]] = deque()
        #: Those of the last 35 s at least. Excluded talkers are here too.
        self.windows: deque[Window] = deque(maxlen=MEMORY_SAMPLES // HOP_SAMPLES)
        self._unsettled: Estimate | None = None
        #: The estimates of an utterance whose talker has not been found yet.
        self._untracked: BearingHistogram | None = None
        self._end_sample = self._beam_end_sample = self._excluded_until_sample = 0
        self._hold = self._excluded = self._admitted = self._tracked = False
        self._beam: SteeredBeam | None = None
        self._latest: Estimate | None = None
        self._rivals: list[Rival] = []
        self._schedule = RivalSchedule(self._tracker, always_eager=self.excludes_sectors)
        self.roster, self._sightings = Roster(), 0
        self._use(np.ones(len(array), bool))

    @property
    def speech(self) -> bool:
        """Someone is talking, outside the excluded sectors."""
        return self._estimator.speech and not self.may_be_excluded

    @property
    def in_utterance(self) -> bool:
        return self._estimator.in_utterance

    @property
    def quiet_hops(self) -> int:
        return self._estimator.quiet_hops

    @property
    def may_be_excluded(self) -> bool:
        """It fails closed: a voice counts as excluded until a sure bearing says otherwise."""
        return self.excludes_sectors and self.in_utterance and not self._admitted

    @property
    def beam_is_excluded(self) -> bool:
        """The beam's audio lags, so it may hold such speech after the talker has stopped."""
        is_talking = self.may_be_excluded and self._estimator.speech
        return is_talking or self._end_sample < self._excluded_until_sample

    @property
    def has_bearings(self) -> bool:
        """False when faults have left one microphone, or only a line of a wider array."""
        front_end = self._estimator.front_end
        return front_end is not None and (self._is_line or not front_end.steering.layout.ambiguous)

    @property
    def talkers(self) -> list[Bearing]:
        return [self._bearing(track.estimate, track) for track in self._tracker.talkers]

    @property
    def time_s(self) -> float:
        return self._end_sample / RATE

    @property
    def tracks(self) -> list[Track]:
        return self._tracker.talkers

    @property
    def people(self) -> list[Bearing]:
        """Everyone who has had a track, in the order in which they were first heard."""
        everyone = self.roster.people
        return [replace(self._bearing(each.estimate, None), track=each.number) for each in everyone]

    @property
    def acoustics(self) -> Acoustics:
        channels, front_end = self._channels, self._estimator.front_end
        response = front_end.mismatch.response if front_end else np.ones(len(channels))
        background = self._estimator.noise_tracker.background.covariance
        return Acoustics(channels, self.positions_m[channels], response, background)

    @property
    def track_states(self) -> tuple[TrackState, ...]:
        states = []
        for track in self.tracks:
            if track.slot is not None:
                seen, activity = self._bearing(track.estimate, track), track.activity(self.time_s)
                place = seen.azimuth_deg, seen.elevation_deg
                states.append(TrackState(track.slot, track.number, *place, round(activity, 2)))
        return tuple(states)

    @property
    def potential_sources(self) -> tuple[PotentialSource, ...]:
        if not (self.speech and self._latest):
            return ()
        found = [Rival(self._latest, self._latest.confidence), *self._rivals]
        seen = ((self._bearing(estimate, None), round(chance, 2)) for estimate, chance in found)
        return tuple(
            PotentialSource(at.azimuth_deg, at.elevation_deg, chance) for at, chance in seen
        )

    def state_changes(self) -> list[tuple[int, State]]:
        return self._tracker.state_changes(self.time_s)

    def process(
        self, hop: Floats, usable: "Flags | None" = None, hold: bool = False
    ) -> list[Bearing]:
        """Returns each talker who is new, takes a turn, or has moved.

        `hold` says that a take is under way: nothing is learned as background, the beam keeps
        still, and a talker once found stays found.
        """
        announced = []
        if usable is not None and usable.tobytes() != self._usable_key and usable.any():
            announced = self.flush()
            self._use(usable)
        self._hold, working = hold, self._advance(hop)
        was_excluded = self.may_be_excluded
        announced += self._report(self._estimator.process(working, hold))
        if self._excluded or (was_excluded and not self.in_utterance):
            self._exclude_held_audio()
        return announced

    def skip(self, hop: Floats) -> None:
        """In place of `process`, for a few hops at a time while the room is quiet."""
        self._estimator.skip(self._advance(hop))

    def flush(self) -> list[Bearing]:
        if self.may_be_excluded:
            self._exclude_held_audio()
        return self._report(self._estimator.end_utterance())

    def reset(self) -> None:
        """After a gap the card may have been reopened with its channels turned: forget the room."""
        self.flush()
        self._tracker.expire(np.inf)
        self._use(np.frombuffer(self._usable_key, bool))

    def calibrate(self, calibration: Calibration) -> None:
        """Talkers are announced anew, because their bearings change."""
        self.reset()
        self._options = replace(self._options, calibration=calibration)

    def main_talkers(self) -> list[Bearing]:
        """Whoever has talked most since the start, if anybody has."""
        talkers, guess = self._talkers_in(self._histogram), self._estimator.best_guess()
        if talkers or not guess or self._is_excluded(guess.estimate):
            return talkers
        return [self._bearing(guess.estimate, None)]

    def all_talkers(self) -> list[Bearing]:
        """`people`, less any whose track turned out to be the twin of an earlier one."""
        found: list[Bearing] = []
        for each in self.people or self.main_talkers():
            if all(degrees_apart(each.azimuth_deg, f.azimuth_deg) >= MERGE_DEG for f in found):
                found.append(each)
        return found

    def talkers_between(self, start_sample: int, end_sample: int) -> list[Bearing]:
        """Whoever talked most in a span of the last 35 s."""
        histogram = BearingHistogram()
        for window_end, estimate in self._recent:
            if start_sample + WINDOW_SAMPLES // 3 < window_end < end_sample + WINDOW_SAMPLES:
                histogram.add(estimate)
        if self._unsettled and self._end_sample < end_sample + WINDOW_SAMPLES:
            histogram.add(self._unsettled)
        return self._talkers_in(histogram)

    def fixed_beam(self, samples: Floats, bearing: Bearing | None, usable: Flags) -> Floats:
        """One fixed linear beam over a clip; with nowhere to aim, the most central microphone."""
        channels = np.flatnonzero(usable) if usable.any() else np.arange(len(usable))
        positions_m = self.positions_m[channels]
        aim = self._fixed_aim()
        if bearing and not aim:
            aim = Aim(
                self._options.calibration.to_array(bearing.azimuth_deg), bearing.elevation_deg
            )
        if aim and len(channels) > 1:
            working = samples if len(channels) == len(usable) else samples[:, channels]
            return delay_and_sum(working, positions_m, *aim)
        return np.ascontiguousarray(samples[:, channels[central_microphone(positions_m)]])

    def beam(self, hop: Floats) -> Floats:
        """The beam's audio, BEAM_DELAY_SAMPLES behind `hop`, so it has turned before an onset."""
        if self._beam is None or self._end_sample - self._beam_end_sample > HOP_SAMPLES:
            self._beam = SteeredBeam(self.positions_m)
        self._beam_end_sample = self._end_sample
        track = self._tracker.current
        aim = self._fixed_aim() or (track.estimate.aim if track else None)
        return self._beam.process(hop, aim, self._channels, self._estimator, self._hold)

    def _advance(self, hop: Floats) -> Floats:
        """Moves the time on, and gives the hop's working channels."""
        self._end_sample += HOP_SAMPLES
        self._tracker.expire(self.time_s)
        return hop if len(self._channels) == hop.shape[1] else hop[:, self._channels]

    def _exclude_held_audio(self, more_samples: int = 0) -> None:
        until = self._end_sample + BEAM_DELAY_SAMPLES + HOP_SAMPLES + more_samples
        self._excluded_until_sample = max(self._excluded_until_sample, until)

    def _use(self, usable: Flags) -> None:
        self._usable_key = usable.tobytes()
        self._channels = np.flatnonzero(usable)
        self._estimator = DoaEstimator(self.positions_m[self._channels], self._models)

    def _report(self, window: WindowEstimate | None) -> list[Bearing]:
        announced = [self._track(window), *self._track_rivals(window.estimate)] if window else []
        if not self._estimator.speech:
            announced = announced if any(announced) else [self._best_effort_track()]
            self._excluded = self._admitted = self._tracked = False
            self._rivals = []
            self._schedule.end_utterance()
        for track in filter(None, announced):
            self.roster.person(track)
        return [self._bearing(track.estimate, track) for track in announced if track]

    def _track_rivals(self, main: Estimate) -> list[Track | None]:
        if not (self._estimator.speech and self._schedule.is_due(main, self.time_s)):
            return []
        if self._hold and not self.excludes_sectors:  # a vowel's standing waves pass for rivals
            return []
        rivals = self._estimator.rivals(main)
        self._rivals = [rival for rival in rivals if not self._is_excluded(rival.estimate)]
        self._exclude_overlap([rival for rival in rivals if rival not in self._rivals])
        announced = []
        for rival in [] if self._hold else self._rivals:
            announced.append(self._tracker.update_rival(rival, self.time_s))
            self._credit(rival.estimate)
        self._schedule.searched(self._rivals, self.time_s)
        return announced

    def _exclude_overlap(self, excluded_rivals: list[Rival]) -> None:
        """Whichever of an excluded and an admitted talker is the louder."""
        is_ongoing = self._end_sample < self._excluded_until_sample
        if any(is_ongoing or rival.chance >= FAIR_CHANCE for rival in excluded_rivals) or (
            self._excluded and any(rival.chance >= FAIR_CHANCE for rival in self._rivals)
        ):
            self._sightings = self._sightings + 1 if is_ongoing else 1
            hold_s = min(max(SIGHTING_S * self._sightings, LEAST_HOLD_S), MOST_HOLD_S)
            self._exclude_held_audio(round(hold_s * RATE))

    def _credit(self, estimate: Estimate) -> None:
        if (track := self._tracker.nearest(estimate)) and track.number:
            self.roster.person(track).histogram.add(estimate)

    def _best_effort_track(self) -> Track | None:
        histogram, self._untracked = self._untracked, None
        best = histogram.result() if histogram and not self._tracked else None
        return self._tracker.accept_best(best, self.time_s) if best else None

    def _track(self, window: WindowEstimate) -> Track | None:
        estimate, self._unsettled = window.estimate, None
        is_sure = estimate.confidence >= UNSURE_CONFIDENCE
        start, calibration = self._end_sample - WINDOW_SAMPLES, self._options.calibration
        azimuth_deg = calibration.to_room(estimate.azimuth_deg)
        self.windows.append(Window(start, self._end_sample, azimuth_deg, is_sure))
        # One doubtful window is no reason to think that an excluded talker has stopped.
        self._excluded = self._is_excluded(estimate) or (self._excluded and not is_sure)
        self._admitted = not self._excluded and (self._admitted or is_sure)
        if self._excluded:
            return None
        self._latest = estimate
        if window.settled:
            self._record(estimate)
        else:
            self._unsettled = estimate
        announced = self._follow(window)
        if window.settled:
            self._credit(estimate)
        return announced

    def _follow(self, window: WindowEstimate) -> Track | None:
        time_s, tracker = self.time_s, self._tracker
        if self._hold and self._tracked and tracker.current:
            # Standing waves mislead in the middle of a vowel, and nobody walks about during one.
            tracker.current.heard_s = time_s
            return None
        if not self._tracked:
            self._untracked = self._untracked or BearingHistogram()
            self._untracked.add(window.estimate)
        announced = tracker.update(window.estimate, time_s)
        if window.settled and tracker.current and tracker.current.heard_s == time_s:
            self._tracked = True
        return announced

    def _record(self, estimate: Estimate) -> None:
        self._histogram.add(estimate)
        self._recent.append((self._end_sample, estimate))
        while self._recent[0][0] < self._end_sample - MEMORY_SAMPLES:
            self._recent.popleft()

    def _talkers_in(self, histogram: BearingHistogram) -> list[Bearing]:
        estimate = histogram.result()
        return [self._bearing(estimate, self._tracker.nearest(estimate))] if estimate else []

    def _bearing(self, estimate: Estimate, track: Track | None) -> Bearing:
        return Bearing(
            round(self._options.calibration.to_room(estimate.azimuth_deg), 1) % 360,
            round(estimate.confidence, 2),
            (track.number or None) if track else None,
            estimate.ambiguous,
            estimate.elevation_deg,
        )

    def _is_excluded(self, estimate: Estimate) -> bool:
        """A line of microphones cannot tell a talker from their mirror image, so either counts."""
        images_deg = [estimate.azimuth_deg]
        if estimate.ambiguous and (front_end := self._estimator.front_end):
            images_deg.append(front_end.steering.layout.mirrored_deg(estimate.azimuth_deg))
        return any(map(self._options.excludes, map(self._options.calibration.to_room, images_deg)))

    def _fixed_aim(self) -> Aim | None:
        fixed_deg = self._options.fixed_bearing_deg
        return None if fixed_deg is None else Aim(self._options.calibration.to_array(fixed_deg))
