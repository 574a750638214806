"""Train the network that finds held vowels, score it on held-out speakers, and write its card.

example:
  voxpost-tools train finder --out models/vowel_finder.tflite --force
"""

from argparse import Namespace

from voxpost_tools.commands import _shared as shared
from voxpost_tools.commands._cards import Card
from voxpost_tools.simulation.sources import CORPORA
from voxpost_tools.voice.finder_scores import false_vowel_table, vowel_table
from voxpost_tools.voice.finder_training import fit, make_examples

CARD = Card(
    "Vowel finder",
    "For each hop of 96 ms, the odds that a held /a/ has filled the last 0.28 s, and the odds of "
    "running speech. A dense network with float16 weights, on 97 measures of how steady the last "
    "0.77 s of sound has been.",
    "Real and synthetic vowels, speech, machine noises and tones, played through simulated rooms. "
    "Each hop's label follows from where the simulation put each sound.",
    CORPORA,
)

add_arguments = shared.add_training_options


@shared.job()
def run(args: Namespace) -> None:
    fit(make_examples(args.data), args.out, overwrite=args.force)
    tables = vowel_table(args.out, args.data), false_vowel_table(args.out, args.data)
    CARD.write(args, "\n\n".join(["On held-out speakers:", *tables]), ["finder"])
