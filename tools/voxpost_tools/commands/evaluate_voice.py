"""Score a screening model on labelled vowels that it was not trained on, as recorded and in rooms.

SOURCE is a manifest or a folder per label, as for `train voice`.

example:
  voxpost-tools evaluate voice clinic/manifest.csv --plot roc.png
"""

import argparse
from pathlib import Path

from voxpost.cli import console
from voxpost_tools.corpus import add_data_option
from voxpost_tools.parallel import add_worker_options, workers
from voxpost_tools.voice import evaluation, plots, scores, speakers
from voxpost_tools.voice.dataset import load_voices
from voxpost_tools.voice.outputs import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE")
    parser.add_argument("--model", type=Path, metavar="FILE", help="default: the shipped one")
    parser.add_argument("--plot", type=Path, metavar="FILE.png", help="draw ROC and calibration")
    add_data_option(parser)
    add_worker_options(parser)
    console.add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.plot:
        check_output(args.plot, ".png", overwrite=args.force)
    voices = load_voices(args.source)
    print(speakers.census(voices), flush=True)
    data = args.data if (args.data / "rooms").is_dir() else None
    with workers(args.jobs, args.dask):
        outcomes = evaluation.evaluate(args.model, voices, data)
    print(scores.report(outcomes))
    if args.plot:
        plots.draw_outcomes(outcomes, args.plot, overwrite=args.force)
    return 0
