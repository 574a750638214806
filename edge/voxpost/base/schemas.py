"""Turning a TOML table into a frozen dataclass, with a plain message for each mistake."""

import dataclasses
import difflib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from voxpost.base.errors import VoxpostError

T = TypeVar("T")

KIND_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    Path: "a file's name in quotes",
}


def within(default: Any, lowest: float, highest: float) -> Any:
    """A dataclass field whose number must lie in a range."""
    return dataclasses.field(default=default, metadata={"range": (lowest, highest)})


def nearest(word: str, choices: Iterable[str]) -> str:
    return difflib.get_close_matches(word, list(choices), n=1, cutoff=0)[0]


def from_table(kind: type[T], table: dict[str, Any], source: Path) -> T:
    """Build `kind` from the table in the file `source`, which relative paths start from."""
    try:
        built: T = _build(kind, table, "", dict(_keys(kind)), source.parent)
    except VoxpostError as error:
        raise VoxpostError(f"{source}: {error}") from None
    return built


def _build(kind: Any, table: dict[str, Any], prefix: str, known: dict[str, str], base: Path) -> Any:
    hints, values = get_type_hints(kind), {}
    fields = {field.name: field for field in dataclasses.fields(kind)}
    for key, value in table.items():
        if key not in fields:
            meant = key if key in known else nearest(key, known)
            raise VoxpostError(f"unknown key {prefix + key!r}; did you mean {known[meant]}?")
        if not dataclasses.is_dataclass(hints[key]):
            checked = _checked(hints[key], fields[key], value, prefix + key)
            values[key] = base / checked if isinstance(checked, Path) else checked
        elif isinstance(value, dict):
            values[key] = _build(hints[key], value, f"{key}.", known, base)
        else:
            raise VoxpostError(f"{key} is a section: write [{key}] on a line of its own")
    return kind(**values)


def _keys(kind: Any, section: str = "") -> Iterator[tuple[str, str]]:
    """Every key, with the words that say where it belongs."""
    for key, hint in get_type_hints(kind).items():
        if dataclasses.is_dataclass(hint):
            yield key, f"the section [{key}]"
            yield from _keys(hint, key)
        else:
            yield key, f"{key!r} under [{section}]" if section else f"{key!r}, above any section"


def _checked(hint: Any, field: "dataclasses.Field[Any]", value: Any, name: str) -> Any:
    try:
        converted = _convert(hint, value)
    except TypeError:
        shown = json.dumps(value, default=str, ensure_ascii=False)[:60]
        raise VoxpostError(f"{name} must be {_describe(hint)}, not {shown}") from None
    if "range" in field.metadata:
        lowest, highest = field.metadata["range"]
        if not lowest <= converted <= highest:
            raise VoxpostError(f"{name} must be from {lowest:g} to {highest:g}, not {value}")
    return converted


def _convert(hint: Any, value: Any) -> Any:
    """`value` as the type `hint`, or TypeError."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return _convert(next((part for part in parts if part is type(value)), parts[0]), value)
    if origin is tuple and isinstance(value, list):
        kinds = parts[:1] * len(value) if parts[-1] is ... else parts
        if len(kinds) == len(value):
            return tuple(map(_convert, kinds, value))
    if hint is float and type(value) is int and abs(value) < 2**63:
        return float(value)
    if hint is Path and isinstance(value, str) and value and "\0" not in value:
        return Path(value)
    if type(value) is hint or (origin is Literal and value in parts):
        return value
    raise TypeError


def _describe(hint: Any) -> str:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(_describe(part) for part in parts if part is not NoneType)
    if origin is Literal:
        return " or ".join(map(json.dumps, parts))
    if origin is tuple and parts[-1] is ...:
        return f"a list in brackets, each item {_describe(parts[0])}"
    if origin is tuple:
        return f"[{', '.join(map(_describe, parts))}]"
    return KIND_NAMES[hint]
