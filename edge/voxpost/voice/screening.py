"""The result of screening a take, and the plain words that go with each cause."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from voxpost.base.arrays import Floats

MEASURES = ("pitch_hz", "cpps_db", "hnr_db", "jitter_percent", "shimmer_percent")

_AGAIN = 'Take a breath and hold a steady "aah" for about three seconds.'

#: Each cause's verdict and reason.
CAUSES = {
    "typical": (
        "typical",
        "The voice sounds like healthy voices. This does not rule out a disorder: hoarseness that "
        "lasts should still be seen.",
    ),
    "refer": (
        "refer",
        "The voice sounds like voices with a disorder, and should be seen by a specialist. This "
        "is not a diagnosis.",
    ),
    "borderline": (
        "unsure",
        "Both healthy and disordered voices can sound like this. Try again, close to the "
        "microphone in a quiet room, and go by the symptoms.",
    ),
    "contradiction": (
        "unsure",
        "The vowels disagree: at least one sounded typical and one did not. Try again after a "
        "rest, and go by the symptoms.",
    ),
    "child": (
        "unsure",
        "The model knows no children's voices, so it gives no verdict under the age of 16.",
    ),
    "silence": ("rejected", "The recording is silent. Check the microphone and its level."),
    "noise": ("rejected", f"Only noise was heard, with no held vowel above it. {_AGAIN}"),
    "tone": (
        "rejected",
        "A pure tone or a machine's hum was heard, not a voice. Switch it off or move away.",
    ),
    "speech": ("rejected", f"Running speech was heard, not a held vowel. {_AGAIN}"),
    "too_short": ("rejected", f"The sound lasted under 0.35 s. {_AGAIN}"),
    "clipping": (
        "rejected",
        "The sound was too loud, and clipped. Move back from the microphone or lower its gain.",
    ),
    "gap": ("rejected", "Some of the sound was lost during the vowel. Try again."),
    "faulty_microphone": (
        "rejected",
        "A microphone is delivering noise. Switch the device off at the wall, and on again.",
    ),
    "too_noisy": (
        "rejected",
        "There was too much noise beside the voice. Move closer, or quieten the room.",
    ),
    "too_echoic": (
        "rejected",
        "The room echoes too much. Move closer to the microphone, or use a furnished room.",
    ),
    "narrow_band": (
        "rejected",
        "The recording is narrow-band, like a telephone's, and the model needs sound up to 7 kHz. "
        "Record at 16 kHz or more; converting this file will not help.",
    ),
    "lossy": (
        "rejected",
        "The file is compressed too hard, which changes a voice's roughness. Record to WAV or "
        "FLAC; converting this file will not help.",
    ),
}


@dataclass(frozen=True)
class Screening:
    """`probability` is of a disorder, at equal priors. What could not be measured is None."""

    verdict: str
    probability: float | None
    reason: str
    cause: str
    duration_s: float | None = None
    pitch_hz: float | None = None
    cpps_db: float | None = None
    hnr_db: float | None = None
    jitter_percent: float | None = None
    shimmer_percent: float | None = None
    #: The vowel over the room before it. A file that is trimmed to the vowel has none.
    snr_db: float | None = None
    #: How far the sound has fallen 0.2 s after the vowel: little, in an echoing room.
    decay_db: float | None = None
    clipped_share: float | None = None
    #: NR, NAD, NED and MCS for each of the 24 bands.
    gsts: tuple[tuple[float, ...], ...] | None = None

    @classmethod
    def because(cls, cause: str, probability: float | None = None, **figures: Any) -> Self:
        verdict, reason = CAUSES[cause]
        return cls(verdict, probability, reason, cause, **figures)

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `as_dict`. Other keys are ignored."""
        known = {field.name: record[field.name] for field in fields(cls) if field.name in record}
        if known.get("gsts"):
            known["gsts"] = tuple(map(tuple, known["gsts"]))
        return cls(**known)

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"gsts": self.gsts and [list(band) for band in self.gsts]}


def gsts_table(bands: Floats) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, bands.round(5).tolist()))
