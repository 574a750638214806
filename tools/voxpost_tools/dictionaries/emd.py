"""Empirical mode decomposition of many frames at once.

PyEMD takes a frame at a time, and some fifty times as long. Here the frames stand end to end, so
that one spline passes through the maxima of them all.
"""

import numpy as np
from scipy.interpolate import CubicSpline

from voxpost.base.arrays import Flags, Floats, Integers
from voxpost_tools.dictionaries.codes import energies

STEADY_SIFTS = 6  # in a row, with extrema and zero crossings differing by at most one
MOST_SIFTS = 30
NEGLIGIBLE_SHARE = 1e-4  # of the frame's energy
MOST_MODES = 8


def decompose(frames: Floats) -> Floats:
    """(frames, MOST_MODES, samples), fastest mode first. Modes that a frame lacks are zero."""
    rest = frames.astype(np.float64)
    floors = NEGLIGIBLE_SHARE * energies(rest)
    modes = np.zeros((len(frames), MOST_MODES, frames.shape[1]), np.float32)
    for order in range(MOST_MODES):
        live = np.flatnonzero(_oscillates(rest) & (energies(rest) > floors))
        modes[live, order] = mode = _sift(rest[live])
        rest[live] -= mode
    return modes


def _sift(rows: Floats) -> Floats:
    runs, live = np.zeros(len(rows), int), np.arange(len(rows))
    for _ in range(MOST_SIFTS):
        if not len(live):
            break
        part = rows[live]
        rows[live] = part = part - (_upper_envelope(part) - _upper_envelope(-part)) / 2
        extrema = (_maxima(part) | _maxima(-part)).sum(axis=1)
        runs[live] = (runs[live] + 1) * (np.abs(extrema - _zero_crossings(part)) <= 1)
        live = live[(runs[live] < STEADY_SIFTS) & _oscillates(part)]
    return rows


def _upper_envelope(rows: Floats) -> Floats:
    """Each row's first and last maxima are mirrored about its ends, and those heights are held
    for two more knots, which keeps neighbouring rows from bending it.
    """
    length = rows.shape[1]
    row, place = np.nonzero(_maxima(rows))
    firsts = np.flatnonzero(np.diff(row, prepend=-1))
    lasts = np.append(firsts[1:], len(row)) - 1
    early = np.maximum(rows[row[firsts], place[firsts]], rows[:, 0])
    late = np.maximum(rows[row[lasts], place[lasts]], rows[:, -1])
    origins = np.arange(len(rows)) * 7 * length
    knots, heights = [origins[row] + place], [rows[row, place]]
    for reach in (1, 2, 3):
        knots += [
            origins - reach * place[firsts],
            origins + length - 1 + reach * (length - 1 - place[lasts]),
        ]
        heights += [early, late]
    times = np.concatenate(knots)
    order = np.argsort(times, kind="stable")
    spline = CubicSpline(times[order], np.concatenate(heights)[order])
    return np.asarray(spline(origins[:, None] + np.arange(length)))


def _maxima(rows: Floats) -> Flags:
    found = np.zeros(rows.shape, bool)
    found[:, 1:-1] = (rows[:, 1:-1] > rows[:, :-2]) & (rows[:, 1:-1] >= rows[:, 2:])
    return found


def _oscillates(rows: Floats) -> Flags:
    peaks, troughs = _maxima(rows).sum(axis=1), _maxima(-rows).sum(axis=1)
    return np.asarray((peaks > 0) & (troughs > 0) & (peaks + troughs > 2))


def _zero_crossings(rows: Floats) -> Integers:
    return np.asarray(np.diff(np.signbit(rows), axis=1).sum(axis=1))
