"""The entry point of `voxpost-tools`."""

import os
import sys

from voxpost.cli.console import print_error
from voxpost.cli.dispatch import dispatch
from voxpost_tools import commands

ABOUT = "Trains, evaluates and benchmarks Voxpost's models, and reproduces its five papers."


def main(argv: list[str] | None = None) -> int:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    try:
        return dispatch("voxpost-tools", ABOUT, commands, sys.argv[1:] if argv is None else argv)
    except ModuleNotFoundError as error:
        print_error(f'this needs {error.name}: in the checkout, run pip install ".[tools,peers]"')
        return 1
