"""Labelled vowels, from a manifest or from a folder per label."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import takewhile
from math import nan
from pathlib import Path
from typing import NamedTuple

from voxpost.base.errors import VoxpostError
from voxpost.base.textfiles import read_text
from voxpost.cli.batch import audio_files
from voxpost.voice.screener import OLDEST_YEARS
from voxpost_tools.simulation.sources import Sources

MAX_MANIFEST_BYTES = 32 << 20
REQUIRED = ("file", "speaker", "label")
DELIMITERS = ",;\t|"
HEALTHY = ("healthy", "normal", "control", "typical")
DISORDERED = ("disordered", "pathological", "dysphonic", "patient")
SEXES = {"": "", "f": "f", "female": "f", "w": "f", "m": "m", "male": "m"}
BLANKS = ("", "na", "n/a", "nan", "null", "none", "unknown", "-", "?", "#n/a")


class Voice(NamedTuple):
    """`sex` is f, m or empty, and an unknown age is NaN. Neither is ever a feature."""

    path: Path
    speaker: str
    disordered: bool
    sex: str = ""
    age_years: float = nan


def load_voices(source: Path) -> list[Voice]:
    """`source` is a manifest, a folder with a manifest.csv, or a folder of a folder per label."""
    if (source / "manifest.csv").is_file():
        source /= "manifest.csv"
    voices = list(_from_folders(source) if source.is_dir() else _from_manifest(source))
    seen: set[Path] = set()
    for voice in voices:
        if (path := voice.path.resolve()) in seen:
            raise VoxpostError(f"{source}: lists {voice.path.name} twice; keep one")
        seen.add(path)
    if not voices:
        raise VoxpostError(f"{source}: has no recordings")
    return voices


def training_voices(data: Path) -> list[Voice]:
    """The corpora's labelled vowels, less the held-out speakers."""
    return [_voice(row.columns, data / row.corpus) for row in Sources(data).vowels()]


def _from_manifest(manifest: Path) -> Iterator[Voice]:
    header, rows = _table(manifest)
    for line, cells in rows:
        row = dict(zip(header, cells, strict=False))
        try:
            if any(cells[len(header) :]):
                raise VoxpostError("has more cells than the header; put quotes round the text")
            voice = _voice(row, manifest.parent)
        except VoxpostError as error:
            raise VoxpostError(f"{manifest}: line {line}: {error}") from error
        yield voice


def _table(manifest: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header is the first row that names the required columns, with whichever delimiter."""
    text = read_text(manifest, MAX_MANIFEST_BYTES)
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error:
            continue
        for place, (_, cells) in enumerate(rows):
            if set(REQUIRED) <= set(header := [cell.lower() for cell in cells]):
                if twice := [name for name in (*REQUIRED, "sex", "age") if header.count(name) > 1]:
                    raise VoxpostError(f"{manifest}: has two columns named {twice[0]}")
                body = rows[place + 1 :]
                return header, [row for row in body if any(row[1]) and row[1] != cells]
    raise VoxpostError(f"{manifest}: has no row that names the columns file, speaker and label")


def _voice(row: dict[str, str], folder: Path) -> Voice:
    if missing := [name for name in REQUIRED if not row.get(name)]:
        raise VoxpostError(f"has no {missing[0]}")
    path = folder / row["file"].replace("\\", "/")
    if not path.is_file():
        raise VoxpostError(f"there is no file {path}")
    cells = (row.get(name, "").lower() for name in ("sex", "age"))
    sex, age = ("" if cell in BLANKS else cell for cell in cells)
    if sex not in SEXES:
        raise VoxpostError(f"the sex {sex!r} is not f, m or empty")
    speaker, disordered = row["speaker"].casefold(), _is_disordered(row["label"])
    return Voice(path, speaker, disordered, SEXES[sex], _age(age))


def _from_folders(root: Path) -> Iterator[Voice]:
    """The speaker is the folder under the label's, or else the first word of the file's name."""
    for folder in sorted(root.iterdir()):
        if folder.name.startswith(".") or not folder.is_dir():
            continue
        try:
            disordered = _is_disordered(folder.name)
        except VoxpostError as error:
            raise VoxpostError(f"{folder}: {error}") from error
        paths = [Path(name) for name in audio_files(str(folder))]
        words = [re.split(r"[-_ ]+", path.stem.casefold()) for path in paths]
        # Words that every name starts with are a prefix, not a speaker's name.
        shared = len(list(takewhile(lambda each: len(set(each)) == 1, zip(*words, strict=False))))
        for path, name in zip(paths, words, strict=True):
            first, *deeper = path.relative_to(folder).parts
            speaker = first.casefold() if deeper else "_".join(name[: shared + 1])
            yield Voice(path, speaker, disordered)


def _is_disordered(label: str) -> bool:
    if label.lower() not in HEALTHY + DISORDERED:
        raise VoxpostError(f"the label {label!r} is neither healthy nor disordered")
    return label.lower() in DISORDERED


def _age(text: str) -> float:
    if not text:
        return nan
    if not re.fullmatch(r"\d+([.,]\d+)?", text) or float(text.replace(",", ".")) > OLDEST_YEARS:
        raise VoxpostError(f"the age {text!r} is not a number of years")
    return float(text.replace(",", "."))
