"""Where the shipped models, board files, units and fixtures are."""

from pathlib import Path


def data_path(folder: str, *names: str) -> Path:
    """A shipped file or folder under `models`, `firmware_cfg`, `systemd` or `fixtures`."""
    return Path(__file__).parents[1].joinpath("data", folder, *names)
