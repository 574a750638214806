"""The paper's room, array and features."""

import numpy as np
import pyroomacoustics
from scipy import fft, signal

from voxpost.audio.geometry import SPEED_OF_SOUND_M_S
from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import RATE
from voxpost.direction.geometry import unit_vectors
from voxpost_tools.simulation.draws import Random
from voxpost_tools.simulation.microphones import mismatch, self_noise, with_mismatch

ROOM_M = (5.5, 3.3, 2.3)
WALL_REFLECTION, FLOOR_REFLECTION = 0.95, 0.90
MICROPHONES, SPACING_M = 8, 0.2
#: The paper gives no place for the array, no distance for the talker and no range of angles.
CENTRE_M, DISTANCE_M, FIRST_DEG, LAST_DEG = np.array([2.75, 0.6, 1.0]), 2.0, 30.0, 150.0
POSITIONS_M = CENTRE_M + np.outer(np.arange(MICROPHONES) - (MICROPHONES - 1) / 2, [SPACING_M, 0, 0])
#: A reconstruction. Microphone 0 is exact, the next four err one way, and the rest the other.
ERROR_SIGNS = np.array([0, 1, 1, 1, 1, -1, -1, -1])
GAIN_ERROR, PHASE_ERROR_DEG, POSITION_ERROR = 0.2, -30.0, -0.2

FRAME_SAMPLES, FRAMES = RATE // 10, 6
CLIP_SAMPLES = FRAMES * FRAME_SAMPLES
#: Speech before the clip fills the room with echo.
LEAD_SAMPLES = RATE // 5
MOST_LAG = int(np.ceil((MICROPHONES - 1) * SPACING_M / SPEED_OF_SOUND_M_S * RATE))
FIRST, SECOND = np.triu_indices(MICROPHONES, 1)


def record(rng: Random, speech: Floats, response: Floats, snr_db: float) -> Floats:
    """A clip, as (microphones, samples)."""
    clip = signal.fftconvolve(speech[None], response, axes=1)[:, LEAD_SAMPLES:][:, :CLIP_SAMPLES]
    return np.asarray(clip + clip.std() * self_noise(rng, clip.shape, -snr_db))


def paper_room(rho: float, step_deg: float, order: int) -> dict[float, Floats]:
    """By angle, (microphones, taps): image sources to `order`, and the imperfection `rho`."""
    angles_deg = np.arange(FIRST_DEG, LAST_DEG + step_deg / 2, step_deg)
    walls = ("east", "west", "north", "south", "ceiling")
    absorption = dict.fromkeys(walls, 1 - WALL_REFLECTION**2)
    materials = pyroomacoustics.make_materials(**absorption, floor=1 - FLOOR_REFLECTION**2)
    room = pyroomacoustics.ShoeBox(ROOM_M, fs=RATE, materials=materials, max_order=order)
    signs = rho * ERROR_SIGNS[:, None]
    room.add_microphone_array((POSITIONS_M + signs * [POSITION_ERROR * SPACING_M, 0, 0]).T)
    for source_m in sources_m(angles_deg):
        room.add_source(source_m)
    room.compute_rir()
    gains = mismatch(GAIN_ERROR * signs[:, 0], PHASE_ERROR_DEG * signs[:, 0])
    responses = []
    for by_microphone in zip(*room.rir, strict=True):
        taps = fft.next_fast_len(max(map(len, by_microphone)))
        exact = np.array([np.pad(each, (0, taps - len(each))) for each in by_microphone])
        responses.append(with_mismatch(exact.T, gains).T.astype(np.float32))
    return dict(zip(angles_deg.tolist(), responses, strict=True))


def sources_m(angles_deg: Floats) -> Floats:
    return np.asarray(CENTRE_M + DISTANCE_M * unit_vectors(angles_deg))


def ideal_delays_s(angles_deg: Floats) -> Floats:
    """(angles, microphones) for a perfect array. The talker is near, so the waves are spherical."""
    paths_m: Floats = np.linalg.norm(sources_m(angles_deg)[:, None] - POSITIONS_M, axis=2)
    return paths_m / SPEED_OF_SOUND_M_S


def gcc_phat(clip: Floats) -> Floats:
    """(frames, pairs, lags). A peak lies at the delay of the pair's first microphone."""
    window = signal.windows.tukey(FRAME_SAMPLES, 0.25).astype(np.float32)
    spectra: Array = fft.rfft(clip.reshape(MICROPHONES, -1, FRAME_SAMPLES) * window, 1728)
    spectra /= np.abs(spectra) + 1e-12
    correlations = fft.irfft(spectra[FIRST] * spectra[SECOND].conj())
    return np.asarray(correlations[..., np.arange(-MOST_LAG, MOST_LAG + 1)].transpose(1, 0, 2))


def weighted_sum(frames: Floats, alpha: float) -> Floats:
    """Reconstructed: a frame counts by the sum of its |values| ^ alpha, so 0 gives the mean."""
    weights = np.sum(np.abs(frames) ** alpha, axis=(1, 2))
    return np.tensordot(weights / weights.sum(), frames, 1)
