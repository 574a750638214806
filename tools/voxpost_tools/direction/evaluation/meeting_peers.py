"""pyroomacoustics on meetings. Each method is told how many people talk."""

import numpy as np
import pyroomacoustics
from scipy import signal

from voxpost.audio.geometry import SPEED_OF_SOUND_M_S
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.direction.evaluation.meetings import Answer, Method
from voxpost_tools.direction.evaluation.peers import FRAME_SAMPLES, GRID_DEG, LOW_BINS
from voxpost_tools.simulation.meetings import LEAD_SAMPLES, Meeting

SEPARATION_FRAME_SAMPLES, ROUNDS = 2048, 40


def norm_music(positions_m: Floats, meeting: Meeting) -> Answer:
    finder = pyroomacoustics.doa.NormMUSIC(
        positions_m.T, RATE, FRAME_SAMPLES, SPEED_OF_SOUND_M_S, len(meeting.alone),
        azimuth=np.radians(GRID_DEG),
    )  # fmt: skip
    spectra = signal.stft(meeting.samples[LEAD_SAMPLES:].T, nperseg=FRAME_SAMPLES)[2]
    finder.locate_sources(spectra, freq_bins=LOW_BINS)
    return Answer(np.degrees(finder.azimuth_recon).tolist())


def aux_iva(_: Floats, meeting: Meeting) -> Answer:
    return _blind("auxiva", meeting)


def fast_mnmf2(_: Floats, meeting: Meeting) -> Answer:
    return _blind("fastmnmf2", meeting)


#: The last takes several times as long as the audio lasts.
PEERS: dict[str, Method] = {"NormMUSIC": norm_music, "AuxIVA": aux_iva, "FastMNMF2": fast_mnmf2}


def _blind(name: str, meeting: Meeting) -> Answer:
    np.random.seed(0)
    spectra = signal.stft(meeting.samples.T, nperseg=SEPARATION_FRAME_SAMPLES)[2].T.astype(complex)
    separated = getattr(pyroomacoustics.bss, name)(spectra, n_src=len(meeting.alone), n_iter=ROUNDS)
    voices = signal.istft(separated.T, nperseg=SEPARATION_FRAME_SAMPLES)[1]
    return Answer(voices=list(voices[:, : len(meeting.samples)]))
