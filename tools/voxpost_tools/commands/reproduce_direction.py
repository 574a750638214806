"""Repeat the study of Guo, Liu and Gu, and print each claim beside what was measured.

A ResNet for each sector of a line of 8 microphones meets MUSIC, an MLP and least-squares TDOA,
over the number of sectors, SNR, frame weighting and the array's imperfection. The default scale
takes minutes on one core; the paper's would take days.

example:
  voxpost-tools reproduce direction --figure study.png
"""

import argparse
import logging
from pathlib import Path

from voxpost.base.outputs import check_target
from voxpost.cli import console
from voxpost_tools.corpus import add_data_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scale", choices=("small", "paper"), default="small")
    parser.add_argument("--figure", type=Path, metavar="PNG", help="also draw the sweeps")
    add_data_option(parser)
    console.add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    from voxpost_tools.studies.direction import experiments, report

    if args.figure:
        check_target(args.figure, overwrite=args.force)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    scale = experiments.SCALES[args.scale]
    errors = experiments.run_study(args.data, scale)
    print(report.report(errors, scale), flush=True)
    if args.figure:
        report.save_figure(errors, args.figure, overwrite=args.force)
    return 0
