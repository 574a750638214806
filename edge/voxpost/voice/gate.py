"""The quality gate. It judges the recording and never the voice: hoarseness is a finding."""

import numpy as np

from voxpost.arrays import Floats, decibels
from voxpost.timing import RATE
from voxpost.voice.perturbation import median

SHORTEST_S = 0.33  # 0.35 s, less what a soft start and end take from the measured length
MOST_CLIPPED_SHARE = 0.01
LOWEST_SNR_DB = 10.0
LOWEST_DECAY_DB = 15.0
#: In log odds. The network's ear for a bad room decides alone only when it is sure.
SURE_ODDS = 3.0
#: In bands of 250 Hz: those below and above the edge of 8 kHz audio, and of 11 or 12 kHz audio.
CLIFFS = ((slice(10, 15), slice(19, 27), 12.0), (slice(18, 21), slice(25, 28), 30.0))
EMPTY_BAND_DB = -64.0
SLOPING_DB_A_BAND = 1.0
TONE_SHARE = 0.995

BLOCK_SAMPLES = RATE // 20
ROOM_BLOCKS = 5
ONSET_SAMPLES = RATE // 10
DECAY_BLOCKS = 4
DIGITAL_SILENCE = 1e-9
SPECTRUM_SAMPLES = 1024
BAND_BINS = 16  # 250 Hz


def snr_db(samples: Floats, vowel: slice) -> float | None:
    """The vowel over the room before it. Digital silence is no room, and talk is passed over."""
    before = samples[: max(vowel.start - ONSET_SAMPLES, 0)]
    voice, room = float(samples[vowel].var()), _block_powers(before[::-1])
    room = np.sort(room[room > DIGITAL_SILENCE * voice])
    if len(room) < ROOM_BLOCKS:
        return None
    noise = float(room[len(room) // 3])
    return float(decibels(max(voice / noise - 1, 0.01)))


def decay_db(samples: Floats, vowel: slice) -> float | None:
    after = _block_powers(samples[vowel.stop :][: DECAY_BLOCKS * BLOCK_SAMPLES])
    if len(after) < DECAY_BLOCKS - 1:
        return None
    voice = median(_block_powers(samples[vowel]))
    return float(decibels(voice) - decibels(max(after.min(), DIGITAL_SILENCE * voice)))


def room_fault(
    snr: float | None, decay: float | None, noise_odds: float, echo_odds: float
) -> str | None:
    """What was measured around the vowel comes first; a trimmed file has only the odds."""
    if noise_odds > SURE_ODDS if snr is None else snr < LOWEST_SNR_DB:
        return "too_noisy"
    if echo_odds > SURE_ODDS if decay is None else echo_odds > 0 and decay < LOWEST_DECAY_DB:
        return "too_echoic"
    return None


def spectrum_fault(core: Floats) -> str | None:
    spectrum = mean_spectrum(core)
    if line_share(spectrum, 1) > TONE_SHARE:
        return "tone"
    return "narrow_band" if is_narrow_band(spectrum) else None


def mean_spectrum(samples: Floats) -> Floats:
    frames = samples[: len(samples) // SPECTRUM_SAMPLES * SPECTRUM_SAMPLES]
    frames = frames.reshape(-1, SPECTRUM_SAMPLES) - samples.mean()
    spectra = np.fft.rfft(frames * np.hanning(SPECTRUM_SAMPLES))[:, :-1]
    return np.asarray((np.abs(spectra) ** 2).mean(axis=0) + 1e-30)


def line_share(spectrum: Floats, lines: int) -> float:
    """The share of the power that would fit in so many spectral lines, of five bins each."""
    return float(np.sort(spectrum)[-5 * lines :].sum() / spectrum.sum())


def is_narrow_band(spectrum: Floats) -> bool:
    """Whether a filter has cut the treble off. A voice's own treble dips and returns, or slopes."""
    levels_db = decibels(spectrum.reshape(-1, BAND_BINS).sum(axis=1) / spectrum.sum())
    for below, above, drop_db in CLIFFS:
        treble_db = levels_db[above]
        is_empty = treble_db.max() < min(EMPTY_BAND_DB, levels_db[below].max() - drop_db)
        if is_empty and treble_db[0] - treble_db[-1] < SLOPING_DB_A_BAND * len(treble_db):
            return True
    return False


def _block_powers(samples: Floats) -> Floats:
    whole = samples[: len(samples) // BLOCK_SAMPLES * BLOCK_SAMPLES]
    return np.asarray(whole.reshape(-1, BLOCK_SAMPLES).var(axis=1))
