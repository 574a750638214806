"""Write the synthetic scenes that the demo and the self-test replay.

example:
  voxpost-tools simulate fixtures tests/fixtures --force
"""

import argparse
from pathlib import Path

from voxpost.cli.console import add_force_option
from voxpost_tools.simulation.fixtures import write_fixtures


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    args.folder.mkdir(parents=True, exist_ok=True)
    write_fixtures(args.folder, overwrite=args.force)
    return 0
