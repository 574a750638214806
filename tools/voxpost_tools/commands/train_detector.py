"""Train the speech detector (the VAD), which keeps machines from being taken for talkers.

example:
  voxpost-tools train detector --out models/speech_detector.tflite --force
"""

from argparse import ArgumentParser, Namespace

from voxpost_tools.commands import _shared as shared


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--scenes", type=int, default=60000, help="to simulate (default: 60000)")
    parser.add_argument("--epochs", type=int, default=10, help="(default: 10)")
    shared.add_training_options(parser)


@shared.on_workers
def run(args: Namespace) -> None:
    shared.check_at_least(args, scenes=1, epochs=1)
    shared.check_model_output(args)
    from voxpost_tools.direction.vad_training import train_vad  # TensorFlow takes seconds to load

    command = shared.rebuild_command(args, ["detector"], "scenes", "epochs")
    print(train_vad(args.data, args.scenes, args.epochs, args.out, command, overwrite=args.force))
