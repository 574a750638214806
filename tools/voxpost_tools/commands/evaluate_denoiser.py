"""Score denoisers by SI-SDR, PESQ and STOI, and by what they do to clean speech.

example:
  voxpost-tools evaluate denoiser --peers --ablation
"""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from voxpost.sparse.denoiser import load_model, speech_atoms
from voxpost_tools.commands import _shared as shared
from voxpost_tools.denoising import peers, scores

SETS = {"voicebank": scores.voicebank_pairs, "held-out": scores.held_out_pairs}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("models", nargs="*", type=Path, help="default: the shipped one")
    parser.add_argument("--on", choices=SETS, default="voicebank", help="choose only on held-out")
    parser.add_argument("--peers", action="store_true", help="add RNNoise and noisereduce")
    parser.add_argument("--ablation", action="store_true", help="add the gains with no network")
    shared.add_job_options(parser)


@shared.job()
def run(args: Namespace) -> None:
    models = [load_model(path) for path in args.models or [None]]
    methods: dict[str, scores.Method] = {}
    if args.peers:
        methods |= {"untouched": lambda samples: samples}
        methods |= {"noisereduce": peers.noisereduce, "RNNoise": peers.rnnoise}
    if args.ablation:
        methods["background alone"] = peers.background_alone
        atoms = speech_atoms(models[0])
        methods["sparse codes alone"] = partial(peers.sparse_codes_alone, atoms)
    methods |= {model.path.name: scores.denoiser(model.path) for model in models}
    print(scores.score_table(methods, SETS[args.on](args.data)))
