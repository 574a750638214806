"""Repeat the GSTS paper's study on voice/svd, or on SOURCE (as for `train voice`).

The paper claims 99.5% accuracy with an SVM, on the commercial MEEI corpus.

example:
  voxpost-tools reproduce gsts --figure gsts_bands.png
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from voxpost_tools.commands import _shared as shared
from voxpost_tools.studies import Findings
from voxpost_tools.studies.gsts.protocol import study
from voxpost_tools.voice import speakers
from voxpost_tools.voice.dataset import load_voices


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", type=Path, metavar="SOURCE")
    shared.add_study_options(parser, scaled=False)


@shared.study_command
def run(args: Namespace) -> Findings:
    voices = speakers.one_each(load_voices(args.source or args.data / "voice/svd"))
    speakers.check_enough(voices)
    return study(voices, [] if args.source else load_voices(args.data / "voice/voiced"))
