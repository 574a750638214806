"""Whether a file's rate and coding leave enough of a voice to screen."""

from collections import deque

import numpy as np

from voxpost.audio.faintness import is_too_faint
from voxpost.audio.files import AudioFile
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.voice.screening import Screening

#: The lowest bit rate, in kbit/s, at which each coding leaves the probability nearly alone.
LOWEST_KBIT_S = {"AAC": 40, "MPEG_LAYER_III": 60, "VORBIS": 60, "OPUS": 44}
OTHER_LOWEST_KBIT_S = 96  # for the codings that were not measured
TELEPHONE_CODINGS = ("ADPCM", "AMR", "GSM", "G72", "DWVW_12", "SPEEX", "WMAVOICE")
#: The end of a take, and what is read beyond it before it is scored.
RECENT_S = 8


def source_fault(audio: AudioFile) -> str | None:
    """The cause for rejecting any take of this file. It uses up none of the file's blocks."""
    if audio.is_processed:
        return "processed"
    if audio.rate < RATE:
        return "narrow_band"
    return "lossy" if _is_too_lossy(audio) else None


def with_source_fault(screening: Screening, audio: AudioFile) -> Screening:
    if (fault := source_fault(audio)) and screening.cause not in ("silence", "too_short"):
        return screening.limited_by(fault, keeps_cycles=not _is_too_lossy(audio))
    return screening


class SourceJudge:
    """For the pipeline's takes, which are resampled and summed, and so hide a file's faults."""

    def __init__(self, audio: AudioFile) -> None:
        self._rate, self._fault = audio.rate, source_fault(audio)
        self._keeps_cycles = not _is_too_lossy(audio)
        self._recent: deque[Floats] = deque()
        self._first_frame = self._end_frame = 0

    def keep(self, block: Floats) -> None:
        """The next (samples, microphones), at the file's own rate."""
        self._recent.append(block)
        self._end_frame += len(block)
        while self._end_frame - self._first_frame - len(self._recent[0]) > RECENT_S * self._rate:
            self._first_frame += len(self._recent.popleft())

    def judged(self, screening: Screening, start_s: float, duration_s: float) -> Screening:
        cause = self.fault(start_s, duration_s)
        return screening.limited_by(cause, keeps_cycles=self._keeps_cycles) if cause else screening

    def fault(self, start_s: float, duration_s: float) -> str | None:
        """The cause for rejecting a take that has just ended."""
        if self._fault:
            return self._fault
        edges = (round(at_s * self._rate) for at_s in (start_s, start_s + duration_s))
        first, last = (max(edge - self._first_frame, 0) for edge in edges)
        sound = np.concatenate(self._recent)[first:last]
        is_faint = len(sound) and is_too_faint(sound[:, sound.var(axis=0).argmax()], self._rate)
        return "too_faint" if is_faint else None


def _is_too_lossy(audio: AudioFile) -> bool:
    if any(coding in audio.subtype for coding in TELEPHONE_CODINGS):
        return True
    if not audio.is_lossy:
        return False
    if not (bit_rate := audio.bit_rate):
        return True
    # Coders share much between channels, so each further one is taken to cost half.
    cost = (bit_rate.distinct_channels + 1) / 2
    return bit_rate.kbit_s < LOWEST_KBIT_S.get(audio.subtype, OTHER_LOWEST_KBIT_S) * cost
