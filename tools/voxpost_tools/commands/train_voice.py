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
from voxpost.errors import VoxpostError
from voxpost.outputs import check_target
from voxpost_tools import export
from voxpost_tools.corpus import add_data_option
from voxpost_tools.parallel import add_worker_options, workers
from voxpost_tools.voice import cards, evaluation, fitting, plots, scores, speakers
from voxpost_tools.voice.dataset import load_voices
from voxpost_tools.voice.examples import make_examples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", type=Path, metavar="SOURCE")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.tflite")
    parser.add_argument("--plot", type=Path, metavar="FILE.png", help="default: beside the model")
    add_data_option(parser)
    add_worker_options(parser)
    console.add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    plot = _checked_outputs(args)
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


def _checked_outputs(args: argparse.Namespace) -> Path:
    """Refuse now what would fail after the training. Returns where the plots go."""
    plot: Path = args.plot or args.out.with_suffix(".png")
    for path, suffix in (
        (args.out, ".tflite"),
        (args.out.with_suffix(".md"), ".md"),
        (plot, ".png"),
    ):
        if path.suffix != suffix or not path.parent.is_dir():
            raise VoxpostError(f"{path}: must end in {suffix}, in a folder that exists")
        check_target(path, overwrite=args.force)
    return plot


def _command(args: argparse.Namespace) -> str:
    words = [
        args.source,
        "--out",
        args.out,
        *(["--plot", args.plot] if args.plot else []),
        "--force",
    ]
    return "voxpost-tools train voice " + shlex.join(str(word) for word in words if word)
