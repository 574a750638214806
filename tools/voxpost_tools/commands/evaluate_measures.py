"""Compare the clinical measures with Praat's, and screen the same vowels saved in many ways.

example:
  voxpost-tools evaluate measures
"""

import argparse

from voxpost.base.errors import VoxpostError
from voxpost_tools import corpus
from voxpost_tools.voice import agreement


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=int, default=60, help="recordings of voice/svd to use")
    corpus.add_data_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.count < 1:
        raise VoxpostError("--count must be at least 1")
    paths = [recording.path for recording in corpus.recordings(args.data, "voice/svd")]
    paths = paths[:: max(len(paths) // args.count, 1)][: args.count]
    print(agreement.praat_table(paths), end="\n\n", flush=True)
    print(agreement.saving_table(paths, agreement.SAVINGS | agreement.CODINGS))
    return 0
