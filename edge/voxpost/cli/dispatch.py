"""Runs the command that the arguments name, from a package that has one module a command."""

import argparse
import os
import signal
import sys
import warnings
from importlib import import_module
from pathlib import Path
from types import ModuleType

from voxpost import __version__
from voxpost.base.errors import VoxpostError, describe
from voxpost.cli.console import print_error


class _HelpFormatter(argparse.HelpFormatter):
    """Folds a docstring's prose, and leaves alone the paragraphs that have indented lines."""

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        fold = super()._fill_text
        parts = text.split("\n\n")
        return "\n\n".join(part if "\n " in part else fold(part, width, indent) for part in parts)


def dispatch(program: str, about: str, commands: ModuleType, argv: list[str]) -> int:
    """The exit status: 0 for success, 1 for a named fault, 2 for wrong usage."""
    _replace_closed_streams()
    warnings.showwarning = lambda message, *_: print_error(str(message))
    try:
        status = _run(program, about, commands, argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Otherwise Python complains when it flushes again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (VoxpostError, OSError) as error:
        print_error(describe(error))
        return 1
    except MemoryError:
        print_error("there is not enough memory")
        return 1
    return status


def _replace_closed_streams() -> None:
    """Otherwise the next file opened would take a closed stream's number, and its output."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), "w" if number else "r"))


def _run(program: str, about: str, commands: ModuleType, argv: list[str]) -> int:
    folder = Path(commands.__path__[0])
    files = {tuple(file.stem.split("_")): file for file in sorted(folder.glob("[a-z]*.py"))}
    words = next((words for words in files if tuple(argv[: len(words)]) == words), None)
    if words is None:
        return _overview(program, about, files, argv)
    # Only the chosen command is imported: start-up is most of a short command's time.
    command = import_module(f"{commands.__name__}.{files[words].stem}")
    parser = argparse.ArgumentParser(
        prog=" ".join((program, *words)),
        description=command.__doc__,
        formatter_class=_HelpFormatter,
    )
    command.add_arguments(parser)
    return int(command.run(parser.parse_args(argv[len(words) :])))


def _overview(program: str, about: str, files: dict[tuple[str, ...], Path], argv: list[str]) -> int:
    import ast
    import difflib
    import textwrap

    names = {" ".join(words): file for words, file in files.items()}
    if argv == ["--version"]:
        print(program, __version__)
        return 0
    typed = " ".join(word for word in argv[:2] if word not in ("-h", "--help", "help"))
    listed = [name for name in names if not typed or name.split()[0] == typed]
    if not listed:
        nearest = difflib.get_close_matches(typed, names, n=1, cutoff=0.4)
        hint = f"did you mean `{nearest[0]}`?" if nearest else f"see `{program} --help`"
        print_error(f"there is no command `{typed}`; {hint}")
        return 2
    print(f"usage: {program} COMMAND [options]\n\n{about}\n")
    width = max(map(len, listed)) + 4
    for name in listed:
        summary = (ast.get_docstring(ast.parse(names[name].read_bytes())) or "").split("\n\n")[0]
        label = f"  {name}".ljust(width)
        print(textwrap.fill(summary, 79, initial_indent=label, subsequent_indent=" " * width))
    print(f"\n`{program} COMMAND --help` shows a command's options and an example.")
    return 0
