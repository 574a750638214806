"""The stretch of a take that is one person's "aah", or the reason why there is none."""

from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.inference.model import Model
from voxpost.voice import analysis, gate, vowel_gate
from voxpost.voice.perturbation import Cycles, find_cycles, median, runs_of

#: In log odds: the means over a stretch from which it is no voice, and another vowel.
NOT_VOICE_ODDS, WRONG_VOWEL_ODDS = 0.25, 1.0
#: A stretch has two vowels if its pieces lie this far apart, on either side of that limit.
TWO_VOWELS_ODDS = 6.0
#: The piece in which the vowel changes may still pass for an "aah".
CHANGE_SAMPLES = RATE // 4
PITCHED_CORRELATION = 0.8
#: The mean odds of an intrusion from which a take is spoiled, and under which it surely is not.
INTRUSION_ODDS, CLEAR_ODDS = 0.25, -2.0
#: What a hoarse voice explains of those. An intruder that hides a clear pitch has far higher odds.
HOARSE_ODDS = 1.0
#: Between these ratios of a second place to the first, an array adds up to so much to the odds of
#: an intrusion. It never decides alone, because a faint fan has a place too.
SECOND_RATIOS, MOST_ARRAY_ODDS = (0.22, 0.45), 2.5


class Stretch(NamedTuple):
    """`core` and `cycles` are of the samples at `place`."""

    place: slice
    core: Floats
    cycles: Cycles
    odds: vowel_gate.Odds

    @property
    def is_pitched(self) -> bool:
        return median(self.cycles.track.correlation) > PITCHED_CORRELATION

    @property
    def fault(self) -> str | None:
        if self.odds.not_voice.mean() > NOT_VOICE_ODDS:
            return "tone" if self.is_pitched else "noise"
        return "wrong_vowel" if self.odds.wrong_vowel.mean() > WRONG_VOWEL_ODDS else None

    @property
    def is_clear(self) -> bool:
        return bool(self.odds.intrusion.mean() < CLEAR_ODDS)

    def intrusion(self, snr_db: float | None, second_ratio: float | None) -> str | None:
        """The cause, if something else sounded beside the voice."""
        by_array = np.interp(second_ratio or 0, SECOND_RATIOS, (0, MOST_ARRAY_ODDS))
        explained = gate.room_odds(snr_db) + HOARSE_ODDS * (not self.is_pitched)
        if self.odds.intrusion.mean() + by_array - explained <= INTRUSION_ODDS:
            return None
        by_voice = self.odds.by_voice @ np.exp(self.odds.intrusion.clip(None, 0))
        return "other_voice" if by_voice > 0 else "too_noisy"


def find_aah(model: Model, heard: Floats, places: list[slice]) -> Stretch:
    """The first of the `places` in the voice band that holds one or, failing that, the first."""
    tried = []
    for place in places:
        tried.append(stretch := judged(model, heard, place))
        if not (aah := _narrowed(model, heard, stretch)).fault:
            return aah
        if stretch.fault == "wrong_vowel" and (end := _aah_at_an_end(model, heard, stretch)):
            return end
    return tried[0]


def without_spoiled_end(
    model: Model, heard: Floats, stretch: Stretch, snr_db: float | None
) -> slice:
    """A long stretch was judged by its middle, so what follows that may be anything."""
    start, stop = stretch.place.start, stretch.place.stop
    if (margin := (stop - start - len(stretch.core)) // 2) < gate.SHORTEST_S * RATE:
        return stretch.place
    end = judged(model, heard, slice(stop - margin, stop))
    return (
        slice(start, stop - margin) if end.fault or end.intrusion(snr_db, None) else stretch.place
    )


def judged(model: Model, heard: Floats, place: slice) -> Stretch:
    cycles = find_cycles(core := analysis.core(heard[place]))
    return Stretch(place, core, cycles, vowel_gate.odds(model, core, cycles.track))


def _narrowed(model: Model, heard: Floats, stretch: Stretch) -> Stretch:
    return judged(model, heard, place) if (place := _aah_within(stretch)) else stretch


def _aah_at_an_end(model: Model, heard: Floats, stretch: Stretch) -> Stretch | None:
    """Only the middle of a long stretch has been judged, and its ends may be another vowel."""
    start, stop, size = stretch.place.start, stretch.place.stop, analysis.LONGEST_ANALYSIS_SAMPLES
    if stop - start < size + 2 * gate.SHORTEST_S * RATE:
        return None
    for place in (slice(start, start + size), slice(stop - size, stop)):
        end = _narrowed(model, heard, judged(model, heard, place))
        apart = stretch.odds.wrong_vowel.mean() - end.odds.wrong_vowel.mean()
        if not end.fault and apart >= TWO_VOWELS_ODDS:
            return end
    return None


def _aah_within(stretch: Stretch) -> slice | None:
    """Where the vowel changes in one breath, the longest part that is an "aah"."""
    odds, (start, stop) = stretch.odds.wrong_vowel, (stretch.place.start, stretch.place.stop)
    is_aah = odds < WRONG_VOWEL_ODDS
    if is_aah.all() or not is_aah.any() or np.ptp(odds) < TWO_VOWELS_ODDS:
        return None
    runs = runs_of(is_aah)
    first, last = runs[np.diff(runs).argmax()]
    margin = (stop - start - len(stretch.core)) // 2
    edges = np.linspace(start + margin, stop - margin, len(odds) + 1).astype(int).tolist()
    start = edges[first] + CHANGE_SAMPLES if first else start
    stop = edges[last] - CHANGE_SAMPLES if last < len(odds) else stop
    return slice(start, stop) if stop - start >= gate.SHORTEST_S * RATE else None
