"""Audio files and pipes, read in blocks."""

import os
import stat
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from voxpost.audio.bit_rate import BitRate, sounding_bit_rate
from voxpost.audio.decoders import PROCESSED_COMMENT, Decoder, DecodingError, UnknownFormatError
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError, VoxpostWarning
from voxpost.base.outputs import STANDARD_INPUT
from voxpost.base.timing import HOP_S, RATE

if TYPE_CHECKING:
    from voxpost.audio.raw import RawFormat

MIN_RATE, MAX_RATE = 8000, 384000
MAX_CHANNELS = 32
MAX_HOURS = 48
MAX_AMPLITUDE = 2.0**16  # admits float files that were scaled like 16-bit integers
FILE_BLOCK_S, PIPE_BLOCK_S = 2.0, HOP_S  # a pipe may be live, and someone may be waiting
MAX_BLOCK_SAMPLES = 1 << 20
HELD_PIPE_SAMPLES = 1 << 23  # 87 s of stereo at 48 kHz
SWITCH_CHANNEL_RATIO = 4.0
#: The subtypes that store each sample, and so have no bit rate to judge.
SAMPLE_CODINGS = ("PCM", "DPCM", "FLOAT", "DOUBLE", "ALAC", "DWVW", "ULAW", "ALAW")
TOO_LONG = f"is longer than the limit of {MAX_HOURS} hours"
PIPE_ADVICE = "pipe from `arecord -t wav` or `sox -t wav -`"


