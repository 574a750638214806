"""Measure one part of the direction stage.

  ablation  the network beside the peaks of its input planes, and its confidence (needs --scenes)
  subset    four microphones of those scenes, beside the best peer (needs --scenes)
  boards    each shipped board in simulated rooms, beside the best peer
  noises    training noises beside held-out ones; machines alone
  abrupt    recordings that start with the voice, with no background to learn from
  stream    how soon a talker is found; held vowels
  beam      the beams' gain in SNR

Several talkers at once: who is found, and the gain in SDR (all but the last need --scenes).

  meetings        live, and from the whole file
  meeting-subset  the same through four microphones
  meeting-peers   NormMUSIC, AuxIVA and FastMNMF2, which takes half a minute a scene
  meeting-boards  each shipped board in simulated rooms

example:
  voxpost-tools evaluate direction boards --count 40
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from voxpost_tools.commands import _shared as shared
from voxpost_tools.direction.evaluation.tables import PARTS, Request


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--scenes", type=Path, metavar="FOLDER", help="scenes of known bearing")
    parser.add_argument("--count", type=int, default=400, help="cases a cell (default: 400)")
    shared.add_job_options(parser)


@shared.job(count=1)
def run(args: Namespace) -> None:
    print(PARTS[args.part](Request(args.data, args.scenes, args.count)))
