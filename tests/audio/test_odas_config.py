import numpy as np
import pytest

from tests.support.odas import odas_config
from voxpost.audio.boards import load_board_file
from voxpost.base.errors import VoxpostError

SQUARE = [[-0.032, 0, 0], [0, -0.032, 0], [0.032, 0, 0], [0, 0.032, 0]]
USUAL = odas_config(SQUARE, (2, 3, 4, 5), 6)


def board_from(tmp_path, text, name="odas.cfg"):
    (tmp_path / name).write_bytes(text.encode())
    return load_board_file(tmp_path / name)


@pytest.mark.parametrize("text", [USUAL, "\ufeff" + USUAL.replace("\n", "\r\n")], ids=["", "dos"])
def test_the_positions_and_the_channel_map_are_taken(tmp_path, text):
    board = board_from(tmp_path, text, "ODAS.CFG")
    assert (board.channels, board.microphone_channels) == (6, (1, 2, 3, 4))
    np.testing.assert_array_equal(board.array.positions_m, SQUARE)


def test_a_microphone_on_channel_zero_is_left_out(tmp_path):
    board = board_from(tmp_path, odas_config(SQUARE, (4, 0, 2, 1), 4))
    assert board.microphone_channels == (3, 1, 0)
    np.testing.assert_array_equal(board.array.positions_m, np.array(SQUARE)[[0, 2, 3]])


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("(2, 3, 4, 5)", "(2, 3, 4)", "has 3 channels, but general.mics has 4"),
        ("(2, 3, 4, 5)", "(2, 3, 4, 7)", "from 1 to 6"),
        ("(2, 3, 4, 5)", "(2, 3, 4, 4)", "different channels"),
        ("(2, 3, 4, 5)", "(2, 3, 4, {})", "different channels"),
        ("nChannels = 6", "nChannels = 6000000000L", "over the limit"),
        ("nChannels", "channels", "raw.nChannels"),
        ("-0.0320", "+0.0320", "two microphones in one place"),
        ("mu", "position", "`mu`"),
        ("-0.0320", "-32.0", "in metres"),
        ("+0.0000 )", "{} )", "three numbers"),
        ("1E-20;", "?", "row 7"),
        ("1E-20", "(" * 5000, "not a valid ODAS"),
        ("version", '@include "nowhere.cfg"\nversion', "nowhere.cfg"),
    ],
    ids=lambda value: value[:20],
)
def test_each_fault_is_named(tmp_path, old, new, fault):
    with pytest.raises(VoxpostError, match=f"odas.cfg: .*{fault}"):
        board_from(tmp_path, USUAL.replace(old, new))
