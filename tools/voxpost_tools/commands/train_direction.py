"""Train the direction model: for any array, or for your own array and room.

With --board or --array it learns that array alone. --recordings adds a folder of its recordings,
whose truth.csv has the columns file and azimuth_deg.

examples:
  voxpost-tools train direction --scenes 80000 --out models/direction.tflite --force
  voxpost-tools train direction --array mine.toml --rt60 0.6 --recordings takes --out mine.tflite
"""

import argparse
import logging
import shlex
from pathlib import Path

from voxpost.audio.detection import choose_board
from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import check_target
from voxpost.cli import console
from voxpost.cli.arrays import add_array_options
from voxpost_tools.corpus import add_data_option
from voxpost_tools.parallel import add_worker_options, workers

RT60_LIMITS_S = (0.1, 1.0)
RECIPE_OPTIONS = ("board", "array", "rt60", "recordings", "scenes", "epochs", "out")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .tflite file")
    add_array_options(parser)
    parser.add_argument("--rt60", type=float, metavar="SECONDS", help="the room's reverberation")
    parser.add_argument("--recordings", type=Path, metavar="FOLDER", help="of known bearing")
    parser.add_argument("--scenes", type=int, default=18000, help="to simulate (default: 18000)")
    parser.add_argument("--epochs", type=int, default=18, help="(default: 18)")
    add_data_option(parser)
    add_worker_options(parser)
    console.add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    from voxpost_tools.direction.training import Recipe, train_direction

    _check(args)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    board = choose_board(args.board, args.array) if args.board or args.array else None
    recipe = Recipe(args.data, args.scenes, args.epochs, board, args.rt60, args.recordings)
    given = ((name, getattr(args, name)) for name in RECIPE_OPTIONS)
    options = [word for name, value in given if value for word in (f"--{name}", str(value))]
    command = shlex.join(["voxpost-tools", "train", "direction", *options, "--force"])
    with workers(args.jobs, args.dask):
        print(train_direction(recipe, args.out, command, overwrite=args.force))
    return 0


def _check(args: argparse.Namespace) -> None:
    if args.scenes < 12 or args.epochs < 1:
        raise VoxpostError("--scenes must be at least 12, and --epochs at least 1")
    if args.rt60 is not None and not RT60_LIMITS_S[0] <= args.rt60 <= RT60_LIMITS_S[1]:
        raise VoxpostError("--rt60 must be from {} to {} seconds".format(*RT60_LIMITS_S))
    if args.recordings and not (args.board or args.array):
        raise VoxpostError("--recordings needs the array that made them: give --board or --array")
    for path in (args.out, args.out.with_suffix(".md")):
        check_target(path, overwrite=args.force)
