"""Trains the vowel finder's network."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Flags, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.kernels.steadiness import FEATURE_COUNT, Steadiness
from voxpost.voice import finder, gate
from voxpost.voice.perturbation import find_cycles
from voxpost_tools import export
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation import voices
from voxpost_tools.simulation.draws import seeded
from voxpost_tools.simulation.sources import Sources
from voxpost_tools.voice import finder_streams as streams
from voxpost_tools.voice.conditions import training_noises
from voxpost_tools.voice.networks import fit_dense

VARIANTS, HARD_VARIANTS = 5, 24
HOPS_PER_VOWEL = 8
#: Vowels this short, hoarse or tone-like are the ones that get missed, so they get more variants.
HARD_S, HARD_HNR_DB, HARD_LINE_SHARE = 0.6, 6.0, 0.82
SYNTHETIC_BATCHES = 70
HIDDEN_UNITS = (64, 24)
EPOCHS = 20
DECAY = 2e-5
#: A hop that ends this soon after a vowel, or that a vowel nearly fills, may be called either way.
LEEWAY_SAMPLES = round(0.07 * RATE)


class Examples(NamedTuple):
    """`labels` is (hops, 2): a vowel, and speech."""

    features: Floats
    labels: Flags
    weights: Floats


def make_examples(data: Path) -> Examples:
    """Every hop of every stream."""
    sources, noises = Sources(data), training_noises(data)
    speech = [row.path for row in sources.speech()]
    pairs = [(row.path, speech[k % len(speech)]) for k, row in enumerate(sources.vowels())]
    parts = parallel_map(partial(_vowel_examples, noises), pairs, "vowel")
    parts += parallel_map(partial(_speech_examples, noises), speech, "utterance")
    parts += parallel_map(partial(_synthetic_examples, noises), range(SYNTHETIC_BATCHES), "batch")
    return _joined(parts)


def fit(examples: Examples, path: Path, *, overwrite: bool = False) -> None:
    means = examples.features.mean(axis=0)
    network = fit_dense(
        examples.features - means, examples.labels, examples.weights,
        hidden=HIDDEN_UNITS, decay=DECAY, epochs=EPOCHS,
    )  # fmt: skip
    network.biases[0] -= means @ network.weights[0]
    export.save_model(path, network.flatbuffer(), finder.KIND, overwrite=overwrite)


def _vowel_examples(noises: Sequence[Path], paths: tuple[Path, Path]) -> Examples:
    rng, (voice, talk) = seeded(paths[0], "finder"), map(read_mono, paths)
    count = HARD_VARIANTS if _is_hard(voice) else VARIANTS
    variants = [streams.vowel_stream(rng, voice, talk, noises) for _ in range(count)]
    trimmed = streams.Stream(np.pad(voice, (0, 3 * HOP_SAMPLES)), vowel=slice(0, len(voice)))
    return _joined(map(labelled, [trimmed, *variants]))


def _is_hard(voice: Floats) -> bool:
    return bool(
        len(voice) < HARD_S * RATE
        or find_cycles(voice).frame_hnr_db.mean() < HARD_HNR_DB
        or gate.line_share(gate.mean_spectrum(voice), 1) > HARD_LINE_SHARE
    )


def _speech_examples(noises: Sequence[Path], path: Path) -> Examples:
    rng, talk = seeded(path, "finder"), read_mono(path)
    variants = [streams.speech_stream(rng, talk, noises) for _ in range(VARIANTS)]
    return _joined(map(labelled, [streams.Stream(talk, speech=slice(0, len(talk))), *variants]))


def _synthetic_examples(noises: Sequence[Path], seed: int) -> Examples:
    rng = np.random.default_rng(seed)
    talk = voices.speech(rng, 6, rng.uniform(80, 260))
    batch = [streams.speech_stream(rng, talk, noises)]
    vowels = [streams.synthetic_voice(rng) for _ in range(25)]
    batch += [streams.vowel_stream(rng, vowel, talk, noises) for vowel in vowels]
    batch += [streams.machine_stream(rng, noises) for _ in range(70)]
    return _joined(map(labelled, batch))


def labelled(stream: streams.Stream) -> Examples:
    steadiness = Steadiness()
    ends = np.arange(HOP_SAMPLES, len(stream.samples) + 1, HOP_SAMPLES)
    features = np.empty((len(ends), FEATURE_COUNT), np.float32)
    levels_bels = np.empty(len(ends))
    for hop, end in enumerate(ends):
        levels_bels[hop] = steadiness.process(stream.samples[end - HOP_SAMPLES : end])
        features[hop] = steadiness.features
    filled, late = ends - stream.vowel.start - finder.JUDGED_SAMPLES, ends - stream.vowel.stop
    vowel = (filled >= 0) & (late <= 0)
    unclear = (filled > -LEEWAY_SAMPLES) & (late < LEEWAY_SAMPLES) & ~vowel
    audible = levels_bels > levels_bels.max() - 2.5
    speech = (ends > stream.speech.start) & (ends < stream.speech.stop) & audible
    # Most quiet hops teach nothing.
    kept = ~unclear & (audible | vowel | (np.arange(len(ends)) % 3 == 0))
    # A short vowel has few hops to be found in, so each counts for more.
    weights = np.where(vowel, np.clip(HOPS_PER_VOWEL / max(vowel.sum(), 1), 0.5, 4), 1)
    return Examples(features[kept], np.c_[vowel, speech][kept], weights[kept])


def _joined(parts: Iterable[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))
