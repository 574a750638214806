"""Learn a dictionary from folders of audio, and write it as TFLite with its card.

An interrupted run goes on where it stopped when the same command is given again.

examples:
  voxpost-tools train dictionary recordings/ --out mine.tflite --rounds 300
  voxpost-tools train dictionary --corpora --out models/speech_dictionary.tflite --force
"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.cli.batch import audio_files
from voxpost.kernels.omp import MAX_ATOMS, MAX_FRAME_SAMPLES, MAX_SPARSITY
from voxpost.sparse.dictionary import load_dictionary
from voxpost_tools.commands import _shared as shared
from voxpost_tools.commands._cards import Card
from voxpost_tools.commands._shared import flag
from voxpost_tools.dictionaries import scores, training
from voxpost_tools.dictionaries.excerpts import gather
from voxpost_tools.dictionaries.fixed import fourier
from voxpost_tools.dictionaries.learners import LEARNERS, Plan
from voxpost_tools.simulation.sources import SPEECH_CORPORA, Sources

ROUNDS = {"annealed": 4000, "odl": 400, "odl-lasso": 400}
HOLD_OUT_EVERY, MOST_SCORED = 10, 10000
OPTIONS = {  # least, most, default, help
    "atoms": (2, MAX_ATOMS, Plan.atoms, "how many"),
    "frame_samples": (4, MAX_FRAME_SAMPLES, Plan.frame_samples, "an atom's length at 16 kHz"),
    "sparsity": (1, MAX_SPARSITY, Plan.sparsity, "atoms used for a frame"),
    "speeds": (1, 20, 5, "use each file at this many speeds"),
    "seed": (0, 2**32, 0, "of all that is random"),
}
RECIPE_OPTIONS = ("corpora", "method", "rounds", *OPTIONS)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("audio", nargs="*", help="files and folders")
    parser.add_argument("--corpora", action="store_true", help="the shipped dictionary's speech")
    parser.add_argument("--method", choices=LEARNERS, default="annealed")
    parser.add_argument("--rounds", type=int, help="default: 4000 annealed, 400 odl, else 100")
    for name, (_, _, default, about) in OPTIONS.items():
        parser.add_argument(flag(name), type=int, default=default, help=f"{about} ({default})")
    shared.add_training_options(parser)


@shared.job()
def run(args: Namespace) -> None:
    args.rounds = ROUNDS.get(args.method, Plan.rounds) if args.rounds is None else args.rounds
    _check(args)
    plan = Plan(args.atoms, args.frame_samples, args.sparsity, args.rounds, args.seed)
    files, tenths = (_corpus_files(args.data), []) if args.corpora else _own_files(args.audio)
    excerpts = gather(files, plan.frame_samples, args.speeds, plan.seed)
    checkpoint = args.out.with_name(f"{args.out.name}.checkpoint.npz")
    atoms = training.learn_resumably(LEARNERS[args.method](excerpts, plan), checkpoint)
    about = {"method": args.method, **asdict(plan)}
    training.save_dictionary(args.out, atoms, about, overwrite=args.force)
    _write_card(args, files, tenths)
    checkpoint.unlink()


def _check(args: Namespace) -> None:
    if bool(args.audio) == args.corpora:
        raise VoxpostError("give files or folders of audio, or else --corpora")
    for name, (least, most, *_) in {**OPTIONS, "rounds": (1, 10**7)}.items():
        if not least <= getattr(args, name) <= most:
            raise VoxpostError(f"{flag(name)} must be from {least} to {most}")


def _corpus_files(data: Path) -> list[Path]:
    # Four readers speak for half of the time. Using the others thrice evens that out.
    rows = Sources(data).speech()
    return [row.path for row in rows for _ in range(1 if row.columns.get("role") == "long" else 3)]


def _own_files(names: list[str]) -> tuple[list[Path], list[Path]]:
    """Those to train on, and every tenth, to score on."""
    files = [Path(file).absolute() for name in names for file in audio_files(name)]
    if not files:
        raise VoxpostError(f"{names[0]}: the folder has no audio files")
    tenths = files[HOLD_OUT_EVERY - 1 :: HOLD_OUT_EVERY]
    del files[HOLD_OUT_EVERY - 1 :: HOLD_OUT_EVERY]
    return files, tenths


def _own_set(args: Namespace, files: list[Path], tenths: list[Path]) -> dict[str, Floats]:
    length = args.frame_samples
    try:
        name, excerpts = "every tenth file, held out", gather(tenths, length, 1, args.seed)
    except VoxpostError:  # under ten files, or no sound in the tenth ones
        name, excerpts = "the training files", gather(files, length, 1, args.seed)
    return {name: excerpts[:: len(excerpts) // MOST_SCORED + 1, :length].astype("float32")}


def _write_card(args: Namespace, files: list[Path], tenths: list[Path]) -> None:
    length, words = args.frame_samples, ["dictionary", *args.audio]
    compared = {"this one": load_dictionary(args.out), "Fourier": fourier(args.atoms, length)}
    if args.corpora:
        sets = scores.held_out_sets(args.data, length) | scores.arctic_sets(args.data, length)
        about = f"{len(Sources(args.data).talkers())} speakers of English and German. The method "
        about += "was chosen on the held-out speakers; CMU ARCTIC is used only to report."
    else:
        sets, about = _own_set(args, files, tenths), f"{len(files)} recordings."
    Card(
        args.out.stem.replace("_", " ").capitalize(),
        f"{args.atoms} atoms of {length} samples at 16 kHz, from the `{args.method}` learner: the "
        "weights of an int8 synthesis layer.",
        about,
        SPEECH_CORPORA if args.corpora else (),
    ).write(args, scores.snr_table(compared, sets, args.sparsity), words, *RECIPE_OPTIONS)
