"""Pitch, harmonics-to-noise ratio, jitter and shimmer, as Praat's manual defines them."""

from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Flags, Floats, Integers
from voxpost.base.timing import RATE
from voxpost.kernels.periods import PeriodTrack, find_pulses, track_periods

PITCH_RANGE_HZ = (60, 600)
STEP_SAMPLES = RATE // 100
VOICED_CORRELATION = 0.45
#: Neighbouring cycles that differ by more than this are a break in the voice, and are left out.
PERIOD_FACTOR = 1.3
AMPLITUDE_FACTOR = 1.6
LONGEST_CYCLE_SAMPLES = 0.02 * RATE

# A little room at each end, so that a pitch on the limit is still a peak.
_SHORTEST = RATE // PITCH_RANGE_HZ[1] - 1
_LONGEST = RATE // PITCH_RANGE_HZ[0] + 6
#: A voice below that range is sought down to here, if the range shows no clear period.
LOWEST_PITCH_HZ = 33
CLEAR_CORRELATION, LOW_PITCH_ADVANTAGE = 0.85, 0.15
#: A formant's ringing is over this many times quicker than a low voice. A subharmonic is not.
RINGING_RATIO = 3.5
PROBE_STEP_SAMPLES = 10 * STEP_SAMPLES


class Cycles(NamedTuple):
    """A vowel's periods every 10 ms, and the relative change from each cycle to the next."""

    track: PeriodTrack
    period_changes: Floats
    amplitude_changes: Floats

    @property
    def voiced(self) -> Flags:
        return self.track.correlation > VOICED_CORRELATION

    @property
    def pitch_hz(self) -> float | None:
        periods = self.track.period_samples[self.voiced]
        return RATE / median(periods) if len(periods) else None

    @property
    def frame_hnr_db(self) -> Floats:
        correlation = self.track.strongest.clip(0.01, 1 - 1e-6)
        return np.asarray(10 * np.log10(correlation / (1 - correlation)))

    @property
    def jitter_percent(self) -> float | None:
        return _mean_percent(self.period_changes)

    @property
    def shimmer_percent(self) -> float | None:
        return _mean_percent(self.amplitude_changes)


def track_pitch_periods(vowel: Floats) -> PeriodTrack:
    """The usual range comes first, because a wider one invites errors of an octave."""
    track = track_periods(vowel, STEP_SAMPLES, _SHORTEST, _LONGEST)
    if (correlation := median(track.correlation)) > CLEAR_CORRELATION:
        return track
    low_range = _LONGEST * 3 // 4, RATE // LOWEST_PITCH_HZ
    probe = track_periods(vowel, PROBE_STEP_SAMPLES, *low_range)
    is_clearer = (
        median(probe.correlation) > max(correlation, VOICED_CORRELATION) + LOW_PITCH_ADVANTAGE
    )
    was_ringing = median(probe.period_samples) > RINGING_RATIO * median(track.period_samples)
    if is_clearer and (was_ringing or correlation < VOICED_CORRELATION):
        return track_periods(vowel, STEP_SAMPLES, *low_range)
    return track


def find_cycles(vowel: Floats) -> Cycles:
    track = track_pitch_periods(vowel)
    centres = np.arange(len(track.correlation)) * STEP_SAMPLES + _LONGEST * 3 // 4
    voiced = track.correlation > VOICED_CORRELATION
    lengths, amplitudes = cycle_pairs(vowel, centres, track.period_samples, voiced)
    return Cycles(track, _changes(lengths), _changes(amplitudes))


def cycle_pairs(
    samples: Floats, centres: Integers, period_samples: Floats, voiced: Flags
) -> tuple[Floats, Floats]:
    """The lengths and the amplitudes, each (2, pairs), of neighbouring cycles with no break.

    The other arguments describe evenly spaced frames.
    """
    periods = np.interp(np.arange(len(samples)), centres, period_samples)
    bounds = np.r_[0, (centres[:-1] + centres[1:]) // 2, len(samples)]
    spans = [(int(start), int(stop)) for start, stop in bounds[runs_of(voiced)]]
    times, amplitudes = np.vstack([np.empty((0, 2)), *find_pulses(samples, periods, spans)]).T
    lengths = np.diff(times)
    regular = _alike(lengths, lengths < LONGEST_CYCLE_SAMPLES, PERIOD_FACTOR)
    amplitudes = amplitudes[1:-1]
    steady = _alike(amplitudes, regular & (amplitudes > 0), AMPLITUDE_FACTOR)
    return _pairs(lengths, regular), _pairs(amplitudes, steady)


def median(values: Floats) -> float:
    """numpy's own median imports numpy.ma, which takes longer than screening a file."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def runs_of(flags: Flags) -> Integers:
    """(runs, 2): where each run of true values starts and stops."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _alike(values: Floats, usable: Flags, factor: float) -> Flags:
    """For each pair of neighbours, whether both are usable and within `factor` of each other."""
    earlier, later = values[:-1], values[1:]
    return usable[:-1] & usable[1:] & (later < factor * earlier) & (earlier < factor * later)


def _pairs(values: Floats, chosen: Flags) -> Floats:
    return np.array([values[:-1][chosen], values[1:][chosen]])


def _changes(pairs: Floats) -> Floats:
    earlier, later = pairs
    return np.asarray((later - earlier) / later.mean()) if len(later) else np.empty(0)


def _mean_percent(changes: Floats) -> float | None:
    return 100 * float(np.abs(changes).mean()) if len(changes) > 1 else None
