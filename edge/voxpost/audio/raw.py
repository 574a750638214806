"""Bare samples, as programs pipe them to each other, and the WAV header that may precede them."""

import io
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import soundfile

from voxpost.audio.decoders import DecodingError
from voxpost.base.arrays import Floats

UNKNOWN_LENGTH = 0xFFFFFFFF  # as FFmpeg writes to a pipe
FILE_SIGNATURES = (b"RIFF", b"RF64", b"fLaC", b"OggS")
WAVE_INTEGER, WAVE_FLOAT = 1, 3


class Coding(NamedTuple):
    #: libsndfile's name for it.
    subtype: str
    sample_bytes: int


#: By ALSA's names.
CODINGS = {
    "S16_LE": Coding("PCM_16", 2),
    "S24_3LE": Coding("PCM_24", 3),
    "S32_LE": Coding("PCM_32", 4),
    "FLOAT_LE": Coding("FLOAT", 4),
}


@dataclass(frozen=True)
class RawFormat:
    """Interleaved little-endian samples."""

    coding: Coding
    rate: int
    channels: int

    @property
    def frame_bytes(self) -> int:
        return self.coding.sample_bytes * self.channels

    def encode(self, samples: Floats) -> bytes:
        data = io.BytesIO()
        soundfile.write(data, samples, self.rate, self.coding.subtype, "LITTLE", "RAW")
        return data.getvalue()

    def decode(self, data: bytes) -> Floats:
        samples: Floats = soundfile.read(
            io.BytesIO(data), dtype="float32", always_2d=True, samplerate=self.rate,
            channels=self.channels, format="RAW", subtype=self.coding.subtype, endian="LITTLE",
        )[0]  # fmt: skip
        return samples

    def decoder(self, descriptor: int, size_bytes: int | None) -> "RawDecoder":
        return RawDecoder(descriptor, size_bytes, self)

    def wav_header(self, comment: str) -> bytes:
        """For a stream of unknown length, which libsndfile will not write to a pipe."""
        kind = WAVE_FLOAT if self.coding.subtype == "FLOAT" else WAVE_INTEGER
        sizes = self.rate * self.frame_bytes, self.frame_bytes, 8 * self.coding.sample_bytes
        layout = _chunk(b"fmt ", struct.pack("<HHIIHH", kind, self.channels, self.rate, *sizes))
        text = comment.encode() + b"\0"
        info = _chunk(b"LIST", b"INFO" + _chunk(b"ICMT", text + bytes(len(text) % 2)))
        open_ended = struct.pack("<I", UNKNOWN_LENGTH)
        return b"RIFF" + open_ended + b"WAVE" + layout + info + b"data" + open_ended


class RawDecoder:
    """It closes the descriptor. A pipe has no `size_bytes`."""

    format, comment = "RAW", ""

    def __init__(self, descriptor: int, size_bytes: int | None, raw: RawFormat) -> None:
        self._file, self._raw = os.fdopen(descriptor, "rb"), raw
        self.rate, self.channels, self.subtype = raw.rate, raw.channels, raw.coding.subtype
        self.frames = None if size_bytes is None else size_bytes // raw.frame_bytes
        self._read_bytes = 0

    def blocks(self, block_frames: int) -> Iterator[Floats]:
        while data := self._file.read(block_frames * self._raw.frame_bytes):
            # A header taken for samples would shift the channels, and so turn every bearing.
            if not self._read_bytes and data.startswith(FILE_SIGNATURES):
                raise DecodingError("has a header that gives its format; leave out --raw")
            self._read_bytes += len(data)
            if len(block := self._raw.decode(data)):
                yield block
        if self._read_bytes < self._raw.frame_bytes:
            raise DecodingError("has no samples")

    def caveat(self, frames_read: int) -> str | None:
        if self._read_bytes % self._raw.frame_bytes:
            return "ends inside a frame; it was cut, or --raw or --channels is wrong"
        return None

    def close(self) -> None:
        self._file.close()


def _chunk(name: bytes, content: bytes) -> bytes:
    return name + struct.pack("<I", len(content)) + content
