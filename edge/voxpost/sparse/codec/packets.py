"""The archive's container: packets that each stand alone, so that damage costs only its own."""

import math
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from voxpost.audio.files import MAX_HOURS, MAX_RATE, MIN_RATE
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.kernels.entropy import MAX_BYTES_PER_VALUE
from voxpost.sparse.codec import mdct

MAGIC = b"VXPA"
FORMAT_VERSION = 1
LAST, FINE = 1, 2  # flags: the recording ends here; its source had more than 16 bits

# Magic, CRC-32 of all that follows, its length, version. Every later version must start so too.
_ENVELOPE = struct.Struct("<4sIIB")
# Dictionary, flags, sample rate, packet number, samples, quantiser step.
_FIELDS = struct.Struct("<4sBIIIf")
_CHECKED_FROM = 8
HEADER_BYTES = _ENVELOPE.size + _FIELDS.size

_CELLS = 512
_READ_BYTES = 1 << 16
MAX_STEP = 1e9


def shortest_block(rate: int) -> int:
    """About 4 ms, and a power of two."""
    return 1 << round(math.log2(64 * rate / RATE))


def packet_samples(rate: int) -> int:
    """About 2 s. Only a recording's last packet has fewer."""
    return _CELLS * shortest_block(rate)


_MAX_PAYLOAD_BYTES = packet_samples(MAX_RATE) * MAX_BYTES_PER_VALUE


@dataclass(frozen=True)
class Packet:
    flags: int
    rate: int
    number: int
    samples: int
    step: float
    payload: bytes

    @property
    def start_sample(self) -> int:
        return self.number * packet_samples(self.rate)

    def to_bytes(self) -> bytes:
        fields = (self.flags, self.rate, self.number, self.samples, self.step)
        body = _FIELDS.pack(mdct.NAME, *fields) + self.payload
        checked = _ENVELOPE.pack(MAGIC, 0, len(body), FORMAT_VERSION)[_CHECKED_FROM:] + body
        return MAGIC + zlib.crc32(checked).to_bytes(4, "little") + checked


def valid_packets(source: BinaryIO, name: str) -> Iterator[Packet]:
    """Every packet whose checksum holds, wherever in the stream it starts."""
    window = bytearray()
    while _seek_magic(source, window):
        _, checksum, length, version = _ENVELOPE.unpack_from(window)
        end = _ENVELOPE.size + length
        plausible = length <= _MAX_PAYLOAD_BYTES and _fill(source, window, end)
        if plausible and zlib.crc32(window[_CHECKED_FROM:end]) == checksum:
            if packet := _parse(version, bytes(window[_ENVELOPE.size : end]), name):
                yield packet
            del window[:end]
        else:
            del window[: len(MAGIC)]


def _seek_magic(source: BinaryIO, window: bytearray) -> bool:
    while (found := window.find(MAGIC)) < 0:
        del window[: -len(MAGIC)]
        if not _fill(source, window, len(window) + 1):
            return False
    del window[:found]
    return _fill(source, window, _ENVELOPE.size)


def _fill(source: BinaryIO, window: bytearray, size: int) -> bool:
    while len(window) < size and (more := source.read(_READ_BYTES)):
        window += more
    return len(window) >= size


def _parse(version: int, body: bytes, name: str) -> Packet | None:
    """None for a packet that no encoder would write."""
    if version != FORMAT_VERSION:
        raise VoxpostError(f"{name}: has archive format {version}; upgrade Voxpost to read it")
    if len(body) < _FIELDS.size:
        return None
    dictionary, flags, rate, number, samples, step = _FIELDS.unpack_from(body)
    if dictionary != mdct.NAME:
        raise VoxpostError(f"{name}: needs the dictionary {dictionary!r}; upgrade Voxpost")
    if not (MIN_RATE <= rate <= MAX_RATE and 0 < samples <= packet_samples(rate)):
        return None
    packet = Packet(flags, rate, number, samples, step, body[_FIELDS.size :])
    return (
        packet if 0 < step <= MAX_STEP and packet.start_sample < MAX_HOURS * 3600 * rate else None
    )
