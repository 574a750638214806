"""Ogg pages (RFC 3533), for one stream of small packets."""

import os
import struct
import zlib
from collections.abc import Sequence
from typing import BinaryIO

_FIRST, _LAST = 2, 4
_HEADER = struct.Struct("<4sBBqIIIB")
_CHECKSUM = slice(22, 26)
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class OggStream:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._serial, self._pages = file, int.from_bytes(os.urandom(4)), 0

    def write_page(self, packets: Sequence[bytes], position: int, *, last: bool = False) -> None:
        """`position` is the codec's count of samples at the page's end."""
        lengths = b"".join(
            b"\xff" * (len(each) // 255) + bytes([len(each) % 255]) for each in packets
        )
        flags = _FIRST * (self._pages == 0) | _LAST * last
        header = _HEADER.pack(
            b"OggS", 0, flags, position, self._serial, self._pages, 0, len(lengths)
        )
        page = bytearray().join([header, lengths, *packets])
        page[_CHECKSUM] = _checksum(page)
        self._file.write(page)
        self._pages += 1


def _checksum(page: bytearray) -> bytes:
    """Ogg's CRC is zlib's with every bit mirrored, and with nothing inverted."""
    mirrored = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return mirrored.to_bytes(4, "big").translate(_MIRRORED)
