"""The service's speech archive: Ogg Opus, which sounds far better than sparse codes of its size.

This calls libopus itself. soundfile cannot lower the encoder's complexity, and takes more CPU
than all the rest of the service.
"""

import ctypes
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np

from voxpost.audio.ogg import OggStream
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import new_file
from voxpost.base.timing import RATE

KBPS = 20
COMPLEXITY = 0  # of 10, which sounds as good at 16 kbit/s but takes five times as long

_FRAME_SAMPLES = RATE // 50
_PAGE_FRAMES = 50
_MOST_FRAME_BYTES = 1000
_TICKS_PER_SAMPLE = 48000 // RATE  # Ogg Opus counts at 48 kHz
_FOR_SPEECH, _SET_BITRATE, _SET_COMPLEXITY, _GET_LOOKAHEAD = 2048, 4002, 4010, 4027


@contextmanager
def open_speech_archive(path: Path, kbps: float = KBPS) -> Iterator["OpusWriter"]:
    """A writer of 16 kHz mono. The file appears only when it is whole."""
    with new_file(path) as draft, draft.open("wb") as file:
        writer = OpusWriter(file, kbps)
        yield writer
        writer.finish()


@cache
def libopus() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libopus.so.0")
    except OSError as error:
        raise VoxpostError("the speech archive needs libopus: sudo apt install libopus0") from error


class OpusWriter:
    def __init__(self, file: BinaryIO, kbps: float) -> None:
        self._opus, self._stream = libopus(), OggStream(file)
        self._state = ctypes.create_string_buffer(self._opus.opus_encoder_get_size(1))
        self._packet, delay = ctypes.create_string_buffer(_MOST_FRAME_BYTES), ctypes.c_int()
        self._call("opus_encoder_init", RATE, 1, _FOR_SPEECH)
        self._call("opus_encoder_ctl", _SET_BITRATE, round(1000 * kbps))
        self._call("opus_encoder_ctl", _SET_COMPLEXITY, COMPLEXITY)
        self._call("opus_encoder_ctl", _GET_LOOKAHEAD, ctypes.byref(delay))
        self._delay, self._coded = delay.value, 0
        self._pending: Floats = np.zeros(0, np.float32)
        self._page: list[bytes] = []
        head = struct.pack("<BBHIhB", 1, 1, self._delay * _TICKS_PER_SAMPLE, RATE, 0, 0)
        self._stream.write_page([b"OpusHead" + head], 0)
        self._stream.write_page([b"OpusTags" + struct.pack("<I7sI", 7, b"Voxpost", 0)], 0)

    def write(self, samples: Floats) -> None:
        pending = np.concatenate([self._pending, samples], dtype=np.float32)
        whole = len(pending) - len(pending) % _FRAME_SAMPLES
        self._pending = pending[whole:]
        for frame in pending[:whole].reshape(-1, _FRAME_SAMPLES):
            self._encode(frame)

    def finish(self) -> None:
        """Push the last samples through the encoder's delay, and mark where they end."""
        length = len(self._pending) + self._delay
        end = self._coded + length
        self.write(np.zeros(self._delay + -length % _FRAME_SAMPLES, np.float32))
        self._stream.write_page(self._page, end * _TICKS_PER_SAMPLE, last=True)

    def _encode(self, frame: Floats) -> None:
        if len(self._page) == _PAGE_FRAMES:
            self._stream.write_page(self._page, self._coded * _TICKS_PER_SAMPLE)
            self._page = []
        size = self._call(
            "opus_encode_float", frame.tobytes(), len(frame), self._packet, _MOST_FRAME_BYTES
        )
        self._page.append(self._packet.raw[:size])
        self._coded += len(frame)

    def _call(self, name: str, *arguments: object) -> int:
        result: int = getattr(self._opus, name)(self._state, *arguments)
        if result < 0:
            raise VoxpostError(f"libopus refused {name} with error {result}")
        return result
