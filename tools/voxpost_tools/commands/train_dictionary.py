"""Learn a dictionary from folders of audio, and write it as TFLite with its card.

An interrupted run goes on where it stopped when the same command is given again.

examples:
  voxpost-tools train dictionary recordings/ --out mine.tflite --rounds 300
  voxpost-tools train dictionary --corpora --out models/speech_dictionary.tflite --force
"""

import argparse
import shlex
from dataclasses import asdict, dataclass
from pathlib import Path

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import check_target
from voxpost.cli import console
from voxpost.cli.batch import audio_files
from voxpost.kernels.omp import MAX_ATOMS, MAX_FRAME_SAMPLES, MAX_SPARSITY
from voxpost.sparse.dictionary import load_dictionary
from voxpost_tools import corpus, export
from voxpost_tools.dictionaries import scores, speakers, training
from voxpost_tools.dictionaries.excerpts import gather
from voxpost_tools.dictionaries.fixed import fourier
from voxpost_tools.dictionaries.learners import LEARNERS, Plan

ROUNDS = {"annealed": 4000, "odl": 400, "odl-lasso": 400}
HOLD_OUT_EVERY, MOST_SCORED = 10, 10000
OPTIONS = {  # least, most, default, help
    "atoms": (2, MAX_ATOMS, Plan.atoms, "how many"),
    "frame_samples": (4, MAX_FRAME_SAMPLES, Plan.frame_samples, "an atom's length at 16 kHz"),
    "sparsity": (1, MAX_SPARSITY, Plan.sparsity, "atoms used for a frame"),
    "speeds": (1, 20, 5, "hear each file at this many speeds"),
    "seed": (0, 2**32, 0, "of all that is random"),
}


@dataclass(frozen=True)
class Material:
    files: list[Path]
    scored: dict[str, Floats]
    about: str
    credits: list[str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", nargs="*", help="files and folders")
    parser.add_argument("--corpora", action="store_true", help="the shipped dictionary's speech")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.tflite")
    parser.add_argument("--method", choices=LEARNERS, default="annealed")
    parser.add_argument("--rounds", type=int, help="default: 4000 annealed, 400 odl, else 100")
    for name, (_, _, default, about) in OPTIONS.items():
        parser.add_argument(_flag(name), type=int, default=default, help=f"{about} ({default})")
    corpus.add_data_option(parser)
    console.add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    args.rounds = ROUNDS.get(args.method, Plan.rounds) if args.rounds is None else args.rounds
    _check(args)
    plan = Plan(args.atoms, args.frame_samples, args.sparsity, args.rounds, args.seed)
    material = _corpora(args) if args.corpora else _own_audio(args)
    excerpts = gather(material.files, plan.frame_samples, args.speeds, plan.seed)
    checkpoint = args.out.with_name(f"{args.out.name}.checkpoint.npz")
    atoms = training.learn_resumably(LEARNERS[args.method](excerpts, plan), checkpoint)
    about = {"method": args.method, **asdict(plan)}
    training.save_dictionary(args.out, atoms, about, overwrite=args.force)
    card = _card(args, material)
    export.write_card(args.out, card, overwrite=args.force)
    checkpoint.unlink()
    print(f"{card.scores}\n\nwrote {args.out} and {args.out.with_suffix('.md')}")
    return 0


def _check(args: argparse.Namespace) -> None:
    if bool(args.audio) == args.corpora:
        raise VoxpostError("give files or folders of audio, or else --corpora")
    if args.out.suffix != ".tflite" or not args.out.parent.is_dir():
        raise VoxpostError(f"{args.out}: give a name that ends in .tflite, in a folder that exists")
    for name, (least, most, *_) in {**OPTIONS, "rounds": (1, 10**7)}.items():
        if not least <= getattr(args, name) <= most:
            raise VoxpostError(f"{_flag(name)} must be from {least} to {most}")
    for path in (args.out, args.out.with_suffix(".md")):
        check_target(path, overwrite=args.force)


def _corpora(args: argparse.Namespace) -> Material:
    rows = speakers.speech_recordings(args.data, held_out=False)
    # Four readers speak for half of the time. Hearing the others thrice evens that out.
    rows += 2 * [row for row in rows if row.columns.get("role") != "long"]
    scored = scores.held_out_sets(args.data, args.frame_samples)
    scored |= scores.arctic_sets(args.data, args.frame_samples)
    about = (
        f"{len({row.speaker for row in rows})} speakers of English and German. The method was "
        f"chosen on {len(speakers.HELD_OUT)} held-out speakers; CMU ARCTIC is used only to report."
    )
    credits = [corpus.CREDITS[name] for name in speakers.CORPORA]
    return Material([row.path for row in rows], scored, about, credits)


def _own_audio(args: argparse.Namespace) -> Material:
    files = [Path(file) for name in args.audio for file in audio_files(name)]
    if not files:
        raise VoxpostError(f"{args.audio[0]}: the folder has no audio files")
    held_out = files[HOLD_OUT_EVERY - 1 :: HOLD_OUT_EVERY]
    del files[HOLD_OUT_EVERY - 1 :: HOLD_OUT_EVERY]
    try:
        name, excerpts = (
            "every tenth file, held out",
            gather(held_out, args.frame_samples, 1, args.seed),
        )
    except VoxpostError:  # under ten files, or no sound in the tenth ones
        name, excerpts = "the training files", gather(files, args.frame_samples, 1, args.seed)
    frames = excerpts[:: len(excerpts) // MOST_SCORED + 1, : args.frame_samples].astype("float32")
    return Material(files, {name: frames}, f"{len(files)} recordings.", [])


def _card(args: argparse.Namespace, material: Material) -> export.Card:
    compared = {
        "this one": load_dictionary(args.out),
        "Fourier": fourier(args.atoms, args.frame_samples),
    }
    words = [*(args.audio or ["--corpora"]), "--out", str(args.out), "--force"]
    for name in ("method", "rounds", *OPTIONS):
        words += [_flag(name), str(getattr(args, name))]
    return export.Card(
        title=args.out.stem.replace("_", " ").capitalize(),
        description=f"{args.atoms} atoms of {args.frame_samples} samples at 16 kHz, from the "
        f"`{args.method}` learner: the weights of an int8 synthesis layer.",
        data=material.about,
        credits=material.credits,
        command=f"voxpost-tools train dictionary {shlex.join(words)}",
        scores=scores.snr_table(compared, material.scored, args.sparsity),
    )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
