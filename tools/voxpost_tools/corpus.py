"""The public corpora that the shipped models are trained and measured on."""

import argparse
import csv
import os
from dataclasses import dataclass
from pathlib import Path

from voxpost.base.errors import VoxpostError

CREDITS = {
    "voice/svd": "Saarbruecken Voice Database, by Manfred Puetzer and William J. Barry, Institute "
    "of Phonetics, Saarland University (doi:10.5281/zenodo.16874898), CC BY 4.0.",
    "voice/voiced": "VOICED, by U. Cesari, G. De Pietro, E. Marciano, C. Niri, G. Sannino and "
    "L. Verde (Computers & Electrical Engineering 68, 2018), from PhysioNet, ODC-By 1.0.",
    "speech/librispeech": "LibriSpeech, by Vassil Panayotov, Guoguo Chen, Daniel Povey and Sanjeev "
    "Khudanpur (ICASSP 2015), read by LibriVox volunteers, CC BY 4.0.",
    "speech/emodb": "Berlin Database of Emotional Speech, by F. Burkhardt, A. Paeschke, M. Rolfes, "
    "W. Sendlmeier and B. Weiss (Interspeech 2005), CC0 1.0.",
    "noise/ms_snsd": "Noises of the Microsoft Scalable Noisy Speech Dataset, by C. K. A. Reddy, "
    "E. Beyrami, J. Pool, R. Cutler, S. Srinivasan and J. Gehrke (Interspeech 2019) and Freesound "
    "contributors, CC0 (inferred).",
    "noise/speech_commands": "Background noises of Speech Commands, by Pete Warden and Google "
    "(2017), CC BY 4.0.",
}


@dataclass(frozen=True)
class Recording:
    """A row of a corpus's manifest. `columns` holds all of it, as text."""

    path: Path
    speaker: str
    columns: dict[str, str]


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        default=Path(os.environ.get("VOXPOST_DATA", "../shared/data")),
        metavar="FOLDER",
        help="the folder of corpora (default: $VOXPOST_DATA, or ../shared/data)",
    )


def recordings(data: Path, name: str) -> list[Recording]:
    """The recordings of one corpus, such as `speech/librispeech`."""
    manifest = data / name / "manifest.csv"
    if not manifest.is_file():
        raise VoxpostError(f"{manifest}: not found; give the folder of corpora with --data")
    with manifest.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return [Recording(data / name / row["file"], row.get("speaker", ""), row) for row in rows]


def noise_files(data: Path) -> dict[str, Path]:
    """Each recorded noise by its kind, such as `air_conditioner`."""
    rows = recordings(data, "noise/ms_snsd") + recordings(data, "noise/speech_commands")
    return {row.columns["kind"]: row.path for row in rows}
