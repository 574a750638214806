"""Audio files and pipes, read in blocks."""

import os
import re
import shlex
import warnings
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Self

import numpy as np
import soundfile

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError, VoxpostWarning
from voxpost.base.outputs import STANDARD_INPUT
from voxpost.base.stderr import quiet_stderr
from voxpost.base.timing import RATE

MIN_RATE, MAX_RATE = 8000, 384000
MAX_CHANNELS = 32
MAX_HOURS = 48
MAX_AMPLITUDE = 2.0**16  # admits float files that were scaled like 16-bit integers
FILE_BLOCK_S, PIPE_BLOCK_S = 2.0, 0.1  # a pipe may be live, and someone may be waiting
MAX_BLOCK_SAMPLES = 1 << 20
SWITCH_CHANNEL_RATIO = 4.0
OPEN_ENDED_BYTES = 0x7F000000  # recorders write about 2 or 4 GiB until they know the length
TRAILER_BYTES = 4096  # taggers append a little after a WAV's end


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after each read of a seekable file, which garbles MP3 and slows FLAC."""

    def seekable(self) -> bool:
        return False


class AudioFile:
    """An open recording; `-` is standard input. It can be read through once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file, self.is_pipe = _open(path)
        self._size_bytes = 0 if self.is_pipe else path.stat().st_size
        self.rate: int = self._file.samplerate
        self.channels: int = self._file.channels
        self.format: str = self._file.format
        self.subtype: str = self._file.subtype
        # A program that writes to a pipe cannot know the length when it writes the header.
        known = not self.is_pipe and self._file.frames < 2**62
        self.seconds: float | None = self._file.frames / self.rate if known else None
        self.frames_read = 0
        self._peak = 0.0
        self._check_limits()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def blocks(self, rate: int = RATE) -> Iterator[Floats]:
        """float32 blocks of (samples, channels), resampled to `rate`."""
        for block in resampled(self._decoded(), self.rate, rate, self.channels):
            # Resampling makes clipped tops ripple past full scale, where they would look unharmed.
            yield np.clip(block, -1, 1) if rate != self.rate and self._peak <= 1 else block

    def mono_blocks(self, rate: int = RATE) -> Iterator[Floats]:
        """float32 blocks of the strongest channel, resampled to `rate`."""
        return resampled(strongest_channel(self._decoded()), self.rate, rate)

    def _decoded(self) -> Iterator[Floats]:
        block_frames = int(self.rate * (PIPE_BLOCK_S if self.is_pipe else FILE_BLOCK_S))
        while len(block := self._read(min(block_frames, MAX_BLOCK_SAMPLES // self.channels))):
            self._peak = max(self._peak, checked_peak(block, f"{self.path}:"))
            self.frames_read += len(block)
            yield block
        if not self.frames_read:
            repair = "if its recorder was killed, `sox --ignore-length IN OUT` may recover it"
            raise VoxpostError(f"{self.path}: its header counts no samples; {repair}")
        # Not errors: a killed recorder leaves the same, and what was read is intact.
        if mismatch := self._length_mismatch():
            warnings.warn(f"{self.path}: {mismatch}", VoxpostWarning, stacklevel=1)

    def _length_mismatch(self) -> str | None:
        seconds = f"{self.frames_read / self.rate:.1f} s"
        if not self.is_pipe and self._is_cut_short():
            return f"is cut short; the {seconds} that remain were used"
        if self._outlasts_its_header():
            rest = "`sox --ignore-length IN OUT` keeps the rest"
            return f"goes on past the {seconds} that its header counts and that were used; {rest}"
        return None

    def _outlasts_its_header(self) -> bool:
        counted = re.search(r"^RIFF : (\d+)", self._file.extra_info, re.MULTILINE)
        if not counted:
            return False
        if self.is_pipe:
            return int(counted[1]) >= OPEN_ENDED_BYTES and self.frames_read == self._file.frames
        return self._size_bytes > int(counted[1]) + TRAILER_BYTES

    def _is_cut_short(self) -> bool:
        """libsndfile mends the length silently, and says so only in its log."""
        log = self._file.extra_info
        promised = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)", log)
        if promised:
            return int(promised[2]) < int(promised[1]) < OPEN_ENDED_BYTES
        if self.seconds is None:
            return self.format == "OGG"  # whose length is on its last page
        return "lacks an end-of-stream" in log or self.frames_read < self._file.frames

    def _read(self, frames: int) -> Floats:
        try:
            with quiet_stderr() if self.format == "MP3" else nullcontext():
                block: Floats = self._file.read(frames, "float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise VoxpostError(f"{self.path}: is cut short or damaged ({why(error)})") from error
        return block

    def _check_limits(self) -> None:
        if not MIN_RATE <= self.rate <= MAX_RATE:
            fault = f"its rate of {self.rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz"
        elif self.channels > MAX_CHANNELS:
            fault = f"its {self.channels} channels are over the limit of {MAX_CHANNELS}"
        elif (self.seconds or 0) > MAX_HOURS * 3600:
            fault = f"is longer than the limit of {MAX_HOURS} hours"
        else:
            return
        self._file.close()
        raise VoxpostError(f"{self.path}: {fault}")


def checked_peak(block: Floats, name: str) -> float:
    """The largest magnitude. NaN and huge samples are refused: running averages would keep them."""
    low, high = float(block.min(initial=0)), float(block.max(initial=0))
    if not -MAX_AMPLITUDE <= low <= high <= MAX_AMPLITUDE:
        raise VoxpostError(f"{name} has NaN, infinite or absurdly large samples")
    return max(-low, high)


def read_mono(path: Path, rate: int = RATE) -> Floats:
    """A whole recording in memory: for clips and training sets, not for hours."""
    with AudioFile(path) as audio:
        return np.concatenate(list(audio.mono_blocks(rate)))


def strongest_channel(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Pick a channel, where a mix would cancel an inverted one and comb-filter spaced ones."""
    energy: Any = 0.0
    chosen = 0
    for block in blocks:
        if block.shape[1] > 1:
            energy = energy + block.var(axis=0, dtype=np.float64) * len(block)
            if energy.max() > SWITCH_CHANNEL_RATIO * energy[chosen]:
                chosen = int(energy.argmax())
        yield np.ascontiguousarray(block[:, chosen])


def resampled(
    blocks: Iterable[Floats], from_rate: int, to_rate: int, channels: int = 1
) -> Iterator[Floats]:
    """The same stream at another rate, aligned with the first and of the same duration."""
    if from_rate == to_rate:
        yield from blocks
        return
    import soxr

    stream = soxr.ResampleStream(from_rate, to_rate, channels)
    block = None
    for block in blocks:
        yield stream.resample_chunk(block)
    if block is not None:
        yield stream.resample_chunk(block[:0], last=True)


def _open(path: Path) -> tuple[Any, bool]:
    standard = path == STANDARD_INPUT
    if standard and os.isatty(0):
        raise VoxpostError(f"{path}: is the terminal; pipe from `arecord -t wav` or `sox -t wav -`")
    try:
        descriptor = os.dup(0) if standard else os.open(path, os.O_RDONLY)
    except OSError as error:
        raise VoxpostError(f"{path}: {error.strerror}") from error
    is_pipe = standard or not path.is_file()
    try:
        # libmpg123 comments on a damaged file. libsndfile closes the descriptor, on failure too.
        with nullcontext() if is_pipe else quiet_stderr():
            return _Sequential(descriptor), is_pipe
    except soundfile.LibsndfileError as error:
        raise VoxpostError(f"{path}: {_why_unreadable(path, error)}") from error


def _why_unreadable(path: Path, error: Any) -> str:
    if path.is_dir():
        return "is a folder"
    if not path.is_file():
        return f"is not a WAV stream ({why(error)}); pipe from `arecord -t wav` or `sox -t wav -`"
    if not path.stat().st_size:
        return "is empty"
    source = path.absolute()
    convert = shlex.join(["ffmpeg", "-i", str(source), f"{source.with_suffix('')}-converted.wav"])
    return f"cannot be read as audio ({why(error)}); if it is M4A or the like, run: {convert}"


def why(error: Any) -> str:
    """libsndfile's own words for an error."""
    return str(error.error_string).removeprefix("Error : ").rstrip(".")
