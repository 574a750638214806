"""Trains the vowel finder's network."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Flags, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.kernels.steadiness import FEATURE_COUNT, Steadiness
from voxpost.voice import finder
from voxpost_tools import export
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation import voices
from voxpost_tools.simulation.draws import Random, choose, log_uniform
from voxpost_tools.simulation.scenes import SOUND_RMS
from voxpost_tools.simulation.sources import load_voice
from voxpost_tools.voice import finder_streams as streams
from voxpost_tools.voice import held_sounds
from voxpost_tools.voice.held_sounds import Material
from voxpost_tools.voice.networks import fit_dense

#: The streams of each kind in a batch.
VOWELS, TALKS, OTHERS = 50, 20, 35
BATCH = VOWELS + TALKS + OTHERS
HOPS_PER_VOWEL = 8
#: A miss costs more than a false vowel, which the gate may still refuse.
MISS_WEIGHT = 3
HIDDEN_UNITS = (128, 32)
EPOCHS = 20
DECAY = 2e-5
#: A hop that ends this soon after a vowel, or that a vowel nearly fills, may be called either way.
LEEWAY_SAMPLES = round(0.07 * RATE)


class Examples(NamedTuple):
    """`labels` is (hops, 2): a vowel, and speech."""

    features: Floats
    labels: Flags
    weights: Floats


def make_examples(material: Material, count: int) -> Examples:
    """The hops of so many streams, and of each vowel as it was recorded."""
    batches = parallel_map(partial(_batch, material), range(-(-count // BATCH)), "batch")
    paths = sorted({row.path for row in (*material.aahs, *material.other_vowels)})
    return _joined(batches + parallel_map(_as_recorded, paths, "vowel"))


def fit(examples: Examples, path: Path, *, overwrite: bool = False) -> None:
    means = examples.features.mean(axis=0)
    weights = examples.weights * np.where(examples.labels[:, 0], MISS_WEIGHT, 1)
    network = fit_dense(
        examples.features - means, examples.labels, weights,
        hidden=HIDDEN_UNITS, decay=DECAY, epochs=EPOCHS,
    )  # fmt: skip
    network.biases[0] -= means @ network.weights[0]
    export.save_model(path, network.flatbuffer(), finder.KIND, overwrite=overwrite)


def _batch(material: Material, seed: int) -> Examples:
    rng = np.random.default_rng([seed, 1])
    talks = [load_voice(choose(rng, material.talks)) for _ in range(TALKS - 1)]
    talks.append(voices.speech(rng, 4, rng.uniform(80, 260)))
    batch = [streams.speech_stream(rng, material, talk) for talk in talks]
    batch += [streams.vowel_stream(rng, material, _vowel(rng, material)) for _ in range(VOWELS)]
    batch += [streams.other_stream(rng, material) for _ in range(OTHERS)]
    return _joined(map(labelled, batch))


def _as_recorded(path: Path) -> Examples:
    voice = SOUND_RMS * held_sounds.held_part(path)[: streams.LONGEST_VOWEL_SAMPLES]
    return labelled(streams.Stream(np.pad(voice, (0, 3 * HOP_SAMPLES)), slice(0, len(voice))))


def _vowel(rng: Random, material: Material) -> Floats:
    if (kind := rng.random()) < 0.14:
        return held_sounds.synthetic_aah(rng, rng.uniform(0.5, 1.5))
    if kind < 0.16:
        return voices.vowel(rng, 1.2, log_uniform(rng, 80, 300), letter=choose(rng, "eiu"))
    rows = material.other_vowels if kind < 0.33 and material.other_vowels else material.aahs
    voice = held_sounds.held_part(choose(rng, rows).path)[: 3 * RATE]
    if kind > 0.96:
        voice = voices.as_vowel(rng, voice, choose(rng, "eiu"))
    return held_sounds.altered(rng, voice)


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
