"""The training set: variants of each recording, through the runtime's own features."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import joblib
import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.inference.model import Model
from voxpost.sparse.coder import SparseCoder
from voxpost.voice import analysis, classifier, features, gate, mel
from voxpost.voice.protocol import SPEECH, VOWEL
from voxpost.voice.tasks.speech import spoken_part
from voxpost.voice.voice_band import voice_band
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation import distractors, voices
from voxpost_tools.simulation.codecs import through_random_codec
from voxpost_tools.simulation.draws import Random, choose, log_uniform, seeded
from voxpost_tools.simulation.editing import excerpt
from voxpost_tools.simulation.levels import amplitude, unit_rms
from voxpost_tools.simulation.microphones import through_any_microphone
from voxpost_tools.simulation.noises import rumble
from voxpost_tools.simulation.scenes import Acoustics, Clip, in_room
from voxpost_tools.voice import held_sounds
from voxpost_tools.voice.conditions import BOOTH, FAR, NEAR, Surroundings, varied
from voxpost_tools.voice.dataset import Voice
from voxpost_tools.voice.held_sounds import Material
from voxpost_tools.voice.recordings import read_take

#: How many variants of a recording each room gives.
ROOMS = {
    "booth": (1, BOOTH),
    "near": (3, NEAR),
    "far": (3, FAR),
    "rough": (1, Acoustics((-9, 2), (10, 25))),
    "noise": (1, Acoustics((-4, 25), (-6, 6))),
    "echo": (1, Acoustics((-15, -4), (20, 45), (1.6, 3.0))),
}
#: These change the equipment and add no room, so a score must not move at all.
EQUIPMENT = ("microphone", "rumble", "codec")
#: These train only the outputs of their own names, which reject a take.
FAULTS = {VOWEL: ("noise", "echo"), SPEECH: ("noise", "echo", "not_speech", "other_voice")}
_HEARD = ("clean", *EQUIPMENT, *(name for name, (count, _) in ROOMS.items() for _ in range(count)))
VARIANTS = {VOWEL: np.array(_HEARD), SPEECH: np.array([*_HEARD, *2 * FAULTS[SPEECH][2:]])}
#: The variants that the voice is learned from, which come first for either task.
USABLE = VARIANTS[VOWEL][: -len(FAULTS[VOWEL])]
COLOURED_SHARE = 0.7
SPEED_SPREAD = 0.04
#: A variant has no more of a long reading, so that the words change while the voice stays.
EXCERPT_SAMPLES = 6 * RATE
#: How far under the reader another talker is, and how often a crowd stands for both.
OTHER_TALKER_DB, CROWD_SHARE = (0, 14), 0.08


def fourier_atoms() -> Floats:
    """A fixed dictionary: with no voice in it, the residual favours no training speaker."""
    size = features.FRAME_SAMPLES
    phases = np.pi * np.outer(np.arange(size) + 0.5, np.arange(size)) / (2 * size)
    return np.vstack([np.cos(phases), np.sin(phases)]).astype(np.float16)


def make_examples(
    recordings: Sequence[Voice], material: Material, encoder: Path, checkpoints: Path | None
) -> list[Floats]:
    """(variants, features) for each recording. `encoder` is a model file.

    What is already in the folder `checkpoints` is not made again.
    """
    make = joblib.Memory(checkpoints, verbose=0).cache(_example, ignore=["encoder"])
    version = classifier.SIGNATURE, Model(encoder).id
    tasks = [(voice.path, voice.task, voice.path.stat().st_mtime) for voice in recordings]
    return parallel_map(partial(make, material, encoder, version), tasks, "recording")


def analyse_vowel(clip: Clip) -> tuple[analysis.Analysis, Floats]:
    """By the steps that the screener takes. Also gives the vowel's samples as they were."""
    extent = analysis.exact_extent(clip.samples, clip.span)
    if extent.stop - extent.start < gate.SHORTEST_S * RATE:
        extent = clip.span
    part = analysis.unbroken_parts(clip.samples, extent)[0]
    return analysis.analyse(analysis.core(voice_band(clip.samples)[part])), clip.samples[part]


