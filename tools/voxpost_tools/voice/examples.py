"""The classifier's training set: each voice heard many ways, through the runtime's own features."""

import zlib
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxpost.audio.files import AudioFile, read_mono
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.sparse.coder import SparseCoder
from voxpost.voice import analysis, artefacts, features, gate, gsts
from voxpost.voice.finder import VowelFinder
from voxpost.voice.recording import hops_of, source_fault
from voxpost.voice.screening import CAUSES, MEASURES
from voxpost_tools.parallel import parallel_map
from voxpost_tools.voice import hearing
from voxpost_tools.voice.dataset import Voice
from voxpost_tools.voice.hearing import Condition, Heard, Random

CONDITIONS = {
    "booth": hearing.BOOTH,
    "near": hearing.NEAR,
    "far": hearing.FAR,
    "rough": Condition((-9, 2), (10, 25)),
    "noisy": Condition((-4, 25), (-6, 6)),
    "echoic": Condition((-15, -4), (20, 45), (1.6, 3.0)),
}
#: How often each voice is heard in each way. Noisy and echoic teach only what a bad room is like.
COUNTS = {
    "clean": 1, "booth": 2, "near": 4, "far": 5, "rough": 1, "noisy": 1, "echoic": 1, "coded": 2
}  # fmt: skip
HEARINGS = np.repeat(list(COUNTS), list(COUNTS.values()))
USABLE = ~np.isin(HEARINGS, ["noisy", "echoic"])
COLOURED_SHARE = 0.6
SPEED_SPREAD = 0.04


class Examples(NamedTuple):
    """Both are (voices, hearings, values). `measures` has MEASURES (NaN if unknown), then GSTS."""

    features: Floats
    measures: Floats


def fourier_atoms() -> Floats:
    """A fixed dictionary: with no voice in it, the residual favours no training speaker."""
    size = features.FRAME_SAMPLES
    phases = np.pi * np.outer(np.arange(size) + 0.5, np.arange(size)) / (2 * size)
    return np.vstack([np.cos(phases), np.sin(phases)]).astype(np.float16)


def make_examples(voices: Sequence[Voice], data: Path | None) -> Examples:
    rows = parallel_map(partial(_hear_every_way, data), voices, "voice")
    return Examples(*map(np.array, zip(*rows, strict=True)))


def seeded(path: Path, purpose: str) -> Random:
    return np.random.default_rng(zlib.crc32(f"{purpose} {path.stem}".encode(errors="replace")))


def read_vowel(path: Path) -> Floats:
    """The longest vowel in a file or, if the finder hears none, all of its loud part."""
    samples, finder = read_mono(path), VowelFinder()
    found = [vowel for hop in hops_of([samples]) for vowel in finder.process(hop)] + finder.flush()
    spans = [slice(vowel.start_sample, vowel.end_sample) for vowel in found]
    if len(samples) >= gate.SHORTEST_S * RATE:
        rough = max(spans, key=lambda span: span.stop - span.start, default=slice(0, len(samples)))
        extent = analysis.exact_extent(samples, rough)
        if extent.stop - extent.start >= gate.SHORTEST_S * RATE and np.ptp(samples[extent]):
            _check_source(path, analysis.core(samples[extent]))
            return samples[max(extent.start - RATE // 25, 0) : extent.stop + RATE // 25]
    raise VoxpostError(f"{path}: holds no vowel of 0.35 s or more; leave it out")


def _check_source(path: Path, core: Floats) -> None:
    """Rooms would hide these faults from the gate, and a model would learn them as illness."""
    with AudioFile(path) as audio:
        cause = source_fault(audio) or gate.spectrum_fault(core) or artefacts.fault(core)
    if cause:
        raise VoxpostError(f"{path}: cannot be screened, so leave it out. {CAUSES[cause][1]}")


def describe(heard: Heard) -> tuple[Floats, Floats]:
    """The features and the measures, by the steps that the screener takes."""
    extent = analysis.exact_extent(heard.samples, heard.vowel)
    is_whole = extent.stop - extent.start >= gate.SHORTEST_S * RATE
    analysed = analysis.analyse(analysis.core(heard.samples[extent if is_whole else heard.vowel]))
    measures, bands = analysed.measures(), gsts.summarise(analysed.changes, RATE)
    return (
        features.feature_vector(analysed, _coder()),
        np.array([measures[name] for name in MEASURES] + bands.ravel().tolist(), float),
    )


def _hear_every_way(data: Path | None, voice: Voice) -> tuple[Floats, Floats]:
    rng, vowel = seeded(voice.path, "training"), read_vowel(voice.path)
    described = [describe(_hear(rng, vowel, name, data)) for name in HEARINGS]
    vectors, measures = zip(*described, strict=True)
    return np.array(vectors), np.array(measures)


def _hear(rng: Random, vowel: Floats, name: str, data: Path | None) -> Heard:
    if name in ("clean", "coded"):
        samples = vowel if name == "clean" else hearing.through_coding(rng, vowel)
        return Heard(samples, slice(0, min(len(vowel), len(samples))))
    restyled = hearing.restyled(rng, vowel, 1 + rng.uniform(-SPEED_SPREAD, SPEED_SPREAD))
    samples, place = hearing.hear(rng, restyled, CONDITIONS[name], data)
    is_coloured = rng.random() < COLOURED_SHARE
    return Heard(hearing.through_microphone(rng, samples) if is_coloured else samples, place)


@cache
def _coder() -> SparseCoder:
    return SparseCoder(fourier_atoms().astype(np.float32))
