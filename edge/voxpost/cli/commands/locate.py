"""Find the bearing of the main talker in each recording.

Azimuth is in degrees, counter-clockwise from the array's +x.
Machines are not talkers.

example:
  voxpost locate meeting.wav --board respeaker-4mic
"""

import argparse
from pathlib import Path

from voxpost.audio.detection import choose_board
from voxpost.audio.files import AudioFile
from voxpost.cli import console
from voxpost.cli.arrays import microphone_blocks
from voxpost.cli.batch import Record, run_batch
from voxpost.cli.options import add_array_options
from voxpost.direction.calibration import Calibration, load_calibration
from voxpost.direction.locator import Locator
from voxpost.direction.stage import DirectionOptions

KEYS = ("azimuth_deg", "confidence", "front_back_ambiguous")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a recording, a folder, or -")
    add_array_options(parser, required=True)
    parser.add_argument(
        "--calibration", type=Path, metavar="FILE", help="give the room's bearings, not the array's"
    )
    parser.add_argument("--model", type=Path, metavar="FILE", help="a direction model of your own")
    console.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    board = choose_board(args.board, args.array)
    calibration = load_calibration(args.calibration) if args.calibration else Calibration()
    locate = Locator(board.array, DirectionOptions(calibration=calibration, model=args.model))

    def job(path: Path) -> Record:
        with AudioFile(path) as audio:
            bearing = locate(microphone_blocks(board, audio))
        return {key: getattr(bearing, key) if bearing else None for key in KEYS}

    return run_batch(args.files, job, _as_text, as_json=args.json)


def _as_text(record: Record) -> str:
    if record["azimuth_deg"] is None:
        return f"{record['file']}: no talker"
    doubt = "; these microphones cannot tell front from back" * record["front_back_ambiguous"]
    found = f"{record['azimuth_deg']:.1f} degrees, confidence {record['confidence']:.2f}"
    return f"{record['file']}: {found}{doubt}"
