"""Score a screening model on labelled vowels that it was not trained on, as recorded and in rooms.

SOURCE is a manifest or a folder per label, as for `train voice`.

example:
  voxpost-tools evaluate voice clinic/manifest.csv --plot roc.png
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from voxpost.cli import console
from voxpost_tools.commands import _shared as shared
from voxpost_tools.voice import evaluation, plots, scores, speakers
from voxpost_tools.voice.dataset import load_voices


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE")
    parser.add_argument("--model", type=Path, metavar="FILE", help="default: the shipped one")
    parser.add_argument("--plot", type=Path, metavar="FILE.png", help="draw ROC and calibration")
    shared.add_job_options(parser)
    console.add_force_option(parser)


@shared.job()
def run(args: Namespace) -> None:
    shared.check_output(args.plot, args)
    voices = load_voices(args.source)
    print(speakers.summary(voices), flush=True)
    outcomes = evaluation.evaluate(args.model, voices, shared.corpora_if_present(args))
    print(scores.report(outcomes))
    if args.plot:
        plots.draw_outcomes(outcomes, args.plot, overwrite=args.force)
