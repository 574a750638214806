import numpy as np
import pytest

from tests.voice import sounds
from voxpost.audio.boards import load_board
from voxpost.direction.second_source import second_ratio
from voxpost.voice.aah import SECOND_RATIOS
from voxpost_tools.simulation.rooms import Room, reverberate


def ratios(board, usable=None):
    """Of a vowel alone, and with a hiss 12 dB down from elsewhere."""
    positions_m = load_board(board).array.positions_m
    room, voice = Room(np.random.default_rng(0), positions_m, 0.3), sounds.vowel()
    alone = reverberate(voice, room.response(30, 0.5))[: len(voice)]
    hiss = reverberate(sounds.hiss(len(voice), 12), room.response(150, 1))[: len(voice)]
    usable = np.ones(len(positions_m), bool) if usable is None else np.array(usable)
    return [second_ratio(clip, positions_m, usable) for clip in (alone, alone + hiss)]


@pytest.mark.parametrize("board", ["respeaker-4mic", "respeaker-2mic-v1"])
def test_a_second_place_shows_and_a_rooms_echo_does_not(board):
    alone, both = ratios(board)
    assert 2 * alone < SECOND_RATIOS[0] < both


def test_one_microphone_or_silence_tells_nothing():
    assert ratios("respeaker-4mic", [True, False, False, False]) == [None, None]
    positions_m = load_board("respeaker-4mic").array.positions_m
    assert second_ratio(np.zeros((9000, 4), np.float32), positions_m, np.ones(4, bool)) is None
