"""What the denoiser and the archive are measured beside, each aligned with its input."""

import ctypes
import io
import tempfile
from pathlib import Path

import numpy as np
import soxr

from voxpost.audio.files import read_mono
from voxpost.audio.opus import open_speech_archive
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.sparse.codec.decoder import Decoder
from voxpost.sparse.codec.encoder import Encoder, Target

RNNOISE_DELAY_FRAMES = 2
FULL_SCALE = 32767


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


def noisereduce(samples: Floats) -> Floats:
    from noisereduce import reduce_noise

    return np.asarray(reduce_noise(samples, RATE, stationary=True, prop_decrease=0.8))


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
