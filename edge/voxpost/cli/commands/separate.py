"""Write each talker in a recording to a file of their own.

Each file is mono, at 16 kHz, and aligned with the input. People are told apart
by where they sit, so they need to be in different directions from the array.

example:
  voxpost separate meeting.wav talkers --board respeaker-4mic
"""

import argparse
import glob
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from voxpost.audio.detection import choose_board
from voxpost.audio.files import AudioFile
from voxpost.audio.writing import audio_writer
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.cli import console
from voxpost.cli.arrays import microphone_blocks
from voxpost.cli.commands.locate import add_direction_options, direction_options
from voxpost.cli.raw_options import add_raw_options, raw_format
from voxpost.direction.separation.recording import RecordingSeparator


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
    _check_folder(args)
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
    for talker in separator.talkers:
        if talker.track in files:
            path = str(_path(args, talker.track))
            record = {"file": path, "track": talker.track, "azimuth_deg": talker.azimuth_deg}
            console.emit(record, f"{path}: {talker.azimuth_deg:.1f} degrees", as_json=args.json)
    if not files:
        console.print_error(f"{args.file}: no talker, so no file was written")
    return 0


def _path(args: argparse.Namespace, track: object) -> Path:
    prefix = "" if str(args.file) == "-" else f"{args.file.stem}-"
    return Path(args.folder, f"{prefix}talker{track}.wav")


def _check_folder(args: argparse.Namespace) -> None:
    """Before the work, since a talker's file may be opened only near its end."""
    if args.folder.exists() and not args.folder.is_dir():
        raise VoxpostError(f"{args.folder}: is not a folder")
    earlier = args.folder.glob(f"{glob.escape(_path(args, '').stem)}[0-9]*.wav")
    if not args.force and (path := min(earlier, default=None)):
        raise VoxpostError(f"{path}: already exists; pass --force to replace it")


def _writer(args: argparse.Namespace, track: int) -> Any:
    """Floats, because a filter's output can pass full scale where its input did not."""
    path, inputs = _path(args, track), [args.file]
    return audio_writer(path, subtype="FLOAT", overwrite=args.force, inputs=inputs, processed=True)


def _write_silence(file: Any, until_sample: int) -> None:
    while (missing := until_sample - file.frames) > 0:
        file.write(np.zeros(min(missing, RATE), np.float32))
