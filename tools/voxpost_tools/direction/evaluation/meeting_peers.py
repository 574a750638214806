"""pyroomacoustics on meetings. Methods that can use it are told how many people talk.

A blind method gives more voices than there are talkers, and is scored on the best of them. With
no output to spare, it spends one on the background and leaves two talkers in another.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyroomacoustics
from scipy import signal

from voxpost.audio.geometry import SPEED_OF_SOUND_M_S
from voxpost.base.arrays import Array, Floats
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
    """An output for each microphone. The default source model, Laplace's, does worse in echo."""
    return _blind(partial(pyroomacoustics.bss.auxiva, model="gauss"), meeting)


def fast_mnmf2(_: Floats, meeting: Meeting) -> Answer:
    return _blind(partial(pyroomacoustics.bss.fastmnmf2, n_src=len(meeting.alone) + 1), meeting)


#: The last takes several times as long as the audio lasts.
PEERS: dict[str, Method] = {"NormMUSIC": norm_music, "AuxIVA": aux_iva, "FastMNMF2": fast_mnmf2}


def _blind(separate: Callable[..., Array], meeting: Meeting) -> Answer:
    np.random.seed(0)
    spectra = signal.stft(meeting.samples.T, nperseg=SEPARATION_FRAME_SAMPLES)[2].T.astype(complex)
    scale = spectra.std()  # their floors and first guesses are for spectra of about unit power
    separated = scale * separate(spectra / scale, n_iter=ROUNDS)
    voices = signal.istft(separated.T, nperseg=SEPARATION_FRAME_SAMPLES)[1]
    return Answer(voices=list(voices[:, : len(meeting.samples)]))
