"""Audio to a target: a file in the format of its suffix, a WAV stream, or bare samples."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from voxpost.audio.decoders import PROCESSED_COMMENT
from voxpost.audio.raw import CODINGS, Coding, RawFormat
from voxpost.audio.writing import audio_writer
from voxpost.base.arrays import Floats
from voxpost.cli.outlets import Write
from voxpost.cli.targets import Target, check_fit_for_audio

#: Every program takes this.
USUAL_CODING = CODINGS["S16_LE"]
RAW_SUFFIXES = (".raw", ".pcm")

WriteAudio = Callable[[Floats], object]


@contextmanager
def audio_outlet(
    target: Target,
    rate: int,
    channels: int,
    *,
    outlet: Callable[[bytes], AbstractContextManager[Write]],
    file_subtype: str | None,
    stream_coding: Coding = USUAL_CODING,
    raw: Coding | None,
    overwrite: bool,
    inputs: list[Path],
) -> Iterator[WriteAudio]:
    """For audio that Voxpost has processed. `outlet` opens the target for bytes, given a header."""
    check_fit_for_audio(target)
    if not raw and target.path.suffix.lower() in RAW_SUFFIXES:
        raw = USUAL_CODING
    if target.kind == "file" and not raw:
        with audio_writer(
            target.path, rate, channels, subtype=file_subtype, processed=True,
            overwrite=overwrite, inputs=inputs,
        ) as file:  # fmt: skip
            yield file.write
    else:
        layout = RawFormat(raw or stream_coding, rate, channels)
        with outlet(b"" if raw else layout.wav_header(PROCESSED_COMMENT)) as write:
            yield lambda samples: write(layout.encode(samples))
