"""The channels of a file that are a board's microphones."""

from collections.abc import Iterator

from voxpost.audio.boards import Board
from voxpost.audio.files import AudioFile
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.cli.console import audio_progress


def microphone_blocks(board: Board, audio: AudioFile) -> Iterator[Floats]:
    """A file may hold all of the card's channels, or the microphones alone."""
    microphones, blocks = len(board.array), audio_progress(audio.blocks(), audio.seconds, RATE)
    if audio.channels == board.channels:
        return (block.take(board.microphone_channels, axis=1) for block in blocks)
    if audio.channels == microphones:
        return blocks
    on_card = f" on {board.channels} channels" if board.channels != microphones else ""
    raise VoxpostError(
        f"{audio.path}: has {audio.channels} channel{'s' * (audio.channels > 1)}, "
        f"but {board.name} has {microphones} microphones{on_card}"
    )
