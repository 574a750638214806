"""Train a screening model, cross-validate it by speaker, and write its card and plots.

SOURCE is a manifest with the columns file, speaker and label (sex and age are optional), or a
folder that holds the folders healthy and disordered. Without it, the model is trained on voice/svd.

example:
  voxpost-tools train voice clinic/manifest.csv --out clinic.tflite
  voxpost screen vowel.wav --model clinic.tflite
"""

import argparse
import shlex
from pathlib import Path

from voxpost.cli import console
from voxpost_tools import export
from voxpost_tools.corpus import add_data_option
from voxpost_tools.parallel import add_worker_options, workers
from voxpost_tools.voice import cards, evaluation, fitting, plots, scores, speakers
from voxpost_tools.voice.dataset import load_voices
from voxpost_tools.voice.examples import make_examples
from voxpost_tools.voice.outputs import check_model_output, check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", type=Path, metavar="SOURCE")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.tflite")
    parser.add_argument("--plot", type=Path, metavar="FILE.png", help="default: beside the model")
    add_data_option(parser)
    add_worker_options(parser)
    console.add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    check_model_output(args.out, overwrite=args.force)
    check_output(plot := args.plot or args.out.with_suffix(".png"), ".png", overwrite=args.force)
    voices = load_voices(args.source or args.data / "voice/svd")
    speakers.check_enough(voices)
    print(speakers.census(voices), flush=True)
    data = args.data if (args.data / "rooms").is_dir() else None
    with workers(args.jobs, args.dask):
        examples = make_examples(voices, data)
        outcomes, odds = evaluation.cross_validate(voices, examples, data)
    report = scores.cross_validation_report(outcomes, odds)
    fitted = fitting.fit(voices, examples)
    fitted.save(args.out, overwrite=args.force)
    corpora = [*([] if args.source else ["voice/svd"]), *(cards.NOISES if data else [])]
    card = cards.screening_card(voices, fitted, corpora, _command(args), report)
    export.write_card(args.out, card, overwrite=args.force)
    plots.draw_outcomes(outcomes, plot, overwrite=args.force)
    print(f"{report}\n\nWrote {args.out}, {args.out.with_suffix('.md')} and {plot}.")
    return 0


def _command(args: argparse.Namespace) -> str:
    words = [
        args.source,
        "--out",
        args.out,
        *(["--plot", args.plot] if args.plot else []),
        "--force",
    ]
    return "voxpost-tools train voice " + shlex.join(str(word) for word in words if word)
