"""Repeat the GSTS paper's study on voice/svd, or on SOURCE (as for `train voice`).

The paper claims 99.5% accuracy with an SVM, on the commercial MEEI corpus.

example:
  voxpost-tools reproduce gsts --figure gsts_bands.png
"""

import argparse
from pathlib import Path

from voxpost.cli import console
from voxpost_tools.corpus import add_data_option
from voxpost_tools.parallel import add_worker_options, workers
from voxpost_tools.studies.gsts.cross_corpus import cross_corpus_table
from voxpost_tools.studies.gsts.protocol import run_study
from voxpost_tools.voice import speakers
from voxpost_tools.voice.dataset import load_voices
from voxpost_tools.voice.outputs import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", type=Path, metavar="SOURCE")
    parser.add_argument("--figure", type=Path, metavar="FILE.png", help="draw the measures by band")
    add_data_option(parser)
    add_worker_options(parser)
    console.add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.figure:
        check_output(args.figure, ".png", overwrite=args.force)
    voices = speakers.one_each(load_voices(args.source or args.data / "voice/svd"))
    speakers.check_enough(voices)
    with workers(args.jobs, args.dask):
        print(run_study(voices, args.figure, overwrite=args.force), flush=True)
        if not args.source:
            print("\n" + cross_corpus_table(voices, load_voices(args.data / "voice/voiced")))
    return 0
