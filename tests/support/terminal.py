"""A command in a real terminal of 80 by 24, kept by a tmux server of its own."""

import itertools
import shlex
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.commands import VOXPOST
from tests.support.microphone import wait_until


class Terminal:
    _numbers = itertools.count()

    def __init__(self, folder):
        self._folder = folder
        # A new name each time: `kill-server` returns while the server still holds its socket.
        # A relative one, because a socket's path may hold only 107 bytes.
        self._socket = f"tmux{next(self._numbers)}.sock"

    def tmux(self, *arguments):
        command = ["tmux", "-S", self._socket, "-f", "/dev/null", *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True)
        if done.returncode:
            pytest.fail(f"tmux {arguments[0]}: {done.stderr}")
        return done.stdout

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", "-S", "-", *options)

    def wait_for(self, words, times=1):
        """The screen, once it has shown these words so many times, however they were folded."""
        try:
            wait_until(lambda: " ".join(self.screen().split()).count(words) >= times, 60)
        except AssertionError:
            pytest.fail(f"no {words!r} in:\n{self.screen()}")
        return self.screen()

    def type(self, *keys):
        self.tmux("send-keys", *keys)


@contextmanager
def in_terminal(folder, *arguments):
    if not shutil.which("tmux"):
        pytest.skip("needs tmux")
    terminal = Terminal(folder)
    command = shlex.join([*VOXPOST, *map(str, arguments)])
    line = f"trap : INT; {command}; echo exit status $?; exec sleep 600"
    terminal.tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", line)
    try:
        yield terminal
    finally:
        terminal.tmux("kill-server")
