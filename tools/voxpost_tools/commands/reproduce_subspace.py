"""Test subspace learning against K-SVD on vowels, words, textures and denoising.

example:
  voxpost-tools reproduce subspace --figure subspace.png
"""

from argparse import ArgumentParser
from pathlib import Path

from voxpost_tools.commands import _shared as shared
from voxpost_tools.studies import subspace


def add_arguments(parser: ArgumentParser) -> None:
    shared.add_study_options(parser, Path("subspace.png"))


run = shared.study_command(lambda args: subspace.study(args.data, args.scale))
