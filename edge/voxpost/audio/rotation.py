"""Undoing the AC108's habit of delivering its channels rotated by a whole number of pairs."""

import numpy as np

from voxpost.audio.boards import Board
from voxpost.base.arrays import Floats, decibels
from voxpost.kernels.levels import channel_levels

# A microphone's own noise lifts it this far above a channel that has none attached.
MARGIN_DB = 6.0
# Microphones a few centimetres apart hear much the same level.
MAX_SPREAD_DB = 12.0


class Derotator:
    """Finds the quiet pairs in each block, and moves them back to where they belong."""

    def __init__(self, board: Board) -> None:
        self.shift = 0
        pairs = board.channels // 2
        live = sorted({channel // 2 for channel in board.microphone_channels})
        quiet = [pair for pair in range(pairs) if pair not in live]
        # With no quiet pair, as on the square 4-Mic HAT, audio cannot reveal a slip.
        self._active = board.card.slips_in_pairs and bool(quiet)
        turns = np.arange(pairs)[:, None]
        self._live = (turns + np.array(live, int)) % pairs
        self._quiet = (turns + np.array(quiet, int)) % pairs

    def process(self, block: Floats) -> Floats:
        if self._active:
            self._update(block)
        return np.roll(block, -self.shift, axis=1) if self.shift else block

    def _update(self, block: Floats) -> None:
        # Steps between samples ignore DC; the louder of a pair ignores one dead microphone.
        power = channel_levels(block).step_mean_square
        pair_db = decibels(np.maximum(power[:-1:2], power[1::2]))
        live_db = pair_db[self._live]
        margins_db = live_db.min(axis=1) - pair_db[self._quiet].max(axis=1)
        best = int(margins_db.argmax())
        if margins_db[best] >= MARGIN_DB and np.ptp(live_db[best]) <= MAX_SPREAD_DB:
            self.shift = 2 * best
