"""The entry point of `voxpost`."""

import os
import sys

from voxpost.cli import commands
from voxpost.cli.dispatch import dispatch

ABOUT = "Finds who is talking, screens a held vowel, and denoises speech."


def main(argv: list[str] | None = None) -> int:
    # Before numpy loads: our matrices are small, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    return dispatch("voxpost", ABOUT, commands, sys.argv[1:] if argv is None else argv)
