"""The archive's dictionary: lapped cosines (MDCT atoms) of five lengths.

Any tiling of a packet by blocks is an orthonormal basis, so the best sparse code in it is simply
its largest coefficients. The atoms are a formula, which no retraining can change.
"""

from functools import cache

import numpy as np

from voxpost.base.arrays import Complexes, Floats, Integers
from voxpost.kernels.entropy import LEVELS

NAME = b"mdct"
BLOCK_BITS = 3.0  # what one more block costs, through poorer contexts for the entropy coder


def analyse(samples: Floats, levels: Integers, shortest: int) -> Floats:
    """Coefficients, block after block. `levels` is as in `pack_codes`."""
    folded = samples.astype(np.float32)
    _rotate_edges(folded, levels, shortest, 1)
    return _transform_blocks(folded, levels, shortest)


def synthesise(coefficients: Floats, levels: Integers, shortest: int) -> Floats:
    folded = _transform_blocks(coefficients, levels, shortest)
    _rotate_edges(folded, levels, shortest, -1)
    return folded


def in_every_length(samples: Floats, shortest: int) -> list[Floats]:
    cells = len(samples) // shortest
    return [analyse(samples, np.full(cells, level), shortest) for level in range(LEVELS)]


def sparsest_tiling(by_level: list[Floats], step: float, shortest: int) -> Integers:
    """The levels that promise the fewest bits, given `in_every_length` and the quantiser's step."""
    levels = np.zeros(len(by_level[0]) // shortest, np.uint8)
    best = np.full(2 * len(levels), np.inf)
    for level, coefficients in enumerate(by_level):
        bits = np.log2(1 + (coefficients * (2.5 / step)) ** 2) / 2
        whole = bits.reshape(-1, shortest << level).sum(axis=1) + BLOCK_BITS
        halves = best[::2] + best[1::2]
        levels[np.repeat(whole <= halves, 1 << level)] = level
        best = np.minimum(whole, halves)
    return levels


def _rotate_edges(samples: Floats, levels: Integers, shortest: int, direction: int) -> None:
    """Overlap neighbouring blocks, as far as the shorter allows. A packet's ends do not overlap."""
    edges = np.flatnonzero(np.arange(len(levels)) % (1 << levels.astype(int)) == 0)[1:]
    overlaps = np.minimum(levels[edges - 1], levels[edges])
    for level in set(overlaps.tolist()):
        reach = (shortest << level) // 2
        places = edges[overlaps == level, None] * shortest
        later, earlier = places + np.arange(reach), places - 1 - np.arange(reach)
        keep, cross = _slopes(reach)
        after, before = samples[later], samples[earlier]
        samples[later] = keep * after + direction * cross * before
        samples[earlier] = keep * before - direction * cross * after


def _transform_blocks(values: Floats, levels: Integers, shortest: int) -> Floats:
    cells = values.reshape(-1, shortest)
    out = np.empty(cells.shape, np.float32)
    for level in set(levels.tolist()):
        blocks = cells[levels == level].reshape(-1, shortest << level)
        out[levels == level] = _dct4(blocks).reshape(-1, shortest)
    return out.ravel()


def _dct4(blocks: Floats) -> Floats:
    """Orthonormal, and its own inverse."""
    twiddles = _twiddles(blocks.shape[1])
    pairs = (blocks[:, ::2] + 1j * blocks[:, ::-2]) * twiddles
    turned = np.fft.fft(pairs, norm="ortho") * twiddles
    out = np.empty(blocks.shape, np.float32)
    out[:, ::2], out[:, ::-2] = turned.real, -turned.imag
    return out


@cache
def _twiddles(length: int) -> Complexes:
    return np.exp(-1j * np.pi * (np.arange(length // 2) + 1 / 8) / length).astype(np.complex64)


@cache
def _slopes(reach: int) -> tuple[Floats, Floats]:
    """The outer and the inner half of a slope between the sine window's and Vorbis's."""
    place = np.pi / 2 * (np.arange(reach) + 0.5) / reach
    angles = np.pi / 4 + (place + np.pi / 2 * np.sin(place)) / 4
    return np.sin(angles).astype(np.float32), np.cos(angles).astype(np.float32)
