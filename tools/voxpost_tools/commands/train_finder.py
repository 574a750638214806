"""Train the network that finds held vowels, score it on held-out speakers, and write its card.

example:
  voxpost-tools train finder --noise ESC-50 --out models/vowel_finder.tflite --force
"""

from argparse import ArgumentParser, Namespace

from voxpost_tools.commands import _shared as shared
from voxpost_tools.commands import _voice
from voxpost_tools.commands._cards import Card
from voxpost_tools.voice.finder_scores import talk_table, vowel_table
from voxpost_tools.voice.finder_training import fit, make_examples
from voxpost_tools.voice.held_sounds import training_material

DESCRIPTION = (
    "For each hop of 96 ms, the odds that a held vowel has filled the last 0.28 s, and the odds of "
    "running speech. A dense network with float16 weights, on 97 measures of how steady the last "
    "0.77 s of sound has been."
)
DATA = (
    "Real and synthetic vowels, speech, instruments, machines and everyday sounds, played through "
    "rooms and microphones. Each hop's label follows from where the simulation put each sound."
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--sounds", type=int, default=16800, help="how many (default: 16800)")
    _voice.add_material_options(parser)
    shared.add_training_options(parser)


@shared.job(sounds=1)
def run(args: Namespace) -> None:
    fit(make_examples(training_material(args), args.sounds), args.out, overwrite=args.force)
    tables = vowel_table(args.out, args.data), talk_table(args.out, args.data)
    scores = "\n\n".join(["On held-out speakers:", *tables])
    card = Card("Vowel finder", DESCRIPTION, DATA, _voice.credited(args))
    card.write(args, scores, ["finder"], *_voice.MATERIAL_OPTIONS)
