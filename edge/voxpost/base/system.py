"""Reading what the kernel says about this machine."""

import os
from pathlib import Path


def system_root() -> Path:
    """`/`, unless VOXPOST_SYSROOT names a folder that stands in for it."""
    return Path(os.environ.get("VOXPOST_SYSROOT") or "/")


def read_system_file(name: str | Path, root: Path | None = None) -> str:
    """A small file such as `proc/asound/cards`, stripped; empty if it cannot be read."""
    try:
        return ((root or system_root()) / name).read_text(errors="replace").strip("\0 \n")
    except OSError:
        return ""
