"""Train a screening model, cross-validate it by speaker, and write its card and plots.

SOURCE is a manifest with the columns file, speaker and label (sex and age are optional), or a
folder that holds the folders healthy and disordered. Without it, the model is trained on voice/svd,
less its held-out speakers.

example:
  voxpost-tools train voice clinic/manifest.csv --out clinic.tflite
  voxpost screen vowel.wav --model clinic.tflite
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from voxpost.voice.screening import MEASURES
from voxpost_tools.commands import _shared as shared
from voxpost_tools.commands._cards import Card
from voxpost_tools.simulation.sources import NOISE_CORPORA, VOWEL_CORPORA
from voxpost_tools.tables import markdown_table
from voxpost_tools.voice import evaluation, fitting, plots, scores, speakers
from voxpost_tools.voice.dataset import load_voices, training_voices
from voxpost_tools.voice.examples import VARIANTS, make_examples


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", type=Path, metavar="SOURCE")
    parser.add_argument("--plot", type=Path, metavar="FILE.png", help="default: beside the model")
    shared.add_training_options(parser)


@shared.job()
def run(args: Namespace) -> None:
    shared.check_output(plot := args.plot or args.out.with_suffix(".png"), args)
    voices = load_voices(args.source) if args.source else training_voices(args.data)
    speakers.check_enough(voices)
    print(speakers.summary(voices), flush=True)
    examples = make_examples(voices, data := shared.corpora_if_present(args))
    outcomes, odds = evaluation.cross_validate(voices, examples, data, args.out.parent)
    fitted = fitting.fit(voices, examples)
    fitted.save(args.out, overwrite=args.force)
    plots.draw_outcomes(outcomes, plot, overwrite=args.force)
    corpora = (() if args.source else VOWEL_CORPORA) + (NOISE_CORPORA if data else ())
    words = ["voice", args.typed.source] if args.source else ["voice"]
    card = _card(speakers.summary(voices), fitted, corpora)
    card.write(args, scores.cross_validation_report(outcomes, odds), words, "plot")
    print(f"wrote {plot}")


def _card(summary: str, fitted: fitting.Fitted, corpora: tuple[str, ...]) -> Card:
    (typical, refer), ranges = fitted.thresholds, fitted.healthy_ranges
    rows = [[f"`{m}`", *("{} to {}".format(*of[m]) for of in ranges.values())] for m in MEASURES]
    return Card(
        "Screening model",
        f"The probability of a voice disorder, at equal priors, from a held /a/: `typical` under "
        f"{typical} and `refer` from {refer}. It screens; it does not diagnose.\n\n"
        f"The mean of {speakers.FOLDS} small networks on {fitted.scaling.shape[1]} features, with "
        "float16 weights. Two more outputs judge the room's noise and echo. The file carries its "
        "dictionary, scaling, thresholds and these healthy ranges (5th to 95th percentile, near "
        "the microphone):\n\n" + markdown_table(["", *ranges], rows),
        f"{summary}, each in {len(VARIANTS)} variants through simulated rooms, noises, "
        "microphones, beams and codecs. The labels are the data's own.",
        corpora,
    )
