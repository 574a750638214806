"""Test subspace learning against K-SVD on vowels, words, textures and denoising.

example:
  voxpost-tools reproduce subspace --figure subspace.png
"""

import argparse

from voxpost_tools.studies import add_study_options, run_study, subspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_options(parser, "subspace.png")


def run(args: argparse.Namespace) -> int:
    return run_study(subspace.study, args)
