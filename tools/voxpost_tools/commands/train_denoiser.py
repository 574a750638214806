"""Train the denoiser's speech atoms and gains network, and write the model with its card.

The defaults follow the shipped model's recipe, in about 20 minutes of one core and 5 GiB.

example:
  voxpost-tools train denoiser --out models/denoiser.tflite --force
"""

from argparse import ArgumentParser, Namespace

from voxpost.base.timing import RATE
from voxpost.sparse.denoiser import load_model
from voxpost_tools import export
from voxpost_tools.commands import _shared as shared
from voxpost_tools.denoising import examples, scores
from voxpost_tools.simulation.sources import CORPORA, Sources

ATOM_SCENES = 300
RECIPE_OPTIONS = ("scenes", "steps", "seed", "without_sparse")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--scenes", type=int, default=4800, help="of 7.2 s each (%(default)s)")
    parser.add_argument("--steps", type=int, default=7000, help="of training (%(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without-sparse", action="store_true", help="for the ablation")
    shared.add_training_options(parser)


@shared.on_workers
def run(args: Namespace) -> None:
    shared.check_at_least(args, scenes=1, steps=1, seed=0)
    shared.check_model_output(args)
    _train(args)
    card = _card(args)
    export.write_card(args.out, card, overwrite=args.force)
    print(card.scores)


def _train(args: Namespace) -> None:
    from voxpost_tools.denoising.model import save_denoiser  # TensorFlow takes seconds to load
    from voxpost_tools.denoising.training import fit

    sources, sparse = Sources(args.data), not args.without_sparse
    atoms = examples.learn_speech_atoms(sources, min(ATOM_SCENES, args.scenes), args.seed)
    scenes = examples.simulate(sources, atoms, args.scenes, args.seed)
    weights = fit(scenes, args.steps, args.seed, sparse=sparse)
    save_denoiser(args.out, weights, atoms, sparse=sparse, overwrite=args.force)


def _card(args: Namespace) -> export.Card:
    model = load_model(args.out)
    methods: dict[str, scores.Method] = {"untouched": lambda samples: samples}
    methods["this one"] = scores.denoiser(args.out)
    return export.Card(
        title="Denoiser",
        description=f"{model.metadata['speech_atoms']} spectral speech atoms, and a recurrent "
        f"network of {model.metadata['weights']:,} float16 weights that turns their sparse codes "
        "and the tracked background into gains.",
        data=f"{args.scenes * examples.SCENE_SAMPLES / RATE / 3600:.1f} hours of simulated "
        "mixtures of speech and held vowels with recorded and synthesised noises.",
        corpora=CORPORA,
        command=shared.rebuild_command(args, ["denoiser"], *RECIPE_OPTIONS),
        scores="On held-out speakers and noises, at 0 to 15 dB SNR.\n\n"
        + scores.score_table(methods, scores.held_out_pairs(args.data)),
    )
