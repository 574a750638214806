"""What the pipeline reports. `time_s` counts from the start of the stream, gaps included."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

if TYPE_CHECKING:
    from voxpost.base.arrays import Floats
    from voxpost.direction.stage import Bearing
    from voxpost.voice.screener import Screening


@dataclass(frozen=True)
class Event:
    name: ClassVar[str]
    time_s: float

    def as_dict(self) -> dict[str, Any]:
        return {"event": self.name, "time_s": round(self.time_s, 3), **self._details()}

    def _details(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "time_s"}


@dataclass(frozen=True)
class DirectionEvent(Event):
    """A talker has appeared, come back or moved."""

    name: ClassVar[str] = "direction"
    bearing: "Bearing"

    def _details(self) -> dict[str, Any]:
        return asdict(self.bearing)


@dataclass(frozen=True)
class VowelEvent(Event):
    """A held sound has begun or stopped. It carries no verdict, so any consumer may see it.

    Each `start` is followed by one of the others. `dropped` was no vowel after all;
    `before_prompt` and `wrong_bearing` were vowels that did not count.
    """

    name: ClassVar[str] = "vowel"
    phase: Literal["start", "end", "dropped", "before_prompt", "wrong_bearing"]


@dataclass(frozen=True)
class ScreeningEvent(Event):
    """A vowel's verdict, which is health data. `samples[vowel]` is what the classifier heard."""

    name: ClassVar[str] = "screening"
    screening: "Screening"
    start_s: float
    azimuth_deg: float | None
    prompt_id: int | None
    samples: "Floats" = field(repr=False, compare=False)
    vowel: slice = field(repr=False, compare=False)

    def _details(self) -> dict[str, Any]:
        place = {"start_s": round(self.start_s, 3), "azimuth_deg": self.azimuth_deg}
        return {**self.screening.as_dict(), **place}


@dataclass(frozen=True)
class ChannelEvent(Event):
    """A microphone's fault has changed; None is sound. A `microphone` of None is all of them."""

    name: ClassVar[str] = "channel"
    microphone: int | None
    fault: str | None


@dataclass(frozen=True)
class GapEvent(Event):
    """Samples were lost from `time_s` on."""

    name: ClassVar[str] = "gap"
    lost_s: float


@dataclass(frozen=True)
class BeamAudio(Event):
    """The beam's output from `time_s` on, for a consumer that asked for it. Never printed."""

    name: ClassVar[str] = "beam"
    samples: "Floats" = field(repr=False, compare=False)
    speech: bool

    def _details(self) -> dict[str, Any]:
        return {"speech": self.speech}
