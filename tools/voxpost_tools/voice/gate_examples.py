"""Labelled pieces for the vowel gate. Each label follows from what the simulation mixed."""

from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np
import soxr
from scipy.special import expit

from voxpost.base.arrays import Array, Floats, decibels
from voxpost.base.timing import RATE
from voxpost.voice import vowel_gate
from voxpost.voice.analysis import MARGIN_SAMPLES, core
from voxpost.voice.perturbation import track_pitch_periods
from voxpost.voice.voice_band import voice_band
from voxpost_tools.direction.examples import Table, joined
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation import scenes, voices
from voxpost_tools.simulation.codecs import through_random_codec
from voxpost_tools.simulation.draws import Random, choose, log_uniform
from voxpost_tools.simulation.editing import excerpt
from voxpost_tools.simulation.held_out import vowel_speaker_group
from voxpost_tools.simulation.instruments import any_timbre, through_body
from voxpost_tools.simulation.levels import amplitude, unit_rms
from voxpost_tools.simulation.microphones import through_any_microphone
from voxpost_tools.voice import held_sounds
from voxpost_tools.voice.held_sounds import Material, held_part

BATCH = 250
#: Two pieces, with the ends that the gate leaves out.
LONGEST_SAMPLES, SHORTEST_SAMPLES = round(1.36 * RATE), round(0.33 * RATE)
SHORT_SHARE, INTRUDED_SHARE = 0.12, 0.5
#: The ratios of direct sound to echo that are drawn from. None is no room.
DRRS_DB = (None, None, (5, 15), (-4, 5), (-9, 2))
#: The voice over another voice, and over noise, at which a take is as likely spoiled as not.
VOICE_LIMIT_DB, NOISE_LIMIT_DB, SOFTNESS_DB = 18.0, 14.0, 1.5
#: Under this, the vowel may be lost in what intrudes, so its kind is not taught.
AUDIBLE_DB = 4.0
NOBODY = -1
#: How often each kind of sound is drawn.
DRAWS = {
    "aah": 42,
    "doubled": 4,
    "soft": 4,
    "synthetic": 10,
    "other": 12,
    "turned": 10,
    "played": 3,
    "timbre": 12,
    "none": 26,
}


class _Held(NamedTuple):
    sound: Floats
    is_voice: bool = True
    is_wrong: bool = False
    #: The speaker's group, for cross-validation.
    group: int = NOBODY


