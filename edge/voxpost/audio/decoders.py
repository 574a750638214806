"""What a decoder gives `AudioFile`."""

from collections.abc import Iterator
from typing import Protocol

from voxpost.base.arrays import Floats

TRAILER_BYTES = 4096  # taggers append a little after a WAV's end
#: The label on audio whose voice is no longer as the microphone heard it.
PROCESSED_COMMENT = "Processed by Voxpost: not for screening"


class DecodingError(Exception):
    """Its text follows the file's name in a message."""


class UnknownFormatError(DecodingError):
    """Another decoder may know the format. Its text is the library's own."""


class Decoder(Protocol):
    rate: int
    channels: int
    #: The container and the coding, by libsndfile's names where it has them.
    format: str
    subtype: str
    #: What the header promises, if anything.
    frames: int | None
    comment: str

    def blocks(self, block_frames: int) -> Iterator[Floats]:
        """float32 blocks of (samples, channels)."""

    def caveat(self, frames_read: int) -> str | None:
        """After the last block: why what was read may not be the whole recording."""

    def close(self) -> None: ...


def cut_short(seconds: float) -> str:
    return f"is cut short; the {seconds:.1f} s that remain were used"
