"""A vowel's exact extent, and every analysis of it that measures and features share."""

from dataclasses import dataclass

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.kernels.gsts import Changes
from voxpost.voice import cepstrum, gsts
from voxpost.voice.perturbation import Cycles, find_cycles, median, runs_of

ENVELOPE_SAMPLES = RATE // 30  # two periods of the lowest voice
SEARCH_SAMPLES = RATE // 5
EDGE_POWER_RATIO = 0.2
DIP_POWER_RATIO = 0.15
SHORTEST_DIP_SAMPLES, SHORTEST_PART_SAMPLES = RATE // 12, RATE * 7 // 10
#: Left out at each end, so that how a vowel starts and stops, or was cut, counts for nothing.
MARGIN_SAMPLES = RATE // 40
LONGEST_ANALYSIS_SAMPLES = 3 * RATE


@dataclass(frozen=True)
class Analysis:
    """`samples` is the vowel's core, at unit level."""

    samples: Floats
    cycles: Cycles
    spectrogram: Floats
    prominences_db: Floats
    changes: Changes

    def measures(self) -> dict[str, float | None]:
        """What clinicians read. A voice with no regular cycles has no pitch, jitter or shimmer."""
        return {
            "pitch_hz": self.cycles.pitch_hz,
            "hnr_db": float(self.cycles.frame_hnr_db.mean()),
            "jitter_percent": self.cycles.jitter_percent,
            "shimmer_percent": self.cycles.shimmer_percent,
        }


def envelope(samples: Floats) -> Floats:
    """Entry n is the power of the 33 ms before sample n, up to when the last sample has left them.

    Differencing first removes any offset and most rumble.
    """
    steps = samples[4:] - samples[:-4]
    totals = np.cumsum(np.pad(steps * steps, ENVELOPE_SAMPLES + 2), dtype=float)
    return np.asarray((totals[ENVELOPE_SAMPLES:] - totals[:-ENVELOPE_SAMPLES]) / ENVELOPE_SAMPLES)


def exact_extent(samples: Floats, rough: slice) -> slice:
    """Where the power is within 7 dB of the vowel's: the same from any rough guess, and whether
    or not the file was trimmed.
    """
    powers, extent = envelope(samples), rough
    first = max(rough.start - SEARCH_SAMPLES, 0)
    for _ in range(2):
        threshold = EDGE_POWER_RATIO * median(powers[extent])
        loud = powers[first : rough.stop + SEARCH_SAMPLES] >= threshold
        runs = first + runs_of(loud)
        runs = runs[(runs[:, 1] > rough.start) & (runs[:, 0] < rough.stop)]
        if len(runs) and runs[-1, 1] - runs[0, 0] > ENVELOPE_SAMPLES:
            extent = slice(int(runs[0, 0]), int(runs[-1, 1]) - ENVELOPE_SAMPLES)
    return extent


def unbroken_parts(samples: Floats, extent: slice) -> list[slice]:
    """The stretches between a vowel's dips and breaks, longest first. A voice that breaks so often
    that none is long stays whole, since that is a finding.
    """
    powers = envelope(samples[extent])
    dips = runs_of(powers < DIP_POWER_RATIO * median(powers))
    places = dips[np.diff(dips)[:, 0] >= SHORTEST_DIP_SAMPLES] - [ENVELOPE_SAMPLES, 0]
    edges = np.r_[extent.start, extent.start + places.ravel(), extent.stop].reshape(-1, 2).tolist()
    parts = [slice(start, stop) for start, stop in edges if stop - start >= SHORTEST_PART_SAMPLES]
    return sorted(parts, key=lambda part: part.start - part.stop) or [extent]


def core(vowel: Floats) -> Floats:
    """The vowel without its ends, or the middle 3 s of a long one, centred and at unit level."""
    margin = max(MARGIN_SAMPLES, (len(vowel) - LONGEST_ANALYSIS_SAMPLES) // 2)
    middle = vowel[margin : len(vowel) - margin].astype(float)
    return np.asarray((middle - middle.mean()) / (middle.std() or 1.0), np.float32)


def analyse(samples: Floats, cycles: Cycles | None = None) -> Analysis:
    cycles, spectrogram = cycles or find_cycles(samples), cepstrum.log_spectrogram(samples)
    return Analysis(
        samples,
        cycles,
        spectrogram,
        cepstrum.peak_prominences_db(spectrogram, cycles.pitch_hz),
        gsts.band_changes(gsts.pre_emphasise(samples)[1:], RATE),
    )
