"""Several channels to one, without losing a talker who has a channel to themselves."""

from collections.abc import Iterable, Iterator

import numpy as np

from voxpost.base.arrays import Floats

_WINDOW_S = 0.1
_OWN_SOUND_RATIO = 10  # in power, over all the kept channels together
_FAINT_SHARE = 1e-3  # of the loudest power so far: anything less is hiss
_INVERTED_CORRELATION = -0.3


class Downmix:
    """Starts from the strongest channel, and adds another once it holds a sound of its own.

    A mix of them all would cancel an inverted channel and comb-filter spaced microphones.
    """

    def __init__(self, rate: int, channels: int) -> None:
        self._window = round(_WINDOW_S * rate)
        self._loudest = 0.0
        self._signs = np.zeros(channels, np.float32)  # 0 for a channel that is left out

    @property
    def kept(self) -> int:
        return int(np.count_nonzero(self._signs))

    def blocks(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """Mono blocks from (samples, channels) ones."""
        for block in blocks:
            if block.shape[1] > 1:
                self._choose_channels(block)
            yield self._mixed(block) if self.kept else block[:, 0]

    def _choose_channels(self, block: Floats) -> None:
        by_channel = np.ascontiguousarray(block.T, np.float64)  # numpy is slow down a column
        windows = np.array_split(by_channel, max(1, len(block) // self._window), axis=1)
        powers = np.array([window.var(axis=1) for window in windows])
        self._loudest = max(self._loudest, powers.max())
        for channel in np.argsort(-powers.sum(axis=0), kind="stable"):
            covered = _OWN_SOUND_RATIO * powers @ np.abs(self._signs)
            if (powers[:, channel] > covered + _FAINT_SHARE * self._loudest).any():
                self._keep(channel, block)

    def _keep(self, channel: int, block: Floats) -> None:
        """A knock can admit a channel of inverted polarity, which must not cancel the others."""
        centred = block - block.mean(axis=0, dtype=np.float64)
        new, rest = centred[:, channel], self._mixed(centred)
        inverted = new @ rest < _INVERTED_CORRELATION * np.linalg.norm(new) * np.linalg.norm(rest)
        self._signs[channel] = -1 if inverted else 1

    def _mixed(self, block: Floats) -> Floats:
        mixed: Floats = block @ self._signs
        return mixed
