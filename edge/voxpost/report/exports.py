"""Tables as CSV and JSON Lines."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import check_target, new_file
from voxpost.base.tables import Batch, batches_of, csv_lines, json_lines, map_distinct, row_count
from voxpost.settings.paths import database_path
from voxpost.store.queries import Record

STANDARD_OUTPUT = Path("-")
TYPED_FIELDS = (
    "subject", "notes", "board", "voice_model", "direction_model", "device", "device_name",
    "site", "file",
)  # fmt: skip
#: Names that promise a format which is not written here, with the way to get it.
OTHER_FORMATS = {
    ".pdf": "write a page that ends in .html, open it in a browser, and print it to PDF",
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "write a .csv table, which a spreadsheet opens"),
    **dict.fromkeys((".docx", ".doc", ".odt", ".png", ".jpg"), "write a page that ends in .html"),
}
MONTHS = "jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz]"
# What a spreadsheet would take for a formula, number, date or truth value.
NOT_TEXT = re.compile(rf"[\W\d_]|(true|false)$|({MONTHS})[a-z]*[-/ .]*\d[-/ .,\d]*$", re.IGNORECASE)
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
FORMULA_AFTER_SEMICOLON = re.compile(r';(?=[ "]*[-+=@])')


def check_output(path: Path, *, overwrite: bool) -> None:
    """Refuse what `private_file` would, so that a long job can fail before it starts."""
    if advice := OTHER_FORMATS.get(path.suffix.lower()):
        raise VoxpostError(f"{path}: Voxpost writes no {path.suffix[1:].upper()} files; {advice}")
    if path != STANDARD_OUTPUT:
        check_target(path, overwrite=overwrite, inputs=[database_path()])


def refuse_two_on_standard_output(csv: Path | None, *, as_json: bool) -> None:
    if as_json and csv == STANDARD_OUTPUT:
        raise VoxpostError("standard output can carry either the CSV or --json")


@contextmanager
def private_file(path: Path, *, overwrite: bool, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A new file of health data, which only its owner can read; or standard output."""
    check_output(path, overwrite=overwrite)
    if path == STANDARD_OUTPUT:
        with open(sys.stdout.fileno(), "w", encoding=encoding, newline="", closefd=False) as file:
            yield file
        return
    with new_file(path, overwrite=overwrite, inputs=[database_path()]) as draft:
        draft.chmod(0o600)
        with draft.open("w", encoding=encoding, newline="") as file:
            yield file


def export_csv(
    rows: Iterable[Record], columns: Sequence[str], path: Path, *, overwrite: bool = False
) -> int:
    """Returns the number of rows."""
    return write_csv(batches_of(rows, columns), columns, path, overwrite=overwrite)


def write_csv(
    batches: Iterable[Batch], columns: Sequence[str], path: Path, *, overwrite: bool
) -> int:
    """Returns the number of rows. Without the byte-order mark, Excel garbles UTF-8."""
    count, typed = 0, [field for field in TYPED_FIELDS if field in columns]
    with private_file(path, overwrite=overwrite, encoding="utf-8-sig") as file:
        file.writelines(csv_lines({name: [name] for name in columns}))
        for batch in batches:
            texts = {field: map_distinct(spreadsheet_text, batch[field]) for field in typed}
            file.writelines(csv_lines(batch | texts))
            count += row_count(batch)
    return count


def write_json_lines(batches: Iterable[Batch], path: Path, *, overwrite: bool) -> int:
    """Returns the number of rows. Every text is exactly as it is stored."""
    count = 0
    with private_file(path, overwrite=overwrite) as file:
        for batch in batches:
            file.writelines(json_lines(batch))
            count += row_count(batch)
    return count


def spreadsheet_text(text: str | None) -> str | None:
    """With an apostrophe before whatever a spreadsheet would calculate or reformat."""
    if text is None:
        return None
    if ";" in text:
        text = FORMULA_AFTER_SEMICOLON.sub(";'", text)
    return f"'{text}" if NOT_TEXT.match(text) else text
