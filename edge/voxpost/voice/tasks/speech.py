"""Reading aloud: its gate, its measures and the speech network's judgement."""

from typing import Any

import numpy as np

from voxpost.base.arrays import Flags, Floats
from voxpost.base.timing import RATE
from voxpost.voice import artefacts, avqi, gate, mel, speech_finder
from voxpost.voice.reading import reading_measures
from voxpost.voice.screener import Screener
from voxpost.voice.screening import Screening
from voxpost.voice.takes import Take
from voxpost.voice.tasks import Task
from voxpost.voice.voice_band import voice_band

#: Without its pauses, so that any 1.5 s of talk is enough.
SHORTEST_SPOKEN_S = 0.8
#: In log odds. Above this the sound is taken for a machine, music or a held vowel.
NOT_SPEECH_ODDS = 0.0
#: Above this, someone else is talking too.
OTHER_VOICE_ODDS = 0.5


def find_speech(screener: Screener, first_sample: int = 0) -> speech_finder.SpeechFinder:
    screener.classifier.require_speech()
    return speech_finder.SpeechFinder(screener.finder_model, first_sample)


def spoken_part(samples: Floats, span: slice) -> tuple[Floats, Flags]:
    """The mel power of the spoken frames in `span`, and which frames of `samples` those are."""
    power = mel.mel_power(samples)
    spoken = mel.spoken_frames(mel.speech_levels(power))
    spoken[: span.start // mel.STEP_SAMPLES] = spoken[span.stop // mel.STEP_SAMPLES :] = False
    return power[spoken], spoken


def analyse(take: Take, screener: Screener) -> Screening:
    span = slice(*take.span.indices(len(take.samples))[:2])
    if span.stop - span.start < SHORTEST_SPOKEN_S * RATE:
        return Screening.because("too_little_speech", duration_s=round(take.duration_s(), 2))
    heard = voice_band(take.samples)
    power, spoken = spoken_part(heard, span)
    if (speech_s := len(power) * mel.STEP_SAMPLES / RATE) < SHORTEST_SPOKEN_S:
        return Screening.because("too_little_speech", duration_s=round(take.duration_s(), 2))
    first, last = (np.flatnonzero(spoken)[[0, -1]] * mel.STEP_SAMPLES).tolist()
    extent = slice(first, last + mel.FRAME_SAMPLES)
    snr_db = gate.snr_db(heard, extent)
    del heard  # the service's memory peaks from here on
    figures = {"duration_s": round(take.duration_s(extent), 2), "snr_db": snr_db}
    # A dropout is no fault here: it is cut out like any pause, as an editor's splice must be.
    if artefacts.lacks_treble(take.samples[extent]):
        measures = {} if gate.is_too_noisy(snr_db) else reading_measures(take.samples[extent])
        return Screening.because("narrow_band", **figures | measures).limited_by("narrow_band")
    outputs = screener.classifier.speech_outputs(mel.pieces(power))
    if outputs["not_speech"] > NOT_SPEECH_ODDS:
        return Screening.because("no_speech", None, **figures)
    if outputs["other_voice"] - gate.room_odds(snr_db) > OTHER_VOICE_ODDS:
        return Screening.because("other_voice", None, **figures)
    if cause := gate.room_fault(snr_db, None, outputs):
        return Screening.because(cause, None, **figures)
    figures |= _measures(take.samples[extent]) | {"speech_s": round(speech_s, 2)}
    return screener.judge(take, outputs, figures)


def _measures(speech: Floats) -> dict[str, Any]:
    return {**reading_measures(speech), "avqi_sums": avqi.speech_sums(speech)}


TASK = Task(
    "read these sentences aloud, in your usual voice.",
    10.0,
    find_speech,
    analyse,
    head_samples=speech_finder.LONGEST_SAMPLES + RATE,
    cuts_other_talkers=True,
)
