"""Test the transferable dictionary across speakers, emotions, corpora and voice disorders.

example:
  voxpost-tools reproduce transfer --figure transfer.png
"""

import argparse

from voxpost_tools.studies import add_study_options, run_study, transfer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_options(parser, "transfer.png")


def run(args: argparse.Namespace) -> int:
    return run_study(transfer.study, args)
