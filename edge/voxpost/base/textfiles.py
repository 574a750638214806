"""The text files that people edit by hand."""

import tomllib
from pathlib import Path
from typing import Any

from voxpost.base.errors import VoxpostError

MAX_TOML_BYTES = 1 << 20
VALUE_ADVICE = '; write true and false in lower case, and text in straight "quotes"'


def read_text(path: Path, max_bytes: int) -> str:
    """UTF-8 text, with or without a byte-order mark, with any kind of line ending."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(max_bytes + 1)
    except OSError as error:
        raise VoxpostError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise VoxpostError(f"{path}: is not UTF-8 text; save it again as UTF-8") from error
    if len(text) > max_bytes:
        raise VoxpostError(f"{path}: is over the limit of {max_bytes >> 20} MiB")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file, with its keys in lower case."""
    try:
        return _lower_keys(tomllib.loads(read_text(path, MAX_TOML_BYTES)), path)
    except tomllib.TOMLDecodeError as error:
        advice = VALUE_ADVICE if str(error).startswith("Invalid value") else ""
        raise VoxpostError(f"{path}: is not valid TOML: {error}{advice}") from error


def toml_text(table: dict[str, Any]) -> str:
    import tomli_w  # most commands only read

    return tomli_w.dumps(table)


def _lower_keys(table: dict[str, Any], path: Path) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise VoxpostError(f"{path}: sets {key.lower()!r} twice, in different letter case")
        lowered[key.lower()] = _lower_keys(value, path) if isinstance(value, dict) else value
    return lowered
