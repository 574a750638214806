"""What the pipeline reports. `time_s` counts from the start of the stream, gaps included."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from voxpost.base.arrays import Floats
from voxpost.direction.stage import Bearing, PotentialSource, TrackState
from voxpost.direction.tracker import State
from voxpost.voice.screening import Screening
from voxpost.voice.takes import Take

Phase = Literal["start", "end", "dropped", "before_prompt", "wrong_bearing", "no_bearing"]


@dataclass(frozen=True)
class Event:
    time_s: float

    @property
    def name(self) -> str:
        raise NotImplementedError

    def as_dict(self) -> dict[str, Any]:
        return {"event": self.name, "time_s": round(self.time_s, 3), **self._details()}

    def _details(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "time_s"}


@dataclass(frozen=True)
class DirectionEvent(Event):
    """A talker has appeared, come back or moved."""

    name = "direction"
    bearing: Bearing

    def _details(self) -> dict[str, Any]:
        return asdict(self.bearing)


@dataclass(frozen=True)
class TrackEvent(Event):
    """A talker has begun or stopped talking, or their track has ended for good."""

    name = "track"
    track: int
    state: State


@dataclass(frozen=True)
class PhaseEvent(Event):
    """A take has begun or stopped. It carries no verdict, so any consumer may see it.

    Each `start` is followed by one other phase. `dropped` was no take after all, and the last
    three were takes that did not count.
    """

    task: str
    phase: Phase

    @property
    def name(self) -> str:
        return self.task

    def _details(self) -> dict[str, Any]:
        return {"phase": self.phase}


@dataclass(frozen=True)
class _AboutTake(Event):
    take: Take = field(repr=False, compare=False)
    start_s: float
    azimuth_deg: float | None
    prompt_id: int | None

    def _details(self) -> dict[str, Any]:
        return {"start_s": round(self.start_s, 3), "azimuth_deg": self.azimuth_deg}


@dataclass(frozen=True)
class TakeEvent(_AboutTake):
    """A take that counts, and is not scored yet."""

    name = "take"


@dataclass(frozen=True)
class ScreeningEvent(_AboutTake):
    """A take's verdict, which is health data."""

    name = "screening"
    screening: Screening

    def _details(self) -> dict[str, Any]:
        return self.screening.as_dict() | super()._details()


@dataclass(frozen=True)
class ChannelEvent(Event):
    """A microphone's fault has changed; None is sound. A `microphone` of None is all of them."""

    name = "channel"
    microphone: int | None
    fault: str | None


@dataclass(frozen=True)
class GapEvent(Event):
    """Samples were lost from `time_s` on."""

    name = "gap"
    lost_s: float


@dataclass(frozen=True)
class OnRequest(Event):
    """It comes at every hop, and only to a consumer that asked for it. It is never printed."""


@dataclass(frozen=True)
class TracksSnapshot(OnRequest):
    """Up to four tracks, and the directions that this hop's speech seems to come from."""

    name = "tracks"
    tracks: tuple[TrackState, ...]
    potential: tuple[PotentialSource, ...]

    def _details(self) -> dict[str, Any]:
        return {
            "tracks": [asdict(track) for track in self.tracks],
            "potential": [asdict(source) for source in self.potential],
        }


@dataclass(frozen=True)
class StreamAudio(OnRequest):
    """One talker's separated voice from `start_sample` on. That counts lost samples too."""

    name = "stream"
    track: int
    slot: int
    azimuth_deg: float
    start_sample: int
    samples: Floats = field(repr=False, compare=False)

    def _details(self) -> dict[str, Any]:
        return {key: value for key, value in super()._details().items() if key != "samples"}


@dataclass(frozen=True)
class BeamAudio(OnRequest):
    """The beam's output from `time_s` on."""

    name = "beam"
    samples: Floats = field(repr=False, compare=False)
    speech: bool
    #: It may hold speech that is not known to be from outside the excluded sectors.
    excluded: bool = False
    #: A sound has begun that will be `excluded`, unless a bearing comes to say otherwise.
    undecided: bool = False

    def _details(self) -> dict[str, Any]:
        return {"speech": self.speech}
