"""Writing the installer's choices into the settings file, and leaving the rest of it alone."""

import re
import tomllib

from voxpost.base.errors import VoxpostError
from voxpost.base.textfiles import toml_text

Changes = dict[tuple[str, str], str | bool | None]


def with_changes(text: str, changes: Changes) -> str:
    """Set each (section, key) to its value, or comment it out for None."""
    for (section, key), value in changes.items():
        text = _with_change(text, section, key, value)
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise VoxpostError("the settings are laid out too unusually to edit; edit them") from None
    return text


def _with_change(text: str, section: str, key: str, value: str | bool | None) -> str:
    flags = re.MULTILINE | re.IGNORECASE
    is_set = re.compile(rf"^[ \t]*{key}[ \t]*=.*$", flags)
    if value is None:
        return is_set.sub(lambda line: f"# {line[0]}", text)
    line = toml_text({key: value}).rstrip()
    if old := is_set.search(text) or re.search(rf"^# {key} =.*$", text, flags):
        return text[: old.start()] + line + text[old.end() :]
    if header := re.search(rf"^[ \t]*\[{section}\].*$", text, flags):
        return f"{text[: header.end()]}\n{line}{text[header.end() :]}"
    return f"{text}\n[{section}]\n{line}\n"
