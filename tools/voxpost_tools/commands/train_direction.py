"""Train the direction model: for any array, or for your own array and room.

With --board or --array it learns that array alone. --recordings adds a folder of its recordings,
whose truth.csv has the columns file and azimuth_deg.

examples:
  voxpost-tools train direction --scenes 80000 --out models/direction.tflite --force
  voxpost-tools train direction --array mine.toml --rt60 0.6 --recordings takes --out mine.tflite
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from voxpost.audio.detection import choose_board
from voxpost.base.errors import VoxpostError
from voxpost.cli.options import add_array_options
from voxpost_tools.commands import _shared as shared
from voxpost_tools.commands._cards import Card
from voxpost_tools.direction import sounds
from voxpost_tools.direction.examples import SceneOptions
from voxpost_tools.simulation.sources import CORPORA, Sources

RT60_LIMITS_S = (0.1, 1.0)
RECIPE_OPTIONS = ("board", "array", "rt60", "recordings", "scenes", "epochs")


def add_arguments(parser: ArgumentParser) -> None:
    add_array_options(parser)
    parser.add_argument("--rt60", type=float, metavar="SECONDS", help="the room's reverberation")
    parser.add_argument("--recordings", type=Path, metavar="FOLDER", help="of known bearing")
    parser.add_argument("--scenes", type=int, default=18000, help="to simulate (default: 18000)")
    parser.add_argument("--epochs", type=int, default=18, help="(default: 18)")
    shared.add_training_options(parser)


@shared.job(scenes=12, epochs=1)
def run(args: Namespace) -> None:
    _check(args)
    from voxpost_tools.direction import training  # TensorFlow takes seconds to load

    board = choose_board(args.board, args.array) if args.board or args.array else None
    positions_m = board.array.positions_m if board else None
    options = SceneOptions(Sources(args.data), positions_m, args.rt60, mounted=True)
    recorded = training.read_examples(board, args.recordings) if board and args.recordings else []
    scores = training.train(options, args.scenes, args.epochs, recorded, args.out, args.force)
    arrays = f"the array {board.name}" if board else "random arrays of 2 to 16 microphones"
    _card(args, arrays).write(args, scores, ["direction"], *RECIPE_OPTIONS)


def _card(args: Namespace, arrays: str) -> Card:
    tuned = " It was then tuned on labelled recordings." if args.recordings else ""
    return Card(
        "Direction",
        "An int8 ResNet that convolves round the circle, with a classifier of 24 sectors and a "
        "regressor of the angle in each. The file also carries the mask network, which weighs "
        "each bin of its input planes.",
        f"{args.scenes:,} simulated scenes on {arrays}, with varied rooms, elevations, noises and "
        "faults of gain, phase and position. Most have a wall, a table or small objects close to "
        f"the array. {sounds.DESCRIPTION}{tuned}",
        CORPORA,
    )


def _check(args: Namespace) -> None:
    if args.rt60 is not None and not RT60_LIMITS_S[0] <= args.rt60 <= RT60_LIMITS_S[1]:
        raise VoxpostError("--rt60 must be from {} to {} seconds".format(*RT60_LIMITS_S))
    if args.recordings and not (args.board or args.array):
        raise VoxpostError("--recordings needs the array that made them: give --board or --array")