def make_examples(material: Material, count: int) -> Table:
    """The columns are `pieces`, their `labels` and `weights` as `vowel_gate.Odds`, and `groups`."""
    batches = parallel_map(partial(_batch, material), range(-(-count // BATCH)), "batch")
    return joined(batches)


def _batch(material: Material, seed: int) -> Table:
    rng = np.random.default_rng(seed)
    return joined([_example(rng, material) for _ in range(BATCH)])


def _example(rng: Random, material: Material) -> Table:
    held = _held(rng, material)
    is_short = rng.random() < SHORT_SHARE
    samples = int(rng.uniform(SHORTEST_SAMPLES, 0.7 * RATE)) if is_short else LONGEST_SAMPLES
    sound = excerpt(rng, held.sound, max(min(samples, len(held.sound)), SHORTEST_SAMPLES))
    voice, room_snr_db = _in_room(rng, material, sound)
    is_intruded, by_voice = held.is_voice and rng.random() < INTRUDED_SHARE, rng.random() < 0.55
    other = np.zeros_like(voice)
    if is_intruded:
        other = held_sounds.intruder(rng, material, len(voice), is_voice=by_voice)
        other *= amplitude(-rng.uniform(-2, 26))
    mixed = core(voice_band(_through_equipment(rng, material, voice + other)))
    track = track_pitch_periods(mixed)
    chosen = vowel_gate.piece_frames(vowel_gate.frame_count(track))
    over_other_db = decibels(_piece_powers(voice, chosen)) - decibels(_piece_powers(other, chosen))
    margins_db = over_other_db - (VOICE_LIMIT_DB if by_voice else NOISE_LIMIT_DB)
    room_margin_db = room_snr_db - NOISE_LIMIT_DB
    intrusion = expit(-np.minimum(margins_db, room_margin_db) / SOFTNESS_DB)
    is_audible = np.minimum(over_other_db, room_snr_db) > AUDIBLE_DB
    labels = not held.is_voice, held.is_wrong, intrusion, by_voice & (margins_db < room_margin_db)
    is_voice = held.is_voice
    weights = (
        1 - 0.5 * (is_voice & ~is_audible),
        is_audible & is_voice,
        is_voice,
        is_voice * intrusion,
    )
    return {
        "pieces": vowel_gate.pieces(mixed, track).astype(np.float16),
        "labels": np.column_stack(np.broadcast_arrays(*labels)).astype(np.float32),
        "weights": np.column_stack(np.broadcast_arrays(*weights)).astype(np.float32),
        "groups": np.full(len(chosen), held.group),
    }


def _held(rng: Random, material: Material) -> _Held:
    kind = choose(rng, list(Counter(DRAWS).elements()))
    if kind == "none":
        samples = int(log_uniform(rng, 0.5, 2) * RATE)
        return _Held(held_sounds.no_voice(rng, material, samples), is_voice=False)
    if kind == "timbre":
        return _Held(any_timbre(rng, LONGEST_SAMPLES), is_voice=False)
    if kind == "synthetic":
        if rng.random() < 0.85:
            return _Held(held_sounds.synthetic_aah(rng, 1.5))
        pitch_hz, letter = log_uniform(rng, 80, 300), choose(rng, "eiu")
        return _Held(voices.vowel(rng, 1.5, pitch_hz, letter=letter), is_wrong=True)
    if kind == "doubled" and rng.random() < 0.4:
        return _Held(held_sounds.doubled(rng, held_sounds.synthetic_aah(rng, 1.5)))
    is_wrong = kind == "other" and bool(material.other_vowels)
    row = choose(rng, material.other_vowels if is_wrong else material.aahs)
    voice = held_part(row.path)
    voice = excerpt(rng, voice, min(len(voice), round(1.2 * LONGEST_SAMPLES)))
    if kind == "played":  # a real instrument is as unsteady as a voice, unlike most synthetic ones
        return _Held(through_body(rng, voices.source_of(voice)), is_voice=False)
    if kind == "turned":  # some into /a/ again, so that the turning itself tells nothing
        letter = choose(rng, "aaeiiuu")
        voice, is_wrong = voices.as_vowel(rng, voice, letter), letter != "a"
    if kind in ("doubled", "soft"):
        voice = (held_sounds.doubled if kind == "doubled" else held_sounds.softened)(rng, voice)
    group = vowel_speaker_group(row.speaker)
    return _Held(held_sounds.altered(rng, voice), is_wrong=is_wrong, group=group)


def _in_room(rng: Random, material: Material, sound: Floats) -> tuple[Floats, float]:
    """At unit RMS, with the room's own noise in it, and the SNR."""
    if rng.random() < 0.2:
        return unit_rms(sound), np.inf
    snr_db = rng.uniform(0, 16) if rng.random() < 0.06 else rng.uniform(16, 55)
    acoustics = scenes.Acoustics(choose(rng, DRRS_DB), (snr_db, snr_db), (0.25, 1.0))
    noises, rooms, _ = material.surroundings
    samples, span = scenes.in_room(rng, sound, acoustics, noises, rooms)
    # Much of a noise may be rumble, which the gate never hears.
    heard = voice_band(samples)
    noise = heard[RATE // 10 : span.start - RATE // 10].var()
    return unit_rms(samples[span]), float(decibels(max(heard[span].var() / noise - 1, 0.01)))


def _through_equipment(rng: Random, material: Material, sound: Floats) -> Floats:
    if rng.random() < 0.6:
        sound = through_any_microphone(rng, sound, material.surroundings.microphones)
    if (draw := rng.random()) < 0.06:  # the measures that hold at 8 kHz need the gate too
        return np.resize(soxr.resample(soxr.resample(sound, 2, 1), 1, 2), len(sound))
    return np.resize(through_random_codec(rng, sound), len(sound)) if draw < 0.1 else sound


def _piece_powers(sound: Floats, chosen: Array) -> Floats:
    steps = sound[MARGIN_SAMPLES + vowel_gate.STEP_SAMPLES // 2 :]
    frames = steps[: (chosen.max() + 1) * vowel_gate.STEP_SAMPLES].reshape(
        -1, vowel_gate.STEP_SAMPLES
    )
    return np.asarray(frames.var(axis=1)[chosen].mean(axis=1))
