"""Maximum phonation time: one note, held for as long as a breath lasts. It has no score."""

from voxpost.base.timing import RATE
from voxpost.voice import gate
from voxpost.voice.aah import judged
from voxpost.voice.finder import VowelFinder
from voxpost.voice.screener import Screener
from voxpost.voice.screening import Screening
from voxpost.voice.takes import Take
from voxpost.voice.tasks import Task
from voxpost.voice.voice_band import voice_band

#: Anything longer is taken for a machine.
LONGEST_SAMPLES = 70 * RATE


def find_notes(screener: Screener, first_sample: int = 0) -> VowelFinder:
    return VowelFinder(screener.finder_model, first_sample, LONGEST_SAMPLES)


def analyse(take: Take, screener: Screener) -> Screening:
    duration_s = round(take.duration_s(), 1)
    if take.duration_s() < gate.SHORTEST_S:
        return Screening.because("too_short", duration_s=duration_s)
    fault = judged(screener.gate_model, voice_band(take.samples), take.span).fault
    if fault not in (None, "wrong_vowel"):  # a note on any vowel can be timed
        return Screening.because(fault, duration_s=duration_s)
    return Screening("measured", None, "The note was timed.", "measured", duration_s)


TASK = Task(
    'take a deep breath, and hold "aah" for as long as you can.',
    25.0,
    find_notes,
    analyse,
    head_samples=2 * RATE,
)
