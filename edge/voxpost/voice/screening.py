"""The result of screening a take, and the plain words that go with each cause."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from voxpost.base.arrays import Floats
from voxpost.voice.ages import FOR_JOINING, SCORES

MEASURES = ("pitch_hz", "cpps_db", "hnr_db", "jitter_percent", "shimmer_percent")
SPEECH_MEASURES = (
    "speech_cpps_db", "speech_pitch_hz", "speech_pitch_sd_hz", "speech_pitch_low_hz",
    "speech_pitch_high_hz",
)  # fmt: skip
#: On the CAPE-V scale, from 0 to 100.
RATINGS = ("severity", "roughness", "breathiness")

_READ = "Read a few sentences aloud, in your usual voice."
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
        "Both healthy and disordered voices can sound like this, so go by the symptoms.",
    ),
    "period_doubling": (
        "unsure",
        "Every other cycle of the voice differs from its neighbours (diplophonia). A relaxed, "
        "creaky voice can do that too. If it comes back at a comfortable pitch, it should be seen.",
    ),
    "contradiction": (
        "unsure",
        "The vowels disagree: at least one sounded typical and one did not. Try again after a "
        "rest, and go by the symptoms.",
    ),
    "waver": (
        "unsure",
        "The pitch wavers regularly, and the score rests on that: it is singing, or a tremor. Say "
        '"aah" again in a speaking voice. If it still wavers, it should be seen.',
    ),
    "child": (
        "unsure",
        "The model knows no children's voices, so it gives no verdict under the age of 16.",
    ),
    "silence": ("rejected", "The recording is silent. Check the microphone and its level."),
    "noise": ("rejected", f"Only noise was heard, with no held vowel above it. {_AGAIN}"),
    "tone": (
        "rejected",
        "A machine, an instrument or a tone was heard, not a voice. Switch it off or move away.",
    ),
    "wrong_vowel": (
        "rejected",
        'That was another vowel, or a hum. Open your mouth wide and say "aah", as in "father".',
    ),
    "other_voice": (
        "rejected",
        "Someone else's voice was heard at the same time. Try again while everyone else is quiet.",
    ),
    "speech": ("rejected", f"Running speech was heard, not a held vowel. {_AGAIN}"),
    "too_short": ("rejected", f"The sound lasted under 0.35 s. {_AGAIN}"),
    "no_speech": ("rejected", f"No running speech was heard. {_READ}"),
    "too_little_speech": ("rejected", f"There was under a second of speech. {_READ}"),
    "too_faint": (
        "rejected",
        "The recording is too faint: the voice's detail is lost in the rounding of its samples. "
        "Record again, closer or with more gain, at 16 bits and 16 kHz or more; amplifying this "
        "file will not help.",
    ),
    "clipping": (
        "rejected",
        "The sound was too loud, and clipped. Move back from the microphone or lower its gain.",
    ),
    "gap": ("rejected", "Some of the sound was lost. Try again."),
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
    "processed": (
        "rejected",
        "Voxpost denoised, separated or re-coded this recording, which removes what screening "
        "listens for. Use the original.",
    ),
    "lossy": (
        "rejected",
        "The file is compressed too hard, which changes a voice's roughness. Record again at 64 "
        "kbit/s or more, or without loss; converting this file will not help.",
    ),
}
#: These faults of a file leave its pitch alone, and its cycles too unless a codec has reshaped
#: them. They never leave CPPS, which needs the valleys between harmonics up to 5 kHz.
MEASURABLE_FAULTS = ("narrow_band", "lossy")
OF_PITCH = ("duration_s", "pitch_hz", "waver_hz", "waver_cents", *SPEECH_MEASURES[1:])
OF_CYCLES = ("hnr_db", "jitter_percent", "shimmer_percent")
LIMITED = "Only the measures that hold for such a recording are given."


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
    #: The share of the vowel in which every other cycle differs from its neighbours.
    doubled_share: float | None = None
    #: A regular waver's rate, and its swing to either side. None for a voice that has none.
    waver_hz: float | None = None
    waver_cents: float | None = None
    #: The cause that leaves a rejected recording only some of its measures.
    measures_limited_by: str | None = None
    #: None when the result rests on more tasks than one.
    task: str | None = None
    #: These need speech. Nine in ten clinicians' means lie between `severity_low` and `_high`.
    severity: float | None = None
    severity_low: float | None = None
    severity_high: float | None = None
    roughness: float | None = None
    breathiness: float | None = None
    #: How much speech was scored, without its pauses.
    speech_s: float | None = None
    speech_cpps_db: float | None = None
    speech_pitch_hz: float | None = None
    speech_pitch_sd_hz: float | None = None
    speech_pitch_low_hz: float | None = None
    speech_pitch_high_hz: float | None = None
    avqi: float | None = None
    #: What one task leaves for joining it with the other. They mean nothing by themselves.
    raw_ratings: tuple[float, ...] | None = None
    avqi_sums: tuple[float, ...] | None = None
    #: A vowel's log odds with its waver taken out.
    steadied_odds: float | None = None

    @classmethod
    def because(cls, cause: str, probability: float | None = None, **figures: Any) -> Self:
        verdict, reason = CAUSES[cause]
        return cls(verdict, probability, reason, cause, **figures)

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `as_dict`. Other keys are ignored."""
        known = {field.name: record[field.name] for field in fields(cls) if field.name in record}
        return cls(**{name: _nested(tuple, value) for name, value in known.items()})

    def as_dict(self) -> dict[str, Any]:
        return {name: _nested(list, value) for name, value in vars(self).items()}

    def limited_by(self, cause: str, *, keeps_cycles: bool = True) -> Self:
        """Rejected for a fault of the file, with the measures that hold in spite of it."""
        if cause not in MEASURABLE_FAULTS or not (self.pitch_hz or self.speech_pitch_hz):
            return self.because(cause, task=self.task)
        kept = {name: getattr(self, name) for name in OF_PITCH + OF_CYCLES * keeps_cycles}
        limited = self.because(cause, task=self.task, measures_limited_by=cause, **kept)
        return replace(limited, reason=f"{limited.reason} {LIMITED}")

    def without_scores(self) -> Self:
        unknown: dict[str, Any] = dict.fromkeys(vars(self).keys() & {*SCORES, *FOR_JOINING})
        return replace(self, **unknown)


def _nested(kind: type, value: Any) -> Any:
    is_sequence = isinstance(value, list | tuple)
    return kind(_nested(kind, item) for item in value) if is_sequence else value


def gsts_table(bands: Floats) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, bands.round(5).tolist()))
