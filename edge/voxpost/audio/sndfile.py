"""The decoder that is tried first: libsndfile. The service reads no file, and never loads it."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import soundfile

from voxpost.audio.decoders import TRAILER_BYTES, DecodingError, UnknownFormatError, cut_short
from voxpost.base.arrays import Floats
from voxpost.base.stderr import quiet_stderr

OPEN_ENDED_BYTES = 0x7F000000  # recorders write about 2 or 4 GiB until they know the length


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after each read of a seekable file, which garbles MP3 and slows FLAC."""

    def seekable(self) -> bool:
        return False


class SndfileDecoder:
    """It closes the descriptor, on failure too. A pipe has no `size_bytes`."""

    def __init__(self, descriptor: int, size_bytes: int | None) -> None:
        self._size_bytes = size_bytes
        try:
            # libmpg123 comments on a damaged file.
            with nullcontext() if size_bytes is None else quiet_stderr():
                self._file = _Sequential(descriptor)
        except soundfile.LibsndfileError as error:
            raise UnknownFormatError(why(error)) from error
        self.rate: int = self._file.samplerate
        self.channels: int = self._file.channels
        self.format: str = self._file.format
        self.subtype: str = self._file.subtype
        self.comment: str = self._file.comment
        # A program that writes to a pipe cannot know the length when it writes the header.
        is_known = size_bytes is not None and self._file.frames < 2**62
        self.frames: int | None = self._file.frames if is_known else None

    def blocks(self, block_frames: int) -> Iterator[Floats]:
        while len(block := self._read(block_frames)):
            yield block

    def caveat(self, frames_read: int) -> str | None:
        seconds = frames_read / self.rate
        if self._size_bytes is not None and self._is_cut_short(frames_read):
            return cut_short(seconds)
        if self._outlasts_its_header(frames_read):
            used = f"the {seconds:.1f} s that its header counts and that were used"
            return f"goes on past {used}; `sox --ignore-length IN OUT` keeps the rest"
        return None

    def close(self) -> None:
        self._file.close()

    def _read(self, frames: int) -> Floats:
        try:
            with quiet_stderr() if self.format == "MP3" else nullcontext():
                block: Floats = self._file.read(frames, "float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise DecodingError(f"is cut short or damaged ({why(error)})") from error
        return block

    def _outlasts_its_header(self, frames_read: int) -> bool:
        counted = re.search(r"^RIFF : (\d+)", self._file.extra_info, re.MULTILINE)
        if not counted:
            return False
        if self._size_bytes is None:
            return int(counted[1]) >= OPEN_ENDED_BYTES and frames_read == self._file.frames
        return self._size_bytes > int(counted[1]) + TRAILER_BYTES

    def _is_cut_short(self, frames_read: int) -> bool:
        """libsndfile mends the length silently, and says so only in its log."""
        log = self._file.extra_info
        promised = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)", log)
        if promised:
            return int(promised[2]) < int(promised[1]) < OPEN_ENDED_BYTES
        if self.frames is None:
            return self.format == "OGG"  # whose length is on its last page
        return "lacks an end-of-stream" in log or frames_read < self.frames


def why(error: Any) -> str:
    """libsndfile's own words for an error."""
    return str(error.error_string).removeprefix("Error : ").rstrip(".")
