"""Score denoisers by SI-SDR, PESQ and STOI, by the harm that they do, and by their CPU time.

A clip is harmed when its SI-SDR falls by more than 1 dB. `clean in` is what is left of clean
speech, on every fifth pair. Choose between models only on `held-out`.

examples:
  voxpost-tools evaluate denoiser --pairs DNS/no_reverb --peers --gtcrn gtcrn_simple.onnx
  voxpost-tools evaluate denoiser A.tflite B.tflite --on held-out --noise ESC-50
"""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from voxpost.sparse.denoiser import learned_atoms, load_model
from voxpost_tools.commands import _shared as shared
from voxpost_tools.denoising import pairs, peers, scores

SETS = ("voicebank", "held-out", "everyday", "hoarse")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("models", nargs="*", type=Path, help="default: the shipped one")
    chosen = parser.add_mutually_exclusive_group()
    chosen.add_argument("--on", choices=SETS, help="a set from the corpora (default: voicebank)")
    about = "a folder with clean/ and noisy/ in it, whose files have the same names"
    chosen.add_argument("--pairs", type=Path, metavar="FOLDER", help=about)
    about = "ESC-50, which `everyday` needs and `held-out` can use"
    parser.add_argument("--noise", type=Path, metavar="FOLDER", help=about)
    parser.add_argument("--peers", action="store_true", help="add RNNoise and noisereduce")
    parser.add_argument("--gtcrn", type=Path, metavar="FILE.onnx", help="add GTCRN, from this file")
    parser.add_argument("--ablation", action="store_true", help="add the gains with no network")
    shared.add_job_options(parser)


@shared.job()
def run(args: Namespace) -> None:
    methods = _methods(args)
    if args.on == "hoarse":
        print(scores.kept_table(methods, pairs.hoarse_recordings(args.data)))
    else:
        print(scores.score_table({"untouched": scores.untouched} | methods, _pairs(args)))


def _methods(args: Namespace) -> dict[str, scores.Loader]:
    """Every file is checked here, before the long work."""
    models = [load_model(path) for path in args.models or [None]]
    atoms = [learned_atoms(model) for model in models]
    methods: dict[str, scores.Loader] = {}
    if args.peers:
        methods |= {"noisereduce": lambda: peers.noisereduce, "RNNoise": lambda: peers.rnnoise}
    if args.gtcrn:
        peers.Gtcrn(args.gtcrn)
        methods["GTCRN"] = partial(peers.Gtcrn, args.gtcrn)
    if args.ablation:
        methods["background alone"] = lambda: peers.background_alone
        methods["sparse codes alone"] = lambda: partial(peers.sparse_codes_alone, atoms[0])
    names = [model.path.name for model in models]
    for model in models:
        name = model.path.name if names.count(model.path.name) == 1 else str(model.path)
        methods[name] = partial(scores.denoiser, model.path)
    return methods


def _pairs(args: Namespace) -> list[pairs.Pair]:
    folders = [args.noise] if args.noise else []
    if args.pairs:
        return pairs.folder_pairs(args.pairs)
    if args.on == "held-out":
        return pairs.held_out_pairs(args.data, folders)
    if args.on == "everyday":
        return pairs.everyday_pairs(args.data, folders)
    return pairs.voicebank_pairs(args.data)
