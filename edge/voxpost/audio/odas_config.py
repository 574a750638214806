"""The microphones that an ODAS configuration file describes. The rest of it is ODAS's tuning."""

from pathlib import Path
from typing import Any, NamedTuple

from voxpost.audio.geometry import MicrophoneArray
from voxpost.base.errors import VoxpostError
from voxpost.base.textfiles import MAX_TOML_BYTES, read_text

SUFFIX = ".cfg"


class OdasArray(NamedTuple):
    array: MicrophoneArray
    #: Of the card. They count from 0 here, and from 1 in ODAS.
    channels: int
    microphone_channels: tuple[int, ...]


def load_odas_array(path: Path) -> OdasArray:
    text = read_text(path, MAX_TOML_BYTES)
    try:
        return _array_in(_parsed(text, path), path.stem)
    except VoxpostError as error:
        raise VoxpostError(f"{path}: {error}") from error


def _parsed(text: str, path: Path) -> Any:
    import libconf

    try:
        return libconf.loads(text, filename=path.name, includedir=str(path.parent))
    except (libconf.ConfigParseError, RecursionError, ValueError) as error:
        raise VoxpostError(f"is not a valid ODAS configuration: {error}") from error


def _array_in(config: Any, name: str) -> OdasArray:
    microphones = _setting(config, "general.mics", (tuple,))
    links = _setting(config, "mapping.map", (tuple, list))
    channels = _setting(config, "raw.nChannels", (int,))
    if len(links) != len(microphones):
        raise VoxpostError(
            f"mapping.map has {len(links)} channels, but general.mics has {len(microphones)}"
        )
    in_range = all(type(link) is int and 0 <= link <= channels for link in links)
    used = [link for link in links if link != 0]  # ODAS gives silence for channel 0
    if not in_range or len(set(used)) < len(used):
        raise VoxpostError(f"mapping.map must name different channels, from 1 to {channels}")
    positions: Any = [
        _setting(microphone, "mu", (tuple, list))
        for microphone, link in zip(microphones, links, strict=True)
        if link
    ]
    if any(positions.count(position) > 1 for position in positions):
        raise VoxpostError(
            "general.mics has two microphones in one place; if one is unused, "
            "change its channel in mapping.map to 0"
        )
    return OdasArray(MicrophoneArray(positions, name), channels, tuple(link - 1 for link in used))


def _setting(group: Any, name: str, kinds: tuple[type, ...]) -> Any:
    for key in name.split("."):
        group = group.get(key) if isinstance(group, dict) else None
    if not isinstance(group, kinds):
        raise VoxpostError(f"needs a valid `{name}`, as the files of odaslive have")
    return group