def vowel_features(clip: Clip) -> Floats:
    return features.feature_vector(analyse_vowel(clip)[0], _coder())


def speech_features(encoder: Model, clip: Clip) -> Floats:
    power, _ = spoken_part(heard := voice_band(clip.samples), clip.span)
    return classifier.embedding(encoder, mel.pieces(power if len(power) else mel.mel_power(heard)))


def _example(
    material: Material, encoder: Path, version: object, file: tuple[Path, str, float]
) -> Floats:
    """`version` and the file's time only tell a checkpoint that is out of date."""
    path, task, _ = file
    rng, sound = seeded(path, "training"), read_take(path, task)
    extract = vowel_features if task == VOWEL else partial(speech_features, Model(encoder))
    return np.array([extract(_variant(rng, sound, name, material)) for name in VARIANTS[task]])


def _variant(rng: Random, sound: Floats, name: str, material: Material) -> Clip:
    surroundings = material.surroundings
    if name == "clean":
        return Clip.whole(sound)
    if name in FAULTS[SPEECH][2:]:
        is_talk = name == "other_voice"
        sound = _talked_over(rng, sound, material) if is_talk else _not_speech(rng, material)
        if rng.random() < 0.2:
            return Clip.whole(sound)
        return _in_room(rng, sound, choose(rng, (BOOTH, NEAR, FAR)), surroundings)
    longest = 2 * RATE if name in ("noise", "echo") else EXCERPT_SAMPLES
    sound = excerpt(rng, sound, min(len(sound), longest))
    if name in EQUIPMENT:
        return Clip.whole(_through_equipment(rng, sound, name, surroundings))
    sound = varied(rng, sound, 1 + rng.uniform(-SPEED_SPREAD, SPEED_SPREAD))
    return _in_room(rng, sound, ROOMS[name][1], surroundings)


def _through_equipment(rng: Random, sound: Floats, name: str, surroundings: Surroundings) -> Floats:
    if name == "rumble":
        sound = sound + rumble(rng, len(sound)) * sound.std() * log_uniform(rng, 0.03, 0.3)
    sound = through_any_microphone(rng, sound, surroundings.microphones)
    return through_random_codec(rng, sound) if name == "codec" else sound


def _in_room(rng: Random, sound: Floats, acoustics: Acoustics, surroundings: Surroundings) -> Clip:
    samples, span = in_room(rng, sound, acoustics, surroundings.noises, surroundings.rooms)
    if rng.random() < COLOURED_SHARE:
        samples = through_any_microphone(rng, samples, surroundings.microphones)
    return Clip(samples, span)


def _not_speech(rng: Random, material: Material) -> Floats:
    if (kind := rng.random()) < 0.08:
        roughness, breath_db = log_uniform(rng, 0.5, 15), rng.uniform(-40, -5)
        return voices.rough_vowel(rng, 1.6, log_uniform(rng, 80, 400), roughness, breath_db)
    if kind < 0.25:
        return np.asarray(choose(rng, distractors.DISTRACTORS)(rng, 2 * RATE), np.float32)
    return (held_sounds.noise if kind < 0.7 else held_sounds.no_voice)(rng, material, 2 * RATE)


def _talked_over(rng: Random, speech: Floats, material: Material) -> Floats:
    speech = unit_rms(excerpt(rng, speech, min(len(speech), EXCERPT_SAMPLES // 2)))
    if rng.random() < CROWD_SHARE:
        return np.asarray(
            speech + sum(held_sounds.talk(rng, material, len(speech)) for _ in range(5))
        )
    other = held_sounds.intruder(rng, material, len(speech), is_voice=True)
    return speech + other * np.float32(amplitude(-rng.uniform(*OTHER_TALKER_DB)))


@cache
def _coder() -> SparseCoder:
    return SparseCoder(fourier_atoms().astype(np.float32))
