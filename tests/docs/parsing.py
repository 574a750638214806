"""Checking a command without running it, by the parser that would read it."""

import argparse
import re
import shlex
import subprocess
import sys
from importlib import import_module
from unittest import mock

from tests.docs.manual import ROOT

MAINS = {"voxpost": "voxpost.cli.main", "voxpost-tools": "voxpost_tools.main"}
#: Prose may name a command or an option and leave its arguments out.
LEFT_OUT = re.compile(r"required|expected \w+( \w+)* arguments?")


class _ParsedError(Exception):
    """Stops a command before it runs."""


def parse_ours(line, *, whole=True):
    """Every call of `voxpost` or `voxpost-tools` in a line of shell."""
    for program, rest in re.findall(r"(?<![\w.-])(voxpost(?:-tools)?) ([^|<>&;#]*)", line):
        _parse_call(program, shlex.split(rest), whole=whole)


def _parse_call(program, words, *, whole):
    def parse_and_stop(parser, arguments):
        for option in (word for word in arguments if re.match("--?[a-z]", word)):
            assert re.search(rf" {option}\b(?!-)", parser.format_help()), f"no option {option}"
        with mock.patch.object(parser, "error", side_effect=ValueError) as error:
            try:
                _, unknown = parser.parse_known_args(arguments)
                assert not unknown, f"unknown arguments {unknown}"
            except ValueError:
                (fault,) = error.call_args.args
                is_placeholder = re.search(r"'([A-Z]+'|\$)", fault)
                assert is_placeholder or (not whole and LEFT_OUT.search(fault)), fault
        raise _ParsedError

    if words[:1] == ["COMMAND"] or "--help" in words[1:]:
        return
    with mock.patch.object(argparse.ArgumentParser, "parse_args", parse_and_stop):
        try:
            status = import_module(MAINS[program]).main(words)
        except _ParsedError:
            return
    assert status == 0, f"there is no command {program} {words}"  # 0 is a list of commands


def parse_bootstrap(line):
    (job,) = re.findall(r"\./bootstrap (\w+)", line)
    assert re.search(rf"^{job}\)$", (ROOT / "bootstrap").read_text(), re.MULTILINE), line


def parse_pip(line):
    """pip reads every option before it comes to --help."""
    words = shlex.split(line, comments=True)[1:]
    subprocess.run([sys.executable, "-m", "pip", *words, "--help"], check=True, capture_output=True)


def parse_paths(line):
    paths = re.findall(r"\b(?:tests|edge)/\S+", line)
    assert paths
    assert all((ROOT / path).exists() for path in paths), line


def parse_shell(line):
    subprocess.run(["bash", "-n", "-c", line], check=True)
