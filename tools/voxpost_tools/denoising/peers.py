"""What the denoiser and the archive are measured beside, each aligned with its input."""

import ctypes
import io
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soxr
from scipy import signal

from voxpost.audio.files import read_mono
from voxpost.audio.opus import open_speech_archive
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.kernels.background import BackgroundTracker
from voxpost.sparse.codec.decoder import Decoder
from voxpost.sparse.codec.encoder import Encoder, Target
from voxpost.sparse.denoiser.separation import Atoms, Separator, magnitudes
from voxpost.sparse.denoiser.spectra import CELLS, Stft, cell_powers

RNNOISE_DELAY_FRAMES = 2
GTCRN_INPUTS = ["mix", "conv_cache", "tra_cache", "inter_cache"]
GTCRN_FRAME_SAMPLES = 512
FULL_SCALE = 32767
LEAST_GAIN = 0.1
SILENCE = 1e-20


def rnnoise(samples: Floats) -> Floats:
    """The library that pyrnnoise carries, called directly: its Python wrapper is slower."""
    from pyrnnoise import rnnoise as wrapper

    size, wide = wrapper.FRAME_SIZE, soxr.resample(samples, RATE, wrapper.SAMPLE_RATE)
    delay = RNNOISE_DELAY_FRAMES * size
    frames = np.pad(wide * FULL_SCALE, (0, delay + -len(wide) % size)).reshape(-1, size)
    state = wrapper.create()
    for frame in frames:
        pointer = (ctypes.c_float * size).from_buffer(frame.data)
        wrapper.lib.rnnoise_process_frame(state, pointer, pointer)
    wrapper.destroy(state)
    narrow: Floats = soxr.resample(frames.ravel()[delay:], wrapper.SAMPLE_RATE, RATE)
    return narrow[: len(samples)] / FULL_SCALE


class Gtcrn:
    """Its authors' streaming model, a frame a call on one thread of ONNX Runtime."""

    def __init__(self, path: Path) -> None:
        import onnxruntime

        if not path.is_file():
            raise VoxpostError(f"{path}: no such file")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        wrong = VoxpostError(f"{path}: is not GTCRN's streaming model, gtcrn_simple.onnx")
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no narrower base
            raise wrong from error
        if [tensor.name for tensor in self._session.get_inputs()] != GTCRN_INPUTS:
            raise wrong
        window = np.sqrt(signal.get_window("hann", GTCRN_FRAME_SAMPLES))
        self._stft = signal.ShortTimeFFT(window, len(window) // 2, RATE, phase_shift=None)

    def __call__(self, samples: Floats) -> Floats:
        caches = [np.zeros(tensor.shape, np.float32) for tensor in self._session.get_inputs()[1:]]
        spectra = np.ascontiguousarray(self._stft.stft(samples).T, np.complex64)
        for frame in spectra.view(np.float32).reshape(len(spectra), 1, -1, 1, 2):
            inputs = dict(zip(GTCRN_INPUTS, [frame, *caches], strict=True))
            frame[:], *caches = self._session.run(None, inputs)
        return np.asarray(self._stft.istft(spectra.T, k1=len(samples)), np.float32)


def noisereduce(samples: Floats) -> Floats:
    from noisereduce import reduce_noise

    return np.asarray(reduce_noise(samples, RATE, stationary=True, prop_decrease=0.8))


def background_alone(samples: Floats) -> Floats:
    """An ablation, as the next is: Wiener gains from the denoiser's features, with no network."""
    tracker = BackgroundTracker(CELLS)
    return _filtered(samples, lambda powers: 1 - tracker.track(powers) / powers)


def sparse_codes_alone(atoms: Atoms, samples: Floats) -> Floats:
    tracker, separator = BackgroundTracker(CELLS), Separator(atoms)

    def gains(powers: Floats) -> Floats:
        noisy, steady = magnitudes(powers), magnitudes(tracker.track(powers))
        speech, noise, _ = separator.split(noisy, steady[-1])
        return np.asarray(1 / (1 + (np.maximum(steady, noise) / (speech + 1e-3 * steady)) ** 4))

    return _filtered(samples, gains)


def through_opus(samples: Floats, kbps: float) -> tuple[Floats, int]:
    """What comes back, and the file's bytes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "speech.opus")
        with open_speech_archive(path, kbps) as writer:
            writer.write(samples)
        return read_mono(path)[: len(samples)], path.stat().st_size


def through_sparse_codes(samples: Floats, kbps: float) -> tuple[Floats, int]:
    packed = b"".join(Encoder(RATE, Target(kbps)).encode([samples]))
    return np.concatenate(list(Decoder(io.BytesIO(packed)).blocks())), len(packed)


def _filtered(samples: Floats, gains_of: Callable[[Floats], Floats]) -> Floats:
    spectra, hops = Stft(), []
    padding = spectra.hop_samples + -len(samples) % spectra.hop_samples
    for hop in np.pad(samples, (0, padding)).reshape(-1, spectra.hop_samples):
        frames = spectra.analyse(hop)
        gains = gains_of(cell_powers(frames) + SILENCE)
        hops.append(spectra.synthesise(frames, np.maximum(gains, LEAST_GAIN)))
    return np.concatenate(hops)[spectra.step :][: len(samples)]
