"""Reading a labelled recording's vowel or speech, and refusing one that would mislead a model."""

from pathlib import Path

import numpy as np

from voxpost.audio.files import AudioFile, read_mono
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.voice import analysis, artefacts, gate
from voxpost.voice.finder import VowelFinder
from voxpost.voice.protocol import VOWEL
from voxpost.voice.recording import hops_of
from voxpost.voice.screening import CAUSES
from voxpost.voice.source import source_fault
from voxpost.voice.tasks import speech

LONGEST_SPEECH_SAMPLES = 60 * RATE


def read_take(path: Path, task: str) -> Floats:
    return read_vowel(path) if task == VOWEL else _read_speech(path)


def read_vowel(path: Path) -> Floats:
    """The longest vowel in a file or, if the finder finds none, all of its loud part."""
    samples, finder = read_mono(path), VowelFinder()
    found = [vowel for hop in hops_of([samples]) for vowel in finder.process(hop)] + finder.flush()
    spans = [slice(vowel.start_sample, vowel.end_sample) for vowel in found]
    if len(samples) >= gate.SHORTEST_S * RATE:
        rough = max(spans, key=lambda span: span.stop - span.start, default=slice(0, len(samples)))
        extent = analysis.exact_extent(samples, rough)
        if extent.stop - extent.start >= gate.SHORTEST_S * RATE and np.ptp(samples[extent]):
            core = analysis.core(samples[extent])
            _check_source(path, artefacts.fault(core))
            return samples[max(extent.start - RATE // 25, 0) : extent.stop + RATE // 25]
    raise VoxpostError(f"{path}: holds no vowel of 0.35 s or more; leave it out")


def _read_speech(path: Path) -> Floats:
    samples = read_mono(path)[:LONGEST_SPEECH_SAMPLES]
    if len(samples) < speech.SHORTEST_SPOKEN_S * RATE or not np.ptp(samples):
        raise VoxpostError(f"{path}: holds under a second of speech; leave it out")
    _check_source(path, "narrow_band" if artefacts.lacks_treble(samples) else None)
    return samples


def _check_source(path: Path, signal_fault: str | None) -> None:
    """Rooms would hide these faults from the gate, and a model would learn them as illness."""
    with AudioFile(path) as audio:
        cause = source_fault(audio) or signal_fault
    if cause:
        raise VoxpostError(f"{path}: cannot be screened, so leave it out. {CAUSES[cause][1]}")
