"""The direction stage: hops of samples in; talkers, their bearings and a beam out."""

from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from voxpost.audio.geometry import MicrophoneArray
from voxpost.base.arrays import Flags, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.direction.beam import BEAM_DELAY_SAMPLES, central_microphone, delay_and_sum
from voxpost.direction.calibration import Calibration
from voxpost.direction.estimator import Listener, Models
from voxpost.direction.frontend import WINDOW_HOPS
from voxpost.direction.histogram import Tally
from voxpost.direction.network import Estimate
from voxpost.direction.steered_beam import Aim, AimedBeam
from voxpost.direction.tracker import Track, Tracker
from voxpost.direction.utterance import UNSURE_CONFIDENCE, Sighting

MEMORY_SAMPLES = 35 * RATE
WINDOW_SAMPLES = WINDOW_HOPS * HOP_SAMPLES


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
    beam_delay_samples = BEAM_DELAY_SAMPLES

    def __init__(
        self,
        array: MicrophoneArray,
        options: DirectionOptions | None = None,
        models: Models | None = None,
    ) -> None:
        self._positions_m = array.positions_m
        self._options = options or DirectionOptions()
        self._models = models or Models(self._options.model)
        self.model_id = f"{self._models.direction.id}+{self._models.speech.id}"
        self._tracker, self._tally = Tracker(), Tally()
        self._recent: deque[tuple[int, Estimate]] = deque()
        self._unsettled: Estimate | None = None
        #: The estimates of an utterance whose talker has not been found yet.
        self._unfound: Tally | None = None
        self._end_sample = self._beam_end_sample = 0
        self._hold = self._excluded = self._found = False
        self._beam: AimedBeam | None = None
        self._use(np.ones(len(array), bool))

    @property
    def speech(self) -> bool:
        """Someone is talking, outside the excluded sectors."""
        return self._listener.speech and not self._excluded

    @property
    def talkers(self) -> list[Bearing]:
        return [self._bearing(track.estimate, track) for track in self._tracker.talkers]

    def process(
        self, hop: Floats, usable: "Flags | None" = None, hold: bool = False
    ) -> list[Bearing]:
        """Returns a bearing when a talker is new, takes a turn, or has moved.

        `hold` says that a vowel is being held: nothing is learned as background, the beam keeps
        still, and a talker once found stays found.
        """
        news = []
        if usable is not None and usable.tobytes() != self._usable_key and usable.any():
            news = self.flush()
            self._use(usable)
        self._end_sample += HOP_SAMPLES
        self._hold = hold
        self._tracker.expire(self._end_sample / RATE)
        heard = hop if len(self._channels) == hop.shape[1] else hop[:, self._channels]
        return news + self._take(self._listener.process(heard, hold))

    def flush(self) -> list[Bearing]:
        return self._take(self._listener.end_utterance())

    def reset(self) -> None:
        """After a gap the card may have been reopened with its channels turned: forget the room."""
        self.flush()
        self._tracker.expire(np.inf)
        self._use(np.frombuffer(self._usable_key, bool))

    def main_talker(self) -> Bearing | None:
        """Whoever has spoken most since the start."""
        bearing, guess = self._pooled(self._tally), self._listener.best_guess()
        if bearing or not guess or self._is_excluded(guess.estimate):
            return bearing
        return self._bearing(guess.estimate, None)

    def bearing_between(self, start_sample: int, end_sample: int) -> Bearing | None:
        """Whoever spoke most in that span of the last 35 s."""
        tally = Tally()
        for window_end, estimate in self._recent:
            if start_sample + WINDOW_SAMPLES // 3 < window_end < end_sample + WINDOW_SAMPLES:
                tally.add(estimate)
        if self._unsettled and self._end_sample < end_sample + WINDOW_SAMPLES:
            tally.add(self._unsettled)
        return self._pooled(tally)

    def vowel_beam(self, samples: Floats, bearing: Bearing | None, usable: Flags) -> Floats:
        """One fixed linear beam over a clip; with nowhere to aim, the most central microphone."""
        channels = np.flatnonzero(usable) if usable.any() else np.arange(len(usable))
        positions_m = self._positions_m[channels]
        aim = self._fixed_aim()
        if bearing and not aim:
            aim = self._options.calibration.to_array(bearing.azimuth_deg), bearing.elevation_deg
        if aim and len(channels) > 1:
            heard = samples if len(channels) == len(usable) else samples[:, channels]
            return delay_and_sum(heard, positions_m, *aim)
        return np.ascontiguousarray(samples[:, channels[central_microphone(positions_m)]])

    def beam(self, hop: Floats) -> Floats:
        """The beam's audio, `beam_delay_samples` behind `hop`, so it has turned before an onset."""
        if self._beam is None or self._end_sample - self._beam_end_sample > HOP_SAMPLES:
            self._beam = AimedBeam(self._positions_m)
        self._beam_end_sample = self._end_sample
        track = self._tracker.current
        aim = self._fixed_aim() or (track.estimate[:2] if track else None)
        return self._beam.process(hop, aim, self._channels, self._listener, self._hold)

    def _use(self, usable: Flags) -> None:
        self._usable_key = usable.tobytes()
        self._channels = np.flatnonzero(usable)
        self._listener = Listener(self._positions_m[self._channels], self._models)

    def _take(self, sighting: Sighting | None) -> list[Bearing]:
        news = self._track(sighting) if sighting else None
        if not self._listener.speech:
            news = news or self._last_word()
            self._excluded = self._found = False
        return [self._bearing(news.estimate, news)] if news else []

    def _last_word(self) -> Track | None:
        tally, self._unfound = self._unfound, None
        best = tally.result() if tally and not self._found else None
        return self._tracker.settle_for(best, self._end_sample / RATE) if best else None

    def _track(self, sighting: Sighting) -> Track | None:
        estimate, self._unsettled = sighting.estimate, None
        excluded = self._is_excluded(estimate)
        # One doubtful window is no reason to think that an excluded talker has stopped.
        self._excluded = excluded or (self._excluded and estimate.confidence < UNSURE_CONFIDENCE)
        if self._excluded:
            return None
        if sighting.settled:
            self._remember(estimate)
        else:
            self._unsettled = estimate
        return self._follow(sighting)

    def _follow(self, sighting: Sighting) -> Track | None:
        time_s, tracker = self._end_sample / RATE, self._tracker
        if self._hold and self._found and tracker.current:
            # Standing waves mislead in the middle of a vowel, and nobody walks about during one.
            tracker.current.heard_s = time_s
            return None
        if not self._found:
            self._unfound = self._unfound or Tally()
            self._unfound.add(sighting.estimate)
        news = tracker.update(sighting.estimate, time_s)
        if sighting.settled and tracker.current and tracker.current.heard_s == time_s:
            self._found = True
        return news

    def _remember(self, estimate: Estimate) -> None:
        self._tally.add(estimate)
        self._recent.append((self._end_sample, estimate))
        while self._recent[0][0] < self._end_sample - MEMORY_SAMPLES:
            self._recent.popleft()

    def _pooled(self, tally: Tally) -> Bearing | None:
        estimate = tally.result()
        return self._bearing(estimate, self._tracker.nearest(estimate)) if estimate else None

    def _bearing(self, estimate: Estimate, track: Track | None) -> Bearing:
        return Bearing(
            round(self._options.calibration.to_room(estimate.azimuth_deg), 1) % 360,
            round(estimate.confidence, 2),
            (track.number or None) if track else None,
            estimate.ambiguous,
            estimate.elevation_deg,
        )

    def _is_excluded(self, estimate: Estimate) -> bool:
        return self._options.excludes(self._options.calibration.to_room(estimate.azimuth_deg))

    def _fixed_aim(self) -> Aim | None:
        fixed_deg = self._options.fixed_bearing_deg
        return None if fixed_deg is None else (self._options.calibration.to_array(fixed_deg), 0.0)
