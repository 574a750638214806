"""Write each talker in a recording to a file of their own.

Each file is mono, at 16 kHz, and aligned with the input. People are told apart
by where they sit, so they need to be in different directions from the array.
--force replaces all the talkers' files of an earlier run on a recording of that name.

example:
  voxpost separate meeting.wav talkers --board respeaker-4mic
"""

import argparse
import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from voxpost.audio.detection import choose_board
from voxpost.audio.files import AudioFile
from voxpost.audio.writing import audio_writer
from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import check_target
from voxpost.base.timing import RATE
from voxpost.cli import console
from voxpost.cli.arrays import microphone_blocks
from voxpost.cli.commands.locate import (
    MIRROR_NOTE,
    add_direction_options,
    bearing_keys,
    direction_options,
)
from voxpost.cli.raw_options import add_raw_options, raw_format
from voxpost.direction.separation.recording import RecordingSeparator
from voxpost.direction.stage import Bearing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="a recording, or - for a pipe")
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="where the files go")
    add_direction_options(parser)
    console.add_force_option(parser)
    console.add_json_option(parser)
    add_raw_options(parser, output=False)


def run(args: argparse.Namespace) -> int:
    board = choose_board(args.board, args.array)
    separator = RecordingSeparator(board.array, direction_options(args))
    earlier = _earlier_files(args)
    with AudioFile(args.file, raw_format(args)) as audio, ExitStack() as stack:
        args.folder.mkdir(parents=True, exist_ok=True)
        files: dict[int, Any] = {}
        for track, start_sample, samples in separator(microphone_blocks(board, audio)):
            if track not in files:
                files[track] = stack.enter_context(_writer(args, track))
            _write_silence(files[track], start_sample)
            files[track].write(samples)
        for file in files.values():
            _write_silence(file, separator.samples)
    if not files:
        console.print_error(f"{args.file}: no talker, so no file was written")
        return 0
    for path in earlier - {_path(args, track) for track in files}:
        path.unlink()  # it would pass for one more talker
    for talker in separator.talkers:
        if talker.track in files:
            _show(args, talker)
    return 0


def _show(args: argparse.Namespace, talker: Bearing) -> None:
    path = str(_path(args, talker.track))
    record = {"file": path, "track": talker.track, **bearing_keys(talker)}
    text = f"{path}: {talker.azimuth_deg:.1f} degrees{MIRROR_NOTE * talker.front_back_ambiguous}"
    console.emit(record, text, as_json=args.json)


def _path(args: argparse.Namespace, track: object) -> Path:
    prefix = "" if str(args.file) == "-" else f"{args.file.stem}-"
    return Path(args.folder, f"{prefix}talker{track}.wav")


def _earlier_files(args: argparse.Namespace) -> set[Path]:
    """Those that --force replaces. They are checked first, as a talker may begin near the end."""
    if args.folder.exists() and not args.folder.is_dir():
        raise VoxpostError(f"{args.folder}: is not a folder")
    name = re.compile(rf"{re.escape(_path(args, '').stem)}[1-9][0-9]*\.wav")
    earlier = {path for path in args.folder.glob("*.wav") if name.fullmatch(path.name)}
    for path in sorted(earlier):
        check_target(path, overwrite=args.force, inputs=[args.file])
    return earlier


def _writer(args: argparse.Namespace, track: int) -> Any:
    """Floats, because a filter's output can pass full scale where its input did not."""
    path, inputs = _path(args, track), [args.file]
    return audio_writer(path, subtype="FLOAT", overwrite=args.force, inputs=inputs, processed=True)


def _write_silence(file: Any, until_sample: int) -> None:
    while (missing := until_sample - file.frames) > 0:
        file.write(np.zeros(min(missing, RATE), np.float32))
