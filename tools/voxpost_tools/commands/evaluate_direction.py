"""Measure one part of the direction stage.

  ablation  the network beside the peaks of its input planes, and its confidence (needs --scenes)
  subset    four microphones of those scenes, beside the best peer (needs --scenes)
  boards    each shipped board in simulated rooms, beside the best peer
  noises    noises heard in training beside those withheld; machines alone
  abrupt    recordings that start with the voice, with no background to learn from
  stream    how soon a talker is found; held vowels
  beam      the beams' gain in SNR

example:
  voxpost-tools evaluate direction boards --count 40
"""

import argparse
from pathlib import Path

from voxpost.base.errors import VoxpostError
from voxpost_tools.corpus import add_data_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "part", choices=("ablation", "subset", "boards", "noises", "abrupt", "stream", "beam")
    )
    parser.add_argument("--scenes", type=Path, metavar="FOLDER", help="scenes of known bearing")
    parser.add_argument("--count", type=int, default=400, help="cases a cell (default: 400)")
    add_data_option(parser)


def run(args: argparse.Namespace) -> int:
    from voxpost_tools.direction.evaluation.tables import PARTS, Request

    if args.count < 1:
        raise VoxpostError("--count must be at least 1")
    print(PARTS[args.part](Request(args.data, args.scenes, args.count)))
    return 0
