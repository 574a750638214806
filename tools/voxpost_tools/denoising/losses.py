"""How far a denoised scene is from the clean one. Spectra are (real, imaginary) pairs of
(batch, frames, BINS), scaled so that speech has a mean power of about 1.
"""

from typing import Any

import numpy as np
from keras import ops

from voxpost.base.timing import RATE
from voxpost.sparse.denoiser.spectra import BINS, CELL_OF_BIN, CELLS, FINE_BINS, TAPS

Spectra = tuple[Any, Any]

COMPRESSION = 0.3  # of magnitudes, about as the ear does
MAGNITUDE_WEIGHT, COMPLEX_WEIGHT, LOST_SPEECH_WEIGHT = 70, 30, 20
SNR_WEIGHT = 0.55  # of a decibel
DISTURBANCE_WEIGHT = 1.0
ERASURE_WEIGHT = 15
BEST_SNR_DB = 28

BARK_BANDS, SYLLABLE_FRAMES = 42, 16
SPEECH_POWER = 2.7e8  # over the threshold of hearing, at a listening level of 79 dB


def filtered(noisy: Any, gains: Any, taps: Any) -> Spectra:
    """What the runtime makes of (batch, frames + 2, 2, BINS) spectra, in differentiable form."""
    frames, real, imaginary = gains.shape[1], 0, 0
    for tap in range(TAPS):
        fine = noisy[:, tap : tap + frames, :, :FINE_BINS]
        cosine, sine = taps[..., 2 * tap], taps[..., 2 * tap + 1]
        real += cosine * fine[:, :, 0] - sine * fine[:, :, 1]
        imaginary += cosine * fine[:, :, 1] + sine * fine[:, :, 0]
    upper, bin_gains = ((0, 0), (0, 0), (0, BINS - FINE_BINS)), ops.matmul(gains, _TO_BINS)
    return (
        bin_gains * (noisy[:, 1:-1, 0] + ops.pad(real, upper)),
        bin_gains * (noisy[:, 1:-1, 1] + ops.pad(imaginary, upper)),
    )


def spectral_error(ours: Spectra, clean: Spectra) -> Any:
    """Of compressed magnitudes and complex values. Speech that is lost counts extra."""
    (our_size, *our_parts), (size, *parts) = _compressed(ours), _compressed(clean)
    complex_error = sum(ops.square(a - b) for a, b in zip(our_parts, parts, strict=True))
    return ops.mean(
        MAGNITUDE_WEIGHT * ops.square(our_size - size)
        + LOST_SPEECH_WEIGHT * ops.square(ops.relu(size - our_size))
        + COMPLEX_WEIGHT * complex_error
    )


def waveform_error(ours: Spectra, clean: Spectra, least_errors: Any) -> Any:
    """In decibels, so that easy scenes count too. The floor is the whole scene's, or the pauses
    would count for more than the words.
    """
    errors = ops.mean(_powers((ours[0] - clean[0], ours[1] - clean[1])), axis=(1, 2))
    return (
        SNR_WEIGHT * 10 * ops.mean(ops.log10(errors + 2 * least_errors + 10 ** (-BEST_SNR_DB / 10)))
    )


def erasure(ours: Spectra, clean: Spectra) -> Any:
    """The power of the speech that is lost. The other losses are compressed, so by them alone a
    voice that is wiped out would be little worse than one that is roughened.
    """
    our_size, size = (ops.sqrt(_powers(spectra) + 1e-8) for spectra in (ours, clean))
    return ERASURE_WEIGHT * ops.mean(ops.square(ops.relu(size - our_size)))


def disturbance(ours: Spectra, clean: Spectra) -> Any:
    """The audible difference in each window, after PESQ's model of hearing: loudness in Bark bands,
    with masking, where added sound counts more than lost sound and the worst moments count most.
    """
    to_barks = _TO_BARKS * (SPEECH_POWER / BINS)
    heard, truth = (ops.matmul(_powers(spectra), to_barks) for spectra in (ours, clean))
    loudness, true_loudness = _loudness(heard), _loudness(truth)
    masked = 0.25 * ops.minimum(loudness, true_loudness)
    audible = ops.relu(ops.abs(loudness - true_loudness) - masked)
    ratios = _raised((heard + 50) / (truth + 50), 1.2)
    added = audible * ops.minimum(ratios, 12) * ops.clip(ratios - 2.5, 0, 1)
    emphasis = ((ops.sum(truth, axis=2) + 1e5) / 1e7) ** -0.04
    either = ops.sqrt(21 * ops.sum(ops.square(audible * 0.5), axis=2) + 1e-6)
    return 0.1 * _over_time(either * emphasis) + 0.0309 * _over_time(
        0.5 * ops.sum(added, axis=2) * emphasis
    )


def _over_time(errors: Any) -> Any:
    whole = errors.shape[1] // SYLLABLE_FRAMES
    syllables = ops.reshape(errors[:, : whole * SYLLABLE_FRAMES], (-1, whole, SYLLABLE_FRAMES))
    capped = 60 * ops.tanh(syllables / 60)
    return ops.sqrt(ops.mean((ops.mean(capped**6, axis=2) + 1e-6) ** (1 / 3), axis=1))


def _loudness(powers: Any) -> Any:
    """Zwicker's law, in sones a Bark."""
    growth = _raised(0.5 + 0.5 * powers / _THRESHOLDS, 0.23) - 1
    return 0.1866 * (2 * _THRESHOLDS) ** 0.23 * ops.relu(growth)


def _raised(values: Any, exponent: float) -> Any:
    """A CPU has vector code for these two, and not for a power."""
    return ops.exp(exponent * ops.log(values))


def _powers(spectra: Spectra) -> Any:
    return ops.square(spectra[0]) + ops.square(spectra[1])


def _compressed(spectra: Spectra) -> tuple[Any, Any, Any]:
    powers = _powers(spectra) + 1e-8
    shrinking = _raised(powers, (COMPRESSION - 1) / 2)
    return shrinking * ops.sqrt(powers), shrinking * spectra[0], shrinking * spectra[1]


def _hearing() -> tuple[Any, Any]:
    """Each bin's share in each band, and the bands' thresholds in quiet (Terhardt's formula)."""
    khz = np.maximum(np.linspace(0, RATE / 2000, BINS), 0.02)
    barks = 13 * np.arctan(0.76 * khz) + 3.5 * np.arctan((khz / 7.5) ** 2)
    centres, width = np.linspace(1, barks[-1], BARK_BANDS, retstep=True)
    shares = np.maximum(1 - np.abs(barks[:, None] - centres) / width, 0)
    centres_khz = np.interp(centres, barks, khz)
    quiet_db = 3.64 * centres_khz**-0.8 - 6.5 * np.exp(-0.6 * (centres_khz - 3.3) ** 2) - 3
    low_cut = khz**4 / (khz**4 + 0.1**4)
    return (shares * low_cut[:, None]).astype("f4"), (10 ** (quiet_db / 10)).astype("f4")


_TO_BARKS, _THRESHOLDS = _hearing()
_TO_BINS = np.eye(CELLS, dtype=np.float32)[:, CELL_OF_BIN]
