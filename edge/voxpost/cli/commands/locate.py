"""Find the bearing of the main talker in each recording, or of everyone.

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
from voxpost.cli.raw_options import add_raw_options, raw_format
from voxpost.direction.calibration import Calibration, load_calibration
from voxpost.direction.locator import Locator
from voxpost.direction.stage import Bearing, DirectionOptions

KEYS = ("azimuth_deg", "confidence", "front_back_ambiguous")
MIRROR_NOTE = "; these microphones cannot tell front from back"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a recording, a folder, or -")
    parser.add_argument("--all", action="store_true", help="also list everyone who talks")
    add_direction_options(parser)
    console.add_json_option(parser)
    add_raw_options(parser, output=False)


def add_direction_options(parser: argparse.ArgumentParser) -> None:
    add_array_options(parser, required=True)
    parser.add_argument(
        "--calibration", type=Path, metavar="FILE", help="give the room's bearings, not the array's"
    )
    parser.add_argument("--model", type=Path, metavar="FILE", help="a direction model of your own")


def direction_options(args: argparse.Namespace) -> DirectionOptions:
    calibration = load_calibration(args.calibration) if args.calibration else Calibration()
    return DirectionOptions(calibration=calibration, model=args.model)


def run(args: argparse.Namespace) -> int:
    board, raw = choose_board(args.board, args.array), raw_format(args)
    locator = Locator(board.array, direction_options(args))

    def job(path: Path) -> Record:
        with AudioFile(path, raw) as audio:
            main, everyone = locator.with_everyone(microphone_blocks(board, audio))
        # A talker who was never sure enough for a track is listed only when alone.
        talkers = [{"track": talker.track or 1, **bearing_keys(talker)} for talker in everyone]
        return bearing_keys(main) | ({"talkers": talkers} if args.all else {})

    return run_batch(args.files, job, _as_text, as_json=args.json)


def bearing_keys(bearing: Bearing | None) -> Record:
    return {key: getattr(bearing, key) if bearing else None for key in KEYS}


def _as_text(record: Record) -> str:
    if record["azimuth_deg"] is None:
        return f"{record['file']}: no talker"
    doubt = MIRROR_NOTE * record["front_back_ambiguous"]
    found = f"{record['azimuth_deg']:.1f} degrees, confidence {record['confidence']:.2f}"
    others = "".join(
        f"\n  talker {talker['track']} at {talker['azimuth_deg']:.1f} degrees"
        for talker in record.get("talkers", ())
    )
    return f"{record['file']}: {found}{doubt}{others}"
