"""Where a command's stream can go: a file, standard output, a FIFO, or a TCP listener."""

import argparse
import os
import stat
import sys
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TextIO
from urllib.parse import urlsplit

from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import is_present

STDOUT_DESCRIPTOR = 1
CONNECT_TIMEOUT_S = 3.0
#: Left to itself, the kernel would queue minutes of old bearings for a slow client.
SEND_BUFFER_BYTES = 64 << 10

Kind = Literal["file", "stdout", "pipe", "tcp"]


@dataclass(frozen=True)
class Target:
    """A `pipe` is a FIFO or a device. `stdout` is that by any name, such as /dev/stdout."""

    name: str
    kind: Kind
    #: Equal for two names of one place.
    identity: Hashable

    def __str__(self) -> str:
        return "standard output" if self.name == "-" else self.name

    @property
    def path(self) -> Path:
        return Path(self.name)

    def open(self) -> int:
        """A descriptor of the caller's own. For a FIFO, this waits for a reader."""
        if self.kind == "stdout":
            return os.dup(STDOUT_DESCRIPTOR)
        if self.kind == "file":
            return os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
        if self.kind == "pipe":
            return os.open(self.path, os.O_WRONLY)
        return _connect(_address(self.name))


def target(text: str) -> Target:
    """The type of an option."""
    if not text:
        raise argparse.ArgumentTypeError("the name is empty")
    if "://" in text:
        return Target(text, "tcp", _address(text))
    if text == "-":
        return Target(text, "stdout", _stream_identity(sys.stdout))
    if not is_present(path := Path(text)):
        return Target(text, "file", path.resolve())
    status = path.stat()
    identity = status.st_dev, status.st_ino
    if identity == _stream_identity(sys.stdout):
        return Target(text, "stdout", identity)
    is_pipe = stat.S_ISFIFO(status.st_mode) or stat.S_ISCHR(status.st_mode)
    return Target(text, "pipe" if is_pipe else "file", identity)


def check_apart(targets: Iterable[Target], source: Path | None) -> None:
    """No two may be one place, and none may be the input."""
    seen: set[Hashable] = set()
    for each in targets:
        if each.identity in seen:
            raise VoxpostError(f"{each}: cannot take two streams; give each its own place")
        seen.add(each.identity)
        if source and each.kind != "tcp" and each.identity == _input_identity(source):
            raise VoxpostError(f"{each}: is also the input; choose another name")


def check_fit_for_audio(destination: Target) -> None:
    if destination.kind == "stdout" and sys.stdout.isatty():
        raise VoxpostError("audio cannot go to a terminal; pipe it to a program, or name a file")
    if destination.identity == _journal_identity():
        raise VoxpostError("audio must not go into the journal; send it to a FIFO or a file")


def free_stream(targets: Collection[Target]) -> TextIO | None:
    """Where text can be printed so that it enters none of these, if anywhere."""
    taken = {each.identity for each in targets}
    return next((s for s in (sys.stdout, sys.stderr) if _stream_identity(s) not in taken), None)


@contextmanager
def printing_beside(targets: Collection[Target]) -> Iterator[None]:
    """Meanwhile, what is printed goes to the free stream, or nowhere."""
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(free_stream(targets) or nowhere):
        yield


def is_journal(stream: TextIO) -> bool:
    return _stream_identity(stream) == _journal_identity()


def _connect(address: tuple[str, int]) -> int:
    import socket  # most runs need none

    connection = socket.create_connection(address, CONNECT_TIMEOUT_S)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
    connection.setblocking(True)
    return connection.detach()


def _address(url: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme == "tcp" and parts.hostname and parts.port and parts.path in ("", "/"):
            parts.hostname.encode("idna")
            return parts.hostname, parts.port
    raise argparse.ArgumentTypeError("write a listener's address as tcp://HOST:PORT")


def _stream_identity(stream: TextIO) -> Hashable:
    try:
        status = os.fstat(stream.fileno())
    except OSError:  # a caller has put a buffer in its place
        return id(stream)
    return status.st_dev, status.st_ino


def _input_identity(source: Path) -> Hashable:
    """None for a socket or a device, which can rightly be both read and written."""
    with suppress(OSError):
        status = os.fstat(0) if str(source) == "-" else source.stat()
        if stat.S_ISREG(status.st_mode) or stat.S_ISFIFO(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def _journal_identity() -> Hashable:
    """systemd says which stream is its journal."""
    numbers = os.environ.get("JOURNAL_STREAM", "").split(":")
    return tuple(int(number) for number in numbers if number.isdecimal())
