"""Tie the board's bearings to the room, by speaking from two marked places.

Mark two places about 1 m from the board and a quarter turn apart. By default
the first becomes 0 degrees and the second, counter-clockwise from it as seen
from above, 90. The board's offset and mirror are saved, and a running service
takes them up at once.

examples:
  voxpost calibrate
  voxpost calibrate --recordings door.wav window.wav --places 0 120
"""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np

from voxpost.audio.detection import choose_board
from voxpost.audio.files import AudioFile
from voxpost.audio.geometry import MicrophoneArray
from voxpost.base.errors import VoxpostError
from voxpost.cli import console
from voxpost.cli.arrays import microphone_blocks
from voxpost.cli.options import add_card_options
from voxpost.direction.calibration import check_places, fit_calibration, save_calibration
from voxpost.direction.geometry import Layout
from voxpost.direction.locator import Locator
from voxpost.direction.stage import Bearing
from voxpost.service.client import Client, open_service, service_status
from voxpost.service.clips import record_clip
from voxpost.settings import paths

LEAST_CONFIDENCE = 0.7
MOST_SECONDS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--places", nargs=2, type=float, default=[0.0, 90.0], metavar="DEGREES",
        help="the two places' bearings in the room (default: 0 90)",
    )  # fmt: skip
    parser.add_argument(
        "--recordings", nargs=2, type=Path, metavar="FILE", help="use these, not the microphones"
    )
    parser.add_argument("--seconds", type=float, default=5.0, help="at each place (default: 5)")
    add_card_options(parser, "the microphones")
    console.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    places = (args.places[0], args.places[1])
    check_places(places)
    first, second = _from_recordings(args) if args.recordings else _live(args)
    heard = (first.azimuth_deg, second.azimuth_deg)
    calibration, error_deg = fit_calibration(heard, places, line=first.front_back_ambiguous)
    path = paths.calibration_path()
    paths.make_private_folder(path.parent)
    save_calibration(path, calibration)
    if service_status():
        Client().request("reload_calibration")
    text = (
        f"Offset {calibration.offset_deg:.1f} degrees, {'' if calibration.mirror else 'not '}"
        f"mirrored; the places fit to {error_deg:.1f} degrees.\nSaved in {path}"
    )
    record = {**asdict(calibration), "error_deg": round(error_deg, 1), "file": str(path)}
    console.emit(record, text, as_json=args.json)
    return 0


def _from_recordings(args: argparse.Namespace) -> list[Bearing]:
    board = choose_board(args.board, args.array)
    locate, bearings = Locator(board.array), []
    for path in args.recordings:
        with AudioFile(path) as audio:
            bearing = locate(microphone_blocks(board, audio))
        bearings.append(_sure(bearing, board.array, str(path)))
    return bearings


def _live(args: argparse.Namespace) -> list[Bearing]:
    if not 1 <= args.seconds <= MOST_SECONDS:
        raise VoxpostError(f"--seconds must be from 1 to {MOST_SECONDS}")
    with open_service(args.board, args.array, args.device) as client:
        status = client.settled_status()
        if not (board := status["board"]):
            raise VoxpostError(status["capture"]["reason"])
        array = MicrophoneArray(np.array(board["microphones"]))
        locate, bearings = Locator(array), []
        openings: set[int] = set()
        for place_deg in args.places:
            _prompt(place_deg, args.seconds)
            clip = record_clip(client, args.seconds)
            openings |= clip.openings
            if not clip.trusted:
                raise VoxpostError("the card's clock is wrong; run `voxpost doctor`")
            bearing = locate([clip.samples])
            bearings.append(_sure(bearing, array, f"the place at {place_deg:g} degrees"))
    if len(openings) > 1:  # some boards turn their channels each time
        raise VoxpostError("the card was reopened part way, so nothing was saved; try again")
    return bearings


def _prompt(place_deg: float, seconds: float) -> None:
    ask = f"Go to the place at {place_deg:g} degrees, press Enter, and talk for {seconds:g} s."
    print(ask, file=sys.stderr, flush=True)
    if not sys.stdin.readline():
        raise VoxpostError("nobody can press Enter here; use a terminal (ssh -t) or --recordings")


def _sure(bearing: Bearing | None, array: MicrophoneArray, where: str) -> Bearing:
    if bearing is None:
        raise VoxpostError(f"{where}: heard no talker, so nothing was saved")
    if bearing.front_back_ambiguous and not Layout(array.positions_m).ambiguous:
        raise VoxpostError(
            f"{where}: a microphone is faulty and the others form a line, so nothing was saved"
        )
    if bearing.confidence < LEAST_CONFIDENCE:
        raise VoxpostError(f"{where}: the bearing is unsure; come closer, or quieten the room")
    return bearing
