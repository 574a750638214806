"""Sweep the four factors that shape a dictionary, for faces and for speech.

example:
  voxpost-tools reproduce factors --figure factors.png
"""

import argparse

from voxpost_tools.studies import add_study_options, factors, run_study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_options(parser, "factors.png")


def run(args: argparse.Namespace) -> int:
    return run_study(factors.study, args)
