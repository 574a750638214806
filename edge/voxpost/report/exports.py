"""Results as CSV and JSON Lines."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from voxpost.base.outputs import new_file
from voxpost.settings.paths import database_path
from voxpost.store.queries import FIELDS, Record

STANDARD_OUTPUT = Path("-")
TYPED_FIELDS = ("subject", "notes", "board", "voice_model", "direction_model")
MONTHS = "jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz]"
# What a spreadsheet would take for a formula, number, date or truth value.
NOT_TEXT = re.compile(rf"[\W\d_]|(true|false)$|({MONTHS})[a-z]*[-/ .]*\d[-/ .,\d]*$", re.IGNORECASE)
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
FORMULA_AFTER_SEMICOLON = re.compile(r';(?=[ "]*[-+=@])')


@contextmanager
def private_file(path: Path, *, overwrite: bool, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A new file of health data, which only its owner can read; or standard output."""
    if path == STANDARD_OUTPUT:
        with open(sys.stdout.fileno(), "w", encoding=encoding, newline="", closefd=False) as file:
            yield file
        return
    with new_file(path, overwrite=overwrite, inputs=[database_path()]) as draft:
        draft.chmod(0o600)
        with draft.open("w", encoding=encoding, newline="") as file:
            yield file


def export_csv(results: Iterable[Record], path: Path, *, overwrite: bool = False) -> int:
    """Returns the number of results. Without the byte-order mark, Excel garbles UTF-8."""
    count = 0
    with private_file(path, overwrite=overwrite, encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(FIELDS)
        for result in results:
            texts = {field: spreadsheet_text(result[field]) for field in TYPED_FIELDS}
            writer.writerow((result | texts).values())
            count += 1
    return count


def export_json_lines(results: Iterable[Record], path: Path, *, overwrite: bool = False) -> int:
    """Returns the number of results. Every text is exactly as it is stored."""
    count = 0
    with private_file(path, overwrite=overwrite) as file:
        for result in results:
            file.write(json.dumps(result) + "\n")
            count += 1
    return count


def spreadsheet_text(text: str | None) -> str | None:
    """With an apostrophe before whatever a spreadsheet would calculate or reformat."""
    if text is None:
        return None
    text = FORMULA_AFTER_SEMICOLON.sub(";'", text)
    return f"'{text}" if NOT_TEXT.match(text) else text
