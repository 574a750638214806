"""Train the network that finds held vowels, score it on held-out speakers, and write its card.

example:
  voxpost-tools train finder --out models/vowel_finder.tflite --force
"""

from argparse import ArgumentParser, Namespace

from voxpost_tools import export
from voxpost_tools.commands import _shared as shared
from voxpost_tools.voice import cards
from voxpost_tools.voice.finder_scores import false_vowel_table, vowel_table
from voxpost_tools.voice.finder_training import fit, make_examples


def add_arguments(parser: ArgumentParser) -> None:
    shared.add_training_options(parser)


@shared.on_workers
def run(args: Namespace) -> None:
    shared.check_model_output(args)
    fit(make_examples(args.data), args.out, overwrite=args.force)
    tables = vowel_table(args.out, args.data), false_vowel_table(args.out, args.data)
    scores = "\n\n".join(["On held-out speakers:", *tables])
    card = cards.finder_card(shared.rebuild_command(args, ["finder"]), scores)
    export.write_card(args.out, card, overwrite=args.force)
    print(scores)
