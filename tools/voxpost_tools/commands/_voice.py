"""What the commands for the voice models share: their material, and how a model is tested."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from voxpost_tools.commands._shared import corpora_if_present
from voxpost_tools.simulation import folders
from voxpost_tools.simulation.sources import CORPORA
from voxpost_tools.voice import evaluation, report
from voxpost_tools.voice.conditions import unheard_microphones

MATERIAL_OPTIONS = ("speech", "noise", "rooms", "microphones")


def add_test_options(parser: ArgumentParser, about_plot: str) -> None:
    option, about = parser.add_argument, "measured responses; one in four is kept for the test"
    option("--microphones", type=Path, metavar="FOLDER", help=about)
    option("--avqi", action="store_true", help="score the rated speakers by Praat's AVQI too")
    option("--plot", type=Path, metavar="FILE.png", help=f"ROC and calibration ({about_plot})")


def add_surroundings_options(parser: ArgumentParser) -> None:
    parser.add_argument("--rooms", type=Path, metavar="FOLDER", help="measured responses of rooms")
    add_folders_option(parser, "--noise", "everyday sounds, such as ESC-50's")


def add_material_options(parser: ArgumentParser) -> None:
    """For `held_sounds.training_material`."""
    add_surroundings_options(parser)
    parser.add_argument("--microphones", type=Path, metavar="FOLDER", help="measured responses")
    add_folders_option(parser, "--speech", "further talkers")


def add_folders_option(parser: ArgumentParser, name: str, about: str) -> None:
    parser.add_argument(name, type=Path, nargs="+", default=[], metavar="FOLDER", help=about)


def credited(args: Namespace) -> list[str]:
    """The corpora in the material of those options."""
    responses = [
        name for name, given in (("air", args.rooms), ("micirp", args.microphones)) if given
    ]
    return [*CORPORA, "voice/pvqd", *responses, *folders.credited([*args.speech, *args.noise])]


def bench(args: Namespace) -> evaluation.Bench:
    return evaluation.Bench(corpora_if_present(args), unheard_microphones(args.microphones))


def scores(screened: Sequence[evaluation.Screened], args: Namespace) -> str:
    return report.report(screened, evaluation.praat_avqis(screened) if args.avqi else {})
