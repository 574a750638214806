"""Check the device from its boot configuration to its power, and say what to fix.

It listens for three seconds, so keep the room quiet. The exit status is 1 if a
check failed; a warning leaves it at 0.

examples:
  voxpost doctor
  voxpost doctor --bundle support.zip
"""

import argparse
from pathlib import Path

from voxpost.base.outputs import check_target
from voxpost.cli import console, options
from voxpost.cli.views.checks import exit_status, show_checks
from voxpost.cli.views.terminal import paragraph
from voxpost.doctor.bundle import write_bundle
from voxpost.doctor.examination import CardChoice, examine

COLUMN = 19


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "also write a zip for support, with no audio and no personal data"
    parser.add_argument("--bundle", metavar="FILE", type=Path, help=about)
    console.add_force_option(parser)
    console.add_json_option(parser)
    options.add_card_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.bundle:
        check_target(args.bundle, overwrite=args.force)
    choice = CardChoice(args.board, args.array, args.device)
    checks = show_checks(examine(choice), COLUMN, as_json=args.json)
    if args.bundle:
        names = write_bundle(args.bundle, checks, overwrite=args.force)
        text = paragraph(f"Wrote {args.bundle}, with {', '.join(names)}.")
        console.emit({"bundle": str(args.bundle), "files": names}, text, as_json=args.json)
    return exit_status(checks)
