"""Writing an audio file in blocks."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import soundfile

from voxpost.audio.decoders import PROCESSED_COMMENT
from voxpost.audio.sndfile import why
from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import new_file
from voxpost.base.timing import RATE

MAX_OGG_RATE = 200000  # above it, libvorbis crashes the process
MAX_WAV_BYTES = 2**32  # past it, libsndfile writes a wrong length and says nothing
LABELLED_FORMATS = ("WAV", "WAVEX", "RF64", "FLAC", "AIFF", "CAF", "OGG", "MP3")


@contextmanager
def audio_writer(
    path: Path,
    rate: int = RATE,
    channels: int = 1,
    *,
    subtype: str | None = None,
    processed: bool = False,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
) -> Iterator[Any]:
    """A `soundfile.SoundFile`, in the format that the suffix names. It appears only when whole.

    `processed` labels it as unfit for screening.
    """
    kind = _output_format(path, rate, channels)
    if subtype and not soundfile.check_format(kind, subtype):
        subtype = None
    with new_file(path, overwrite=overwrite, inputs=inputs) as draft:
        try:
            name = os.fsencode(draft)
            with soundfile.SoundFile(name, "w", rate, channels, subtype, format=kind) as file:
                if processed and kind in LABELLED_FORMATS:
                    file.comment = PROCESSED_COMMENT
                yield file
        except soundfile.LibsndfileError as error:
            _check_whole(path, draft, kind)
            fault = f"cannot be written at {rate} Hz ({why(error)})"
            raise VoxpostError(f"{path}: {fault}") from error
        _check_whole(path, draft, kind)


def _output_format(path: Path, rate: int, channels: int) -> str:
    suffix = path.suffix[1:].upper()
    kind = "AIFF" if suffix == "AIF" else suffix
    if kind not in soundfile.available_formats() or kind == "RAW":
        raise VoxpostError(f"{path}: end the name in .wav, .flac, .ogg, .mp3 or .aiff")
    if channels > {"MP3": 2, "FLAC": 8}.get(kind, channels):
        raise VoxpostError(f"{path}: {kind} cannot hold {channels} channels; use .wav")
    if kind == "OGG" and rate > MAX_OGG_RATE:
        raise VoxpostError(f"{path}: Ogg cannot hold a rate of {rate} Hz; use .wav")
    return kind


def _check_whole(path: Path, draft: Path, kind: str) -> None:
    """libsndfile names no cause for a failed write, and ignores one while it closes a file.

    A file that was cut off has no room for one more byte, and the system says why.
    """
    size_bytes = draft.stat().st_size
    if kind in ("WAV", "AIFF") and size_bytes >= MAX_WAV_BYTES:
        raise VoxpostError(f"{path}: is past the 4 GiB that {kind} can hold; use .rf64 or .flac")
    try:
        with draft.open("ab", buffering=0) as file:
            file.write(b"\0")
            file.truncate(size_bytes)
    except OSError as error:
        raise VoxpostError(f"{path}: cannot be written: {error.strerror}") from error
