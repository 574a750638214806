"""Matching boards to the sound cards that are present."""

import re
from pathlib import Path

from voxpost.audio.boards import Board, board_names, load_board, load_board_file
from voxpost.audio.cards import Card, list_cards
from voxpost.base.errors import VoxpostError
from voxpost.base.machine import system_root


class NoBoardError(VoxpostError):
    """No known board is attached; one may be later."""


def choose_board(name: str | None = None, array: Path | None = None) -> Board:
    """The board that was named, or the one in an array file, or the one that is attached."""
    if array is not None:
        return load_board_file(array)
    return load_board(name) if name else detect_board()


def find_card(board: Board, root: Path | None = None) -> Card | None:
    return next((card for card in list_cards(root) if _matches(board, card)), None)


def attached_boards(root: Path | None = None) -> list[Board]:
    """Every shipped board that could be what is attached."""
    boards = [board for board in map(load_board, board_names()) if find_card(board, root)]
    # Of two boards with one card id, drop the one whose codec is not on the bus.
    on_bus = {board.name for board in boards if _codec_present(board, root or system_root())}
    return [b for b in boards if not on_bus or b.name in on_bus or b.card.i2c_address is None]


def detect_board(root: Path | None = None) -> Board:
    boards = attached_boards(root)
    if not boards:
        raise NoBoardError(
            f"no known microphone board is attached ({describe_cards(root)}); "
            f"name yours with --board: {', '.join(board_names())}"
        )
    if len(boards) > 1:
        names = " or ".join(board.name for board in boards)
        raise VoxpostError(f"the attached board could be {names}; say which with --board")
    return boards[0]


def describe_cards(root: Path | None = None) -> str:
    ids = [card.id for card in list_cards(root)]
    return f"the sound cards are {', '.join(ids)}" if ids else "there is no sound card"


def _matches(board: Board, card: Card) -> bool:
    # ALSA adds _1, _2... to an id that is taken.
    return card.usb_id == board.card.usb_id or re.sub(r"_\d+$", "", card.id) in board.card.ids


def _codec_present(board: Board, root: Path) -> bool:
    address = board.card.i2c_address
    return address is not None and (root / f"sys/bus/i2c/devices/1-{address:04x}").exists()
