"""Tables that read as well in a terminal as in the docs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = (" | ".join(map(str.ljust, row, widths)) for row in cells)
    return "\n".join(f"| {line} |" for line in lines)


def grid_table(
    header: Sequence[str], rows: Mapping[Any, Iterable[Any]], cell: Callable[[Any], str] = str
) -> str:
    """Each row is its name, then its values as `cell` writes them."""
    return markdown_table(header, ([name, *map(cell, values)] for name, values in rows.items()))


def pair(values: Iterable[float], digits: int = 1) -> str:
    return " / ".join(f"{value:.{digits}f}" for value in values)
