"""The --board and --array options, and the channels of a file that they select."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from voxpost.arrays import Floats
from voxpost.audio.files import AudioFile
from voxpost.audio.geometry import MicrophoneArray, load_array
from voxpost.errors import VoxpostError


@dataclass(frozen=True)
class Wiring:
    """An array, and which of a recording's channels are its microphones."""

    array: MicrophoneArray
    channels: int
    microphone_channels: tuple[int, ...]

    def microphone_blocks(self, audio: AudioFile) -> Iterator[Floats]:
        """A file may hold all of the card's channels, or the microphones alone."""
        if audio.channels == self.channels != len(self.array):
            return (block[:, self.microphone_channels] for block in audio.blocks())
        if audio.channels == len(self.array):
            return audio.blocks()
        on_card = f" on {self.channels} channels" if self.channels != len(self.array) else ""
        raise VoxpostError(
            f"{audio.path}: has {audio.channels} channel{'s' * (audio.channels > 1)}, "
            f"but {self.array.name} has {len(self.array)} microphones{on_card}"
        )


def add_array_options(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    choice = parser.add_mutually_exclusive_group(required=required)
    choice.add_argument("--board", metavar="NAME", help="a shipped board")
    choice.add_argument(
        "--array", metavar="FILE", type=Path, help="a TOML file of positions, in metres"
    )


def chosen_wiring(args: argparse.Namespace) -> Wiring:
    if args.array:
        array = load_array(args.array)
        return Wiring(array, len(array), tuple(range(len(array))))
    if not args.board:
        raise VoxpostError("name the microphones with --board NAME or --array FILE")
    from voxpost.audio.boards import load_board

    board = load_board(args.board)
    return Wiring(board.array, board.channels, tuple(board.microphone_channels))
