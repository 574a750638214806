"""Train the network that tells one person's "aah" from other sounds, and write its card.

example:
  voxpost-tools train gate --noise ESC-50 --out models/vowel_gate.tflite --force
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from voxpost.base.arrays import Array
from voxpost.voice import vowel_gate
from voxpost_tools import export
from voxpost_tools.commands import _shared as shared
from voxpost_tools.commands import _voice
from voxpost_tools.commands._cards import Card
from voxpost_tools.simulation.held_out import vowel_speaker_group
from voxpost_tools.voice import gate_scores
from voxpost_tools.voice.gate_examples import make_examples
from voxpost_tools.voice.held_sounds import letter, training_material, voice_rows

#: Groups of speakers that are left out together. The first is held out from every model.
FOLDS = ((0,), (1, 2), (3, 4, 5))
DESCRIPTION = (
    "For each 0.64 s of a held sound, the odds that it is no voice, that it is not an /a/, that "
    "something else sounds beside it, and that this is a voice. A small convolutional network with "
    "float16 weights, on 40 bands' levels and on what cancelling the pitch leaves of them."
)
DATA = (
    "Real and synthetic vowels, synthetic instruments and machines, and everyday sounds, through "
    "rooms, microphones and codecs, half of them with a second voice or a noise. Each label "
    "follows from the corpus's name for the vowel, or from what the simulation mixed."
)
METHOD = (
    "Each vowel is screened as it was recorded, by a gate of this recipe that was trained without "
    "its speaker. The finder is the shipped one, which has heard five speakers in six. "
    "[The measurements](../docs/measurements/screening.md) have the other sounds."
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--sounds", type=int, default=80000, help="how many (default: 80000)")
    _voice.add_material_options(parser)
    shared.add_training_options(parser)


@shared.job(sounds=1)
def run(args: Namespace) -> None:
    examples = make_examples(training_material(args), args.sounds)
    fit(examples, args.out, overwrite=args.force)
    scores = f"{METHOD}\n\n{_cross_validated(examples, args)}"
    card = Card("Vowel gate", DESCRIPTION, DATA, _voice.credited(args))
    card.write(args, scores, ["gate"], *_voice.MATERIAL_OPTIONS)


def fit(examples: dict[str, Array], path: Path, *, overwrite: bool = False) -> None:
    from voxpost_tools.voice.gate_network import trained_flatbuffer

    export.save_model(path, trained_flatbuffer(examples), vowel_gate.KIND, overwrite=overwrite)


def _cross_validated(examples: dict[str, Array], args: Namespace) -> str:
    vowels, rows, results = [row for row in voice_rows(args.data) if letter(row) != "s"], [], []
    with TemporaryDirectory(prefix=".voxpost-", dir=args.out.parent) as folder:
        for number, groups in enumerate(FOLDS):
            gate = Path(folder, f"{number}.tflite") if number else args.out
            if number:
                kept = ~np.isin(examples["groups"], groups)
                fit({name: column[kept] for name, column in examples.items()}, gate)
            rows += (tested := [r for r in vowels if vowel_speaker_group(r.speaker) in groups])
            results += gate_scores.screened(gate_scores.as_recorded, [r.path for r in tested], gate)
    return gate_scores.vowel_table(rows, results)
