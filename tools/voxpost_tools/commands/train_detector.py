"""Train the speech detector, which keeps machines from being taken for talkers.

example:
  voxpost-tools train detector --out models/speech_detector.tflite --force
"""

import argparse
import logging
from pathlib import Path

from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import check_target
from voxpost.cli import console
from voxpost_tools.corpus import add_data_option
from voxpost_tools.parallel import add_worker_options, workers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .tflite file")
    parser.add_argument("--scenes", type=int, default=60000, help="to simulate (default: 60000)")
    parser.add_argument("--epochs", type=int, default=10, help="(default: 10)")
    add_data_option(parser)
    add_worker_options(parser)
    console.add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    from voxpost_tools.direction.detector_training import train_detector

    if min(args.scenes, args.epochs) < 1:
        raise VoxpostError("--scenes and --epochs must be at least 1")
    for path in (args.out, args.out.with_suffix(".md")):
        check_target(path, overwrite=args.force)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    command = (
        f"voxpost-tools train detector --scenes {args.scenes} --epochs {args.epochs} "
        f"--out models/{args.out.name} --force"
    )
    with workers(args.jobs, args.dask):
        size = args.scenes, args.epochs
        print(train_detector(args.data, *size, args.out, command, overwrite=args.force))
    return 0
