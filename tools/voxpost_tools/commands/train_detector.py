"""Train the speech detector (the VAD), which keeps machines from being taken for talkers.

example:
  voxpost-tools train detector --out models/speech_detector.tflite --force
"""

from argparse import ArgumentParser, Namespace

from voxpost_tools.commands import _shared as shared
from voxpost_tools.commands._cards import Card
from voxpost_tools.direction import sounds
from voxpost_tools.direction.vad_examples import vad_examples
from voxpost_tools.simulation.sources import CORPORA, Sources

VALIDATION_SHARE = 0.04
DESCRIPTION = (
    "An int8 network that sums up each 96 ms hop, along frequency and along pitch, and judges the "
    "last eight summaries. It takes the array's mean spectrum, how each tone holds or slides, and "
    "how the microphones' coherence differs from the background's. A held vowel counts as speech."
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--scenes", type=int, default=60000, help="to simulate (default: 60000)")
    parser.add_argument("--epochs", type=int, default=10, help="(default: 10)")
    shared.add_training_options(parser)


@shared.job(scenes=1, epochs=1)
def run(args: Namespace) -> None:
    from voxpost_tools.direction.vad_network import TrainableVad, score  # loads TensorFlow

    table, network = vad_examples(Sources(args.data), args.scenes), TrainableVad()
    network.fit(table, args.epochs)
    network.save(args.out, table, overwrite=args.force)
    table = vad_examples(Sources(args.data, held_out=True), int(VALIDATION_SHARE * args.scenes) + 1)
    report = f"Single hops of simulated scenes, held out:\n\n{score(args.out, table)}"
    data = f"{args.scenes:,} simulated scenes, half of them machines alone. {sounds.DESCRIPTION}"
    card = Card("Speech detector", DESCRIPTION, data, CORPORA)
    card.write(args, report, ["detector"], "scenes", "epochs")
