"""Real voices in a simulated room, as the speed benchmarks' input."""

from pathlib import Path

import numpy as np

from voxpost.audio.boards import load_board
from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.corpus import recordings
from voxpost_tools.simulation.levels import unit_rms
from voxpost_tools.simulation.rooms import Room, reverberate

AZIMUTH_DEG = 70.0
VOICE_RMS, SELF_NOISE_RMS = 0.03, 3e-4
VOWEL_EVERY_S, VOWEL_PAUSE_S = 10, 1
MEETING_TURN_S = 1.5


def quiet(board: str, seconds: float) -> Floats:
    shape = (round(seconds * RATE), len(load_board(board).array))
    return np.random.default_rng(0).standard_normal(shape, np.float32) * SELF_NOISE_RMS


def talking(data: Path, board: str, seconds: float) -> Floats:
    return _in_room(reading(data, seconds), board)


def talking_with_vowels(
    data: Path, board: str, seconds: float, every_s: int = VOWEL_EVERY_S
) -> Floats:
    """Talk, with a held vowel between two pauses every so often."""
    voice = reading(data, seconds)
    long_vowels = (r for r in recordings(data, "voice/svd") if float(r.columns["seconds"]) > 1.8)
    for start_s, row in zip(range(3, int(seconds) - 5, every_s), long_vowels, strict=False):
        vowel = read_mono(row.path)[: 3 * RATE]
        vowel = np.pad(unit_rms(vowel), VOWEL_PAUSE_S * RATE)
        voice[start_s * RATE :][: len(vowel)] = vowel
    return _in_room(voice, board)


def meeting(data: Path, board: str, seconds: float) -> Floats:
    """Three people, two of whom talk at once for a third of the time."""
    voice = reading(data, 3 * seconds).reshape(3, -1)
    phase = np.arange(voice.shape[1]) / (MEETING_TURN_S * RATE)
    turns = (voice[k] * ((phase + k) % 3 < 4 / 3) for k in range(3))
    return np.sum([_in_room(turn, board, AZIMUTH_DEG + 110 * k) for k, turn in enumerate(turns)], 0)


def reading(data: Path, seconds: float) -> Floats:
    sentences = [read_mono(row.path) for row in recordings(data, "speech/arctic")[:20]]
    speech = np.resize(np.concatenate(sentences), round(seconds * RATE))
    return unit_rms(speech)


def _in_room(voice: Floats, board: str, azimuth_deg: float = AZIMUTH_DEG) -> Floats:
    room = Room(np.random.default_rng(0), load_board(board).array.positions_m, 0.4)
    wet = reverberate(voice, room.response(azimuth_deg, 1.0))[: len(voice)]
    return np.asarray(wet * (VOICE_RMS / wet.std()) + quiet(board, len(voice) / RATE), np.float32)
