"""Run the service in the foreground. This is what the systemd unit starts.

It captures, stores results, and answers the other commands over its control
socket. Its log has states and faults, and never a verdict.

example:
  VOXPOST_STATE=./state voxpost serve --board respeaker-usb-v2
"""

import argparse
import logging
import os
from pathlib import Path

from voxpost.base.machine import hash_without_openssl
from voxpost.cli.options import add_card_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_card_options(parser, "in place of the settings")
    parser.add_argument("--settings", metavar="FILE", type=Path, help="another settings file")


def run(args: argparse.Namespace) -> int:
    hash_without_openssl()
    from voxpost.service.daemon import serve
    from voxpost.settings.setup import load_setup

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    os.umask(0o007)
    serve(lambda: load_setup(args.settings, args.board, args.array, args.device))
    return 0
