"""Folders of further speech and noise that a user names, sorted by the held-out list."""

import csv
import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from voxpost.audio.folders import list_recordings
from voxpost.base.errors import VoxpostError
from voxpost_tools.simulation import held_out

OPEN_CLIPS = "noise/esc50_open_clips.csv"
ESC50_NAME = re.compile(r"(\d-\d+-[A-Z])-(\d\d?)")
LIBRISPEECH_NAME = re.compile(r"(\d+)-\d+-\d+")
#: By the paths of a corpus's files. LibriSpeech is always credited, as one of the corpora.
CREDITED_PATHS = {"speechocean": r"SPEAKER\d{4}/\d{9}", "esc50": ESC50_NAME.pattern}


@cache
def audio_files(folder: Path) -> list[Path]:
    if not (found := folder.is_dir() and list_recordings(folder).recordings):
        raise VoxpostError(f"{folder}: is not a folder with audio files in it")
    return list(map(Path, found))


def esc50_class(path: Path) -> int | None:
    named = ESC50_NAME.fullmatch(path.stem)
    return int(named[2]) if named else None


def training_talks(folder: Path) -> Iterator[tuple[str, Path]]:
    """With their speakers. LibriSpeech has those in its names; elsewhere a folder is one."""
    for path in audio_files(folder):
        named = LIBRISPEECH_NAME.fullmatch(path.stem)
        if (speaker := named[1] if named else str(path.parent)) not in held_out.SPEAKERS:
            yield speaker, path


def training_noises(folder: Path, data: Path) -> Iterator[tuple[str, Path]]:
    """With their kinds. Of ESC-50, only the openly licensed clips; elsewhere a folder is one."""
    unused = {*held_out.CHOOSING_CLASSES, *held_out.REPORTING_CLASSES}
    for path in audio_files(folder):
        if not (named := ESC50_NAME.fullmatch(path.stem)):
            yield str(path.parent), path
        elif int(named[2]) not in unused and named[1] in _open_clips(data / OPEN_CLIPS):
            yield named[2], path


def credited(folders: Collection[Path]) -> list[str]:
    """The keys in `corpus.CREDITS` of the public corpora that the folders hold."""
    paths = "\n".join(str(path) for folder in folders for path in audio_files(folder))
    return [name for name, pattern in CREDITED_PATHS.items() if re.search(pattern, paths)]


@cache
def _open_clips(listing: Path) -> set[str]:
    if not listing.is_file():
        raise VoxpostError(f"{listing}: not found; its `clip` column names ESC-50's open clips")
    with listing.open(encoding="utf-8-sig", newline="") as file:
        return {row["clip"] for row in csv.DictReader(file)}
