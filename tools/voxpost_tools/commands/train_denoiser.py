"""Train the denoiser's speech atoms and gains network, and write the model with its card.

The defaults rebuild the shipped model, in about 20 minutes of one core and 5 GiB of memory.

example:
  voxpost-tools train denoiser --out models/denoiser.tflite --force
"""

import argparse
from functools import partial
from pathlib import Path

from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import check_target
from voxpost.base.timing import RATE
from voxpost.cli import console
from voxpost.sparse.denoiser import denoise, load_model
from voxpost_tools import corpus, export, parallel
from voxpost_tools.denoising import examples, scores
from voxpost_tools.denoising.mixtures import HELD_OUT_NOISES, Sources
from voxpost_tools.dictionaries import speakers

ATOM_SCENES = 300
CORPORA = (*speakers.CORPORA, "voice/svd", "noise/ms_snsd", "noise/speech_commands")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.tflite")
    parser.add_argument("--scenes", type=int, default=4800, help="of 7.2 s each (%(default)s)")
    parser.add_argument("--steps", type=int, default=7000, help="of training (%(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without-sparse", action="store_true", help="for the ablation")
    corpus.add_data_option(parser)
    parallel.add_worker_options(parser)
    console.add_force_option(parser)


def run(args: argparse.Namespace) -> int:
    if min(args.scenes, args.steps) < 1 or args.seed < 0:
        raise VoxpostError("--scenes and --steps must be 1 or more, and --seed 0 or more")
    if args.out.suffix != ".tflite" or not args.out.parent.is_dir():
        raise VoxpostError(f"{args.out}: give a name that ends in .tflite, in a folder that exists")
    for path in (args.out, args.out.with_suffix(".md")):
        check_target(path, overwrite=args.force)
    _train(args)
    card = describe(args)
    export.write_card(args.out, card, overwrite=args.force)
    print(card.scores)
    return 0


def _train(args: argparse.Namespace) -> None:
    from voxpost_tools.denoising.model import save_denoiser  # TensorFlow takes seconds to load
    from voxpost_tools.denoising.training import fit

    sources, sparse = Sources.read(args.data, held_out=False), not args.without_sparse
    atoms = examples.learn_speech_atoms(sources, min(ATOM_SCENES, args.scenes), args.seed)
    with parallel.workers(args.jobs, args.dask):
        scenes = examples.simulate(sources, atoms, args.scenes, args.seed)
    weights = fit(scenes, args.steps, args.seed, sparse=sparse)
    save_denoiser(args.out, weights, atoms, sparse=sparse, overwrite=args.force)


def describe(args: argparse.Namespace) -> export.Card:
    model = load_model(args.out)
    methods: dict[str, scores.Method] = {"untouched": lambda samples: samples}
    methods["this one"] = partial(denoise, model=model)
    options = f"--scenes {args.scenes} --steps {args.steps} --seed {args.seed}"
    return export.Card(
        title="Denoiser",
        description=f"{model.metadata['speech_atoms']} spectral speech atoms, and a recurrent "
        f"network of {model.metadata['weights']:,} float16 weights that turns their sparse codes "
        "and the tracked background into gains.",
        data=f"{args.scenes * examples.SCENE_SAMPLES / RATE / 3600:.1f} hours of simulated "
        "mixtures of speech and held vowels with recorded and synthesised noises. "
        f"{len(speakers.HELD_OUT)} speakers and three noises ({', '.join(HELD_OUT_NOISES)}) "
        "are held out.",
        credits=[corpus.CREDITS[name] for name in CORPORA],
        command=f"voxpost-tools train denoiser --out {args.out} --force {options}"
        + " --without-sparse" * args.without_sparse,
        scores="On the held-out speakers and noises, at 0 to 15 dB SNR.\n\n"
        + scores.score_table(methods, scores.held_out_pairs(args.data)),
    )
