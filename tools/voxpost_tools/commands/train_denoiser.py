"""Train the denoiser's atoms and network, and write the model with its card.

It learns from the corpora, and from any folders of clean speech and of noise, at any depth.
LibriSpeech and ESC-50 are known by their files' names, and what is held out of them is left out.

example:
  voxpost-tools train denoiser --speech LibriSpeech --noise ESC-50 --steps 500 --out new.tflite
"""

import tempfile
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from voxpost.sparse.denoiser import learned_atoms, load_model
from voxpost_tools.commands import _shared as shared
from voxpost_tools.commands._cards import Card
from voxpost_tools.denoising import corpora, pairs, scores
from voxpost_tools.denoising.atoms import learn_atoms
from voxpost_tools.denoising.examples import BATCH_S, STEP_BATCHES
from voxpost_tools.simulation.folders import credited
from voxpost_tools.simulation.sources import CORPORA

ATOM_SCENES = 1200


def add_arguments(parser: ArgumentParser) -> None:
    for name, what in (("--speech", "clean speech"), ("--noise", "noise")):
        about = f"more recordings of {what}"
        parser.add_argument(name, type=Path, nargs="+", default=[], metavar="FOLDER", help=about)
    parser.add_argument("--steps", type=int, default=10000, help="of training (%(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    about = "hide the sparse stage from the network, for an ablation"
    parser.add_argument("--without-sparse", action="store_true", help=about)
    shared.add_training_options(parser)


@shared.job(steps=1, seed=0)
def run(args: Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        material = corpora.gather(args.data, args.speech, args.noise, Path(scratch))
        atoms = learn_atoms(material, min(ATOM_SCENES, 4 * args.steps), args.seed)
        from voxpost_tools.denoising import training  # Keras takes seconds to load

        network = training.fit(
            material, atoms, args.steps, args.seed, sparse=not args.without_sparse
        )
    training.save_denoiser(args.out, network, atoms, overwrite=args.force)
    write_card(args, material)


def write_card(args: Namespace, material: corpora.Material) -> None:
    ours: scores.Loader = partial(scores.denoiser, args.out)
    methods = {"untouched": scores.untouched, "this one": ours}
    table = scores.score_table(methods, pairs.held_out_pairs(args.data, args.noise))
    report = f"On held-out speakers and noises, at 0 to 15 dB SNR: {table}"
    words: list[object] = ["denoiser"]
    for name in ("speech", "noise"):
        words += [shared.flag(name), *folders] if (folders := getattr(args.typed, name)) else []
    _card(args, material).write(args, report, words, "steps", "seed", "without_sparse")


def _card(args: Namespace, material: corpora.Material) -> Card:
    model = load_model(args.out)
    atoms, (speech, clinic, noise) = learned_atoms(model), material
    return Card(
        "Denoiser",
        f"{len(atoms.speech)} spectral atoms of speech and {len(atoms.noise)} of noise, and a "
        f"dual-path recurrent network of {model.metadata['weights']:,} float16 weights that turns "
        "their sparse codes, the tracked background and the phases into gains and a deep filter.",
        f"{args.steps:,} steps through {args.steps * BATCH_S * STEP_BATCHES / 3600:.1f} hours "
        f"of simulated scenes. They were mixed from {speech.hours:.1f} hours of clean speech by "
        f"{len(speech.groups)} speakers, {clinic.hours:.1f} of a voice clinic's sentences and "
        f"vowels, {noise.hours:.1f} of noise of {len(noise.groups)} kinds, and synthesised voices "
        "and noises.",
        [*CORPORA, *credited([*args.speech, *args.noise])],
    )
