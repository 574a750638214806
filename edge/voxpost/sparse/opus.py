"""The service's speech archive: Opus, which sounds far better than sparse codes of its size."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import soundfile

from voxpost.errors import VoxpostError
from voxpost.outputs import new_file
from voxpost.timing import RATE

KBPS = 16
# libsndfile spreads its compression level, 0 to 1, evenly over these bit rates.
_HIGHEST_KBPS, _LOWEST_KBPS = 256, 6


@contextmanager
def open_speech_archive(path: Path, kbps: float = KBPS) -> Iterator[Any]:
    """A writer of Ogg Opus with `.write(samples)`, for 16 kHz mono. It appears only whole."""
    level = (_HIGHEST_KBPS - kbps) / (_HIGHEST_KBPS - _LOWEST_KBPS)
    with new_file(path) as draft:
        try:
            with soundfile.SoundFile(
                bytes(draft), "w", RATE, 1, "OPUS", format="OGG", compression_level=level
            ) as writer:
                yield writer
        except soundfile.LibsndfileError as error:
            raise VoxpostError(f"{path}: cannot be written ({error.error_string})") from error
