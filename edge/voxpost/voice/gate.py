"""The quality gate. It judges the recording and never the voice: hoarseness is a finding."""

import numpy as np

from voxpost.base.arrays import Floats, decibels
from voxpost.base.timing import RATE
from voxpost.kernels.periods import SHORTEST_PERIOD, track_periods
from voxpost.voice.perturbation import median
from voxpost.voice.takes import Take

SHORTEST_S = 0.295  # 0.35 s, less what a soft start and end take from the measured length
MOST_CLIPPED_SHARE = 0.01
LOWEST_SNR_DB = 10.0
#: In log odds. The network's estimate of noise or echo rejects a take only above these.
SURE_NOISE_ODDS, SURE_ECHO_ODDS = 3.0, 3.5
#: A decay slower than this adds to the odds of echo, and a quicker one takes from them. It never
#: decides alone, because a voice can fade out by itself.
NEUTRAL_DECAY_DB, SLOWEST_DECAY_DB, ECHO_ODDS_A_DB = 14.0, 10.0, 0.5
#: The screening model is trained in rooms as noisy as these, so their noise is allowed for.
ROOM_SNRS_DB, MOST_ROOM_ODDS = (20, 28), 1.5
#: What leads up to a vowel at its own pitch, and this loud, is the voice and not the room.
LEAD_IN_CORRELATION, LEAD_IN_POWER_RATIO, LEAD_IN_PITCH_RATIO = 0.7, 0.003, 1.2

BLOCK_SAMPLES = RATE // 20
ROOM_BLOCKS = 5
QUIETEST_BLOCK_RATIO = 4.0  # steady noise seldom dips this far under its usual power
ONSET_SAMPLES = RATE // 10
DECAY_BLOCKS = 4
DIGITAL_SILENCE = 1e-9
SPECTRUM_SAMPLES = 1024
SPECTRUM_FRAMES = 32  # at a time, so that a long reading takes no more memory


def capture_fault(take: Take) -> str | None:
    if take.faulty_microphone:
        return "faulty_microphone"
    if take.gap:
        return "gap"
    if take.too_faint:
        return "too_faint"
    return "clipping" if take.clipped_share > MOST_CLIPPED_SHARE else None


def snr_db(samples: Floats, vowel: slice) -> float | None:
    """The vowel over the room before it. Digital silence does not count as room noise.

    The quietest block after the vowel caps the noise, so talk just before it does not count.
    """
    voice = float(samples[vowel].var())
    sides = samples[: max(vowel.start - ONSET_SAMPLES, 0)][::-1], samples[vowel.stop :]
    before, after = (np.sort(p[p > DIGITAL_SILENCE * voice]) for p in map(_block_powers, sides))
    if len(before) < ROOM_BLOCKS:
        return None
    noise = float(min([before[len(before) // 4], *(QUIETEST_BLOCK_RATIO * after[:1])]))
    return round(float(decibels(max(voice / noise - 1, 0.01))), 1)


def with_lead_in(samples: Floats, vowel: slice, period_samples: float) -> slice:
    """The vowel from where its pitch begins, since a dull or soft start is no room noise."""
    shortest = max(int(period_samples / LEAD_IN_PITCH_RATIO), SHORTEST_PERIOD + 1)
    longest, before = int(period_samples * LEAD_IN_PITCH_RATIO) + 1, samples[: vowel.start][::-1]
    if len(before) < max(ROOM_BLOCKS * BLOCK_SAMPLES, 3 * longest):
        return vowel
    powers = _block_powers(before)
    correlation = track_periods(before, BLOCK_SAMPLES, shortest, longest).correlation[: len(powers)]
    is_loud = powers[: len(correlation)] > LEAD_IN_POWER_RATIO * samples[vowel].var()
    blocks = np.cumprod(is_loud & (correlation > LEAD_IN_CORRELATION)).sum()
    return slice(vowel.start - int(blocks) * BLOCK_SAMPLES, vowel.stop)


def decay_db(samples: Floats, vowel: slice) -> float | None:
    after = _block_powers(samples[vowel.stop :][: DECAY_BLOCKS * BLOCK_SAMPLES])
    if len(after) < DECAY_BLOCKS - 1:
        return None
    voice = median(_block_powers(samples[vowel]))
    return round(float(decibels(voice) - decibels(max(after.min(), DIGITAL_SILENCE * voice))), 1)


def room_odds(snr: float | None) -> float:
    """What the room's own noise explains of the odds that something sounds beside the voice."""
    return 0 if snr is None else float(np.interp(snr, ROOM_SNRS_DB, (MOST_ROOM_ODDS, 0)))


def is_too_noisy(snr: float | None) -> bool:
    return snr is not None and snr < LOWEST_SNR_DB


def room_fault(snr: float | None, decay: float | None, odds: dict[str, float]) -> str | None:
    """A trimmed file has no SNR and no decay, and is judged by the network's `odds` alone."""
    if odds["noise"] > SURE_NOISE_ODDS if snr is None else is_too_noisy(snr):
        return "too_noisy"
    echo_odds = odds["echo"]
    if decay is not None:
        echo_odds += ECHO_ODDS_A_DB * (NEUTRAL_DECAY_DB - max(decay, SLOWEST_DECAY_DB))
    return "too_echoic" if echo_odds > SURE_ECHO_ODDS else None


def mean_spectrum(samples: Floats) -> Floats:
    frames = samples[: len(samples) // SPECTRUM_SAMPLES * SPECTRUM_SAMPLES]
    frames, window = frames.reshape(-1, SPECTRUM_SAMPLES), np.hanning(SPECTRUM_SAMPLES)
    mean, total = samples.mean(), np.zeros(SPECTRUM_SAMPLES // 2)
    for start in range(0, len(frames), SPECTRUM_FRAMES):
        spectra = np.fft.rfft((frames[start : start + SPECTRUM_FRAMES] - mean) * window)
        total += (np.abs(spectra[:, :-1]) ** 2).sum(axis=0)
    return np.asarray(total / len(frames) + 1e-30)


def line_share(spectrum: Floats, lines: int) -> float:
    """The share of the power that would fit in so many spectral lines, of five bins each."""
    return float(np.sort(spectrum)[-5 * lines :].sum() / spectrum.sum())


def _block_powers(samples: Floats) -> Floats:
    whole = samples[: len(samples) // BLOCK_SAMPLES * BLOCK_SAMPLES]
    return np.asarray(whole.reshape(-1, BLOCK_SAMPLES).var(axis=1))
