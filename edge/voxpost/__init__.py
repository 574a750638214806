"""Voxpost: finds who is talking, screens a held vowel, and denoises speech."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voxpost.base.errors import VoxpostError
    from voxpost.sparse.coder import SparseCoder
    from voxpost.sparse.dictionary import speech_dictionary
    from voxpost.voice.gsts import gsts

__version__ = "0.3.0"
__all__ = ["SparseCoder", "VoxpostError", "gsts", "speech_dictionary"]

# Loaded on first use, so that a command that needs no numpy does not pay for it.
_HOMES = {
    "SparseCoder": "voxpost.sparse.coder",
    "VoxpostError": "voxpost.base.errors",
    "gsts": "voxpost.voice.gsts",
    "speech_dictionary": "voxpost.sparse.dictionary",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'voxpost' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
