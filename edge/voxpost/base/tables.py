"""Tables as CSV and JSON Lines, made a column at a time.

Python takes about 0.1 microseconds to touch a value, and an export has millions. A batch's column
of numbers is one call to orjson, and a value that repeats is formatted once.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, repeat
from json.encoder import encode_basestring_ascii as _quoted
from typing import Any

import orjson

#: Some rows of a table, by column.
Batch = dict[str, Sequence[Any]]

BATCH_ROWS = 256
# The allocator returns a longer text's memory to the system, and faults it in again for the next.
_ROWS_PER_TEXT = 32


def batches_of(rows: Iterable[Mapping[str, Any]], names: Sequence[str]) -> Iterator[Batch]:
    rows = iter(rows)
    while some := list(islice(rows, BATCH_ROWS)):
        yield {name: [row[name] for row in some] for name in names}


def rows_of(batch: Batch) -> Iterator[dict[str, Any]]:
    return map(dict, map(zip, repeat(tuple(batch)), zip(*batch.values(), strict=True)))


def row_count(batch: Batch) -> int:
    return len(next(iter(batch.values())))


def map_distinct(convert: Callable[[Any], Any], column: Sequence[Any]) -> list[Any]:
    """Like `map`, but it converts each value only once."""
    distinct = set(column)
    return [*map(dict(zip(distinct, map(convert, distinct), strict=True)).__getitem__, column)]


def csv_lines(batch: Batch) -> Iterator[str]:
    """Some lines at a time, as the standard `csv` module writes rows of two cells or more."""
    return _lines(batch, ["", *[","] * (len(batch) - 1)], "\r\n", _csv_cell, _csv_cells)


def json_lines(batch: Batch) -> Iterator[str]:
    """Some lines at a time, as `json.dumps` writes each row: in ASCII."""
    keys = [f"{', ' if place else '{'}{_quoted(name)}: " for place, name in enumerate(batch)]
    return _lines(batch, keys, "}\n", _json_cell, _json_cells)


def _lines(
    batch: Batch,
    leads: list[str],
    end: str,
    cell: Callable[[Any], str],
    cells: Callable[[Sequence[Any]], Sequence[str]],
) -> Iterator[str]:
    """Each cell follows its lead. A column of one value becomes part of the next lead."""
    count, fixed = row_count(batch), ""
    line: list[str] = []
    varying = []
    for lead, column in zip(leads, batch.values(), strict=True):
        fixed += lead
        if column[-1] == column[0] and column.count(column[0]) == count:
            fixed += cell(column[0])
        else:
            line += fixed, ""
            varying.append(cells(column))
            fixed = ""
    line.append(fixed + end)
    pieces, step = line * count, len(line) * _ROWS_PER_TEXT
    for place, texts in enumerate(varying):
        pieces[2 * place + 1 :: len(line)] = texts
    return ("".join(pieces[start : start + step]) for start in range(0, len(pieces), step))


def _json_cell(value: object) -> str:
    if isinstance(value, str):
        return _quoted(value)
    return "null" if value is None else json.dumps(value)


def _json_cells(column: Sequence[Any]) -> Sequence[str]:
    if _is_of_distinct_texts(column):
        return [*map(_quoted, column)]
    return _numbers(column, "null") or _each(_json_cell, column)


def _csv_cell(value: object) -> str:
    text = "" if value is None else str(value)
    return '"' + text.replace('"', '""') + '"' if _needs_quotes(text) else text


def _csv_cells(column: Sequence[Any]) -> Sequence[str]:
    if _is_of_distinct_texts(column) and not _needs_quotes("".join(column)):
        return column
    return _numbers(column, "") or _each(_csv_cell, column)


def _needs_quotes(text: str) -> bool:
    return "," in text or '"' in text or "\n" in text or "\r" in text


def _is_of_distinct_texts(column: Sequence[Any]) -> bool:
    """Its first rows tell well enough whether they are distinct."""
    if not isinstance(column[0], str) or column[:16].count(column[0]) > 2:
        return False
    return set(map(type, column)) == {str}


def _numbers(column: Sequence[Any], missing: str) -> list[str] | None:
    """None unless the column holds only numbers and gaps."""
    if not isinstance(column[0], str):
        with suppress(orjson.JSONEncodeError):
            text = orjson.dumps(column)[1:-1].decode()
            if not any(mark in text for mark in '"[{ra'):  # `true` and `false` have the last two
                return text.replace("null", missing).split(",")
    return None


def _each(cell: Callable[[Any], str], column: Sequence[Any]) -> list[str]:
    is_of_labels = set(map(type, column)) <= {str, bool, type(None)}
    return map_distinct(cell, column) if is_of_labels else [*map(cell, column)]