class AudioFile:
    """An open recording; `-` is standard input. It can be read through once.

    `raw` is the format of one that has no header.
    """

    def __init__(self, path: Path, raw: "RawFormat | None" = None) -> None:
        self.path, self._raw = path, raw
        with self._named_faults():
            self._decoder, self.is_pipe = _open(path, raw)
        self.rate, self.channels = self._decoder.rate, self._decoder.channels
        self.format, self.subtype = self._decoder.format, self._decoder.subtype
        self.is_lossy = not self.subtype.startswith(SAMPLE_CODINGS)
        #: Voxpost has labelled it as denoised, separated, decoded or an adaptive beam.
        self.is_processed = PROCESSED_COMMENT in self._decoder.comment
        self.frames_read = 0
        self._peak = 0.0
        self._check_limits()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._decoder.close()

    @property
    def seconds(self) -> float | None:
        """By its header. A pipe has no length, and nor has a browser's recording."""
        return None if self._decoder.frames is None else self._decoder.frames / self.rate

    @cached_property
    def bit_rate(self) -> BitRate | None:
        """Of a compressed file's own stream, where it has sound. None if it cannot be known."""
        if self.is_pipe:
            self._warn("is compressed, and a pipe's bit rate is unknown; give the file's name")
            return None
        from voxpost.audio.containers import ContainerDecoder

        try:
            with closing(ContainerDecoder(os.open(self.path, os.O_RDONLY))) as decoder:
                return sounding_bit_rate(decoder.packets(), decoder.rate)
        except DecodingError:
            return None

    def blocks(
        self, rate: int = RATE, on_original: Callable[[Floats], None] | None = None
    ) -> Iterator[Floats]:
        """float32 blocks of (samples, channels), resampled to `rate`.

        `on_original` is first given each block at the file's own rate.
        """
        for block in resampled(self._decoded(on_original), self.rate, rate, self.channels):
            # Resampling makes clipped tops ripple past full scale, where they would look unharmed.
            yield np.clip(block, -1, 1) if rate != self.rate and self._peak <= 1 else block

    def mono_blocks(self, rate: int = RATE, channel: int | None = None) -> Iterator[Floats]:
        """float32 blocks of one channel, by default the strongest, resampled to `rate`."""
        blocks = (np.ascontiguousarray(block[:, at]) for block, at in self.with_channel(channel))
        return resampled(blocks, self.rate, rate)

    def with_channel(self, channel: int | None = None) -> Iterator[tuple[Floats, int]]:
        """Each block, at the file's rate, with the channel to use: this one, or the strongest.

        A mix would cancel an inverted channel and comb-filter spaced microphones.
        """
        if channel is not None and not 0 <= channel < self.channels:
            has = f"channels 0 to {self.channels - 1}" if self.channels > 1 else "only channel 0"
            raise VoxpostError(f"{self.path}: has {has}, and no channel {channel}")
        if channel is None and self.channels > 1:
            if self.is_pipe:
                return _with_strongest_so_far(self._decoded())
            with AudioFile(self.path, self._raw) as again:
                channel = int(np.argmax(sum(map(_energies, again._checked_blocks()))))
        return ((block, channel or 0) for block in self._decoded())

    def _decoded(self, on_block: Callable[[Floats], None] | None = None) -> Iterator[Floats]:
        for block in self._checked_blocks():
            if on_block:
                on_block(block)
            yield block
        # Not errors: a killed recorder leaves the same, and what was read is intact.
        if caveat := self._decoder.caveat(self.frames_read):
            self._warn(caveat)

    def _warn(self, caveat: str) -> None:
        warnings.warn(f"{self.path}: {caveat}", VoxpostWarning, stacklevel=1)

    def _checked_blocks(self) -> Iterator[Floats]:
        block_frames = round(self.rate * (PIPE_BLOCK_S if self.is_pipe else FILE_BLOCK_S))
        with self._named_faults():
            for block in self._decoder.blocks(
                min(block_frames, MAX_BLOCK_SAMPLES // self.channels)
            ):
                if self.is_lossy:  # a coder's clipped tops ripple past full scale too
                    np.clip(block, -1, 1, out=block)
                self._peak = max(self._peak, checked_peak(block, f"{self.path}:"))
                self.frames_read += len(block)
                if not self.is_pipe and self.frames_read > MAX_HOURS * 3600 * self.rate:
                    raise DecodingError(TOO_LONG)
                yield block
        if not self.frames_read:
            repair = "if its recorder was killed, `sox --ignore-length IN OUT` may recover it"
            raise VoxpostError(f"{self.path}: its header counts no samples; {repair}")

    @contextmanager
    def _named_faults(self) -> Iterator[None]:
        try:
            yield
        except DecodingError as error:
            raise VoxpostError(f"{self.path}: {error}") from error

    def _check_limits(self) -> None:
        if not MIN_RATE <= self.rate <= MAX_RATE:
            fault = f"its rate of {self.rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz"
        elif self.channels > MAX_CHANNELS:
            fault = f"its {self.channels} channels are over the limit of {MAX_CHANNELS}"
        elif (self.seconds or 0) > MAX_HOURS * 3600:
            fault = TOO_LONG
        else:
            return
        self._decoder.close()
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


def _with_strongest_so_far(blocks: Iterator[Floats]) -> Iterator[tuple[Floats, int]]:
    """A pipe cannot be read twice, so its start is held. Later, only a clear lead counts."""
    held, samples = [], 0
    for block in blocks:
        held.append(block)
        if (samples := samples + block.size) >= HELD_PIPE_SAMPLES:
            break
    energy: Any = sum(map(_energies, held))
    chosen = int(energy.argmax())
    for count, block in enumerate(chain(held, blocks)):
        if count >= len(held):
            energy += _energies(block)
        if energy.max() > SWITCH_CHANNEL_RATIO * energy[chosen]:
            chosen = int(energy.argmax())
        yield block, chosen


def _energies(block: Floats) -> Any:
    return np.ascontiguousarray(block.T).var(axis=1).astype(np.float64) * len(block)


def _open(path: Path, raw: "RawFormat | None") -> tuple[Decoder, bool]:
    standard = path == STANDARD_INPUT
    if standard and os.isatty(0):
        raise DecodingError(f"is the terminal; {PIPE_ADVICE}")
    try:
        descriptor = os.dup(0) if standard else os.open(path, os.O_RDONLY)
    except OSError as error:
        raise DecodingError(error.strerror) from error
    try:
        status = os.fstat(descriptor)
        if stat.S_ISDIR(status.st_mode):
            raise DecodingError("is a folder")
        is_pipe = standard or not stat.S_ISREG(status.st_mode)
        if raw:
            return raw.decoder(os.dup(descriptor), None if is_pipe else status.st_size), is_pipe
        if is_pipe:
            return _pipe_decoder(descriptor), True
        return _file_decoder(descriptor, status.st_size), False
    finally:
        os.close(descriptor)


def _sndfile_decoder(descriptor: int, size_bytes: int | None) -> Decoder:
    from voxpost.audio.sndfile import SndfileDecoder

    return SndfileDecoder(os.dup(descriptor), size_bytes)


def _pipe_decoder(descriptor: int) -> Decoder:
    try:
        return _sndfile_decoder(descriptor, None)
    except UnknownFormatError as error:
        fault = f"is not a WAV stream ({error}); give the file's name, or {PIPE_ADVICE}"
        raise DecodingError(fault) from error


def _file_decoder(descriptor: int, size_bytes: int) -> Decoder:
    if not size_bytes:
        raise DecodingError("is empty")
    try:
        return _sndfile_decoder(descriptor, size_bytes)
    except UnknownFormatError as error:
        fault = f"cannot be read as audio ({error})"
    from voxpost.audio.containers import ContainerDecoder

    try:
        return ContainerDecoder(os.dup(descriptor))
    except UnknownFormatError as error:
        raise DecodingError(fault) from error
