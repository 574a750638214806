"""Test the transferable dictionary across speakers, emotions, corpora and voice disorders.

example:
  voxpost-tools reproduce transfer --figure transfer.png
"""

from argparse import ArgumentParser
from pathlib import Path

from voxpost_tools.commands import _shared as shared
from voxpost_tools.studies import transfer


def add_arguments(parser: ArgumentParser) -> None:
    shared.add_study_options(parser, Path("transfer.png"))


run = shared.study_command(lambda args: transfer.study(args.data, args.scale))
