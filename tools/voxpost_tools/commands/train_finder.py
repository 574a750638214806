"""Train the network that finds held vowels, and write its card.

It is scored with a fifth of the speakers held out, then trained again on all of them.

example:
  voxpost-tools train finder --out models/vowel_finder.tflite --force
"""

import argparse
import tempfile
from pathlib import Path

from voxpost.cli import console
from voxpost.inference.model import Model
from voxpost_tools import corpus, export
from voxpost_tools.parallel import add_worker_options, workers
from voxpost_tools.voice import cards
from voxpost_tools.voice import finder_training as training
from voxpost_tools.voice.finder_scores import false_vowel_table, vowel_table
from voxpost_tools.voice.outputs import check_model_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.tflite")
    corpus.add_data_option(parser)
    add_worker_options(parser)
    console.add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    check_model_output(args.out, overwrite=args.force)
    with workers(args.jobs, args.dask):
        examples, held_out = training.make_examples(args.data)
    with tempfile.TemporaryDirectory() as folder:
        trial = Path(folder, "trial.tflite")
        training.fit(examples.only(~held_out), trial)
        scores = _held_out_scores(Model(trial), args.data)
    training.fit(examples, args.out, overwrite=args.force)
    scores += "\n\n" + _final_scores(Model(args.out), args.data)
    export.write_card(args.out, cards.finder_card(training.CORPORA, scores), overwrite=args.force)
    print(scores)
    return 0


def _held_out_scores(model: Model, data: Path) -> str:
    vowels, *talk = (
        list(filter(training.is_held_out, corpus.recordings(data, name)))
        for name in training.CORPORA
    )
    speech = {"held-out speech": [recording for recordings in talk for recording in recordings]}
    tables = vowel_table(model, vowels, data), false_vowel_table(model, speech, data)
    return "\n\n".join(["On speakers held out from a trial model:", *tables])


def _final_scores(model: Model, data: Path) -> str:
    speech = {name: corpus.recordings(data, f"speech/{name}") for name in ("librispeech", "arctic")}
    heading = "The shipped model, which was trained on librispeech but not on arctic:"
    return f"{heading}\n\n{false_vowel_table(model, speech, data)}"
