"""Delivering a stream to its target, so that no reader can hold up live audio.

A recording loses nothing by waiting for a slow reader. The microphones cannot wait, so each
reader has a thread and a backlog, and loses what it is too late for.
"""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Literal

from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import check_target, new_file
from voxpost.base.timing import RATE
from voxpost.cli import console
from voxpost.cli.targets import Target

#: No live source gets this far ahead of the clock, whatever it had buffered at the start.
RECORDING_LEAD_S = 3.0
#: How long a recording waits for a listener that takes nothing.
TCP_PATIENCE_S = 2.0
PARTING_S = 1.0
RETRY_S = 0.5

Write = Callable[[bytes], object]


class Pace:
    """Whether the input is live. A pipe may be either: it is until it has outrun the clock."""

    def __init__(self, source: Literal["card", "pipe", "file"]) -> None:
        self.source, self.is_live = source, source != "file"
        #: The user has ended the run, and is waiting for it.
        self.is_interrupted = False
        self.lost_stdout = False
        self._samples = 0
        self._began_s: float | None = None

    @property
    def stream_s(self) -> float:
        """How much has come in, gaps included."""
        return self._samples / RATE

    def advance(self, samples: int) -> None:
        now_s = time.monotonic()
        self._began_s = self._began_s or now_s
        self._samples += samples
        if self.source == "pipe" and self.stream_s - (now_s - self._began_s) > RECORDING_LEAD_S:
            self.is_live = False

    def lose_stdout(self) -> None:
        """A file can be run again. Other input cannot, so its run first finishes its outputs."""
        if self.source == "file":
            raise BrokenPipeError
        self.lost_stdout = True


def open_outlet(
    target: Target,
    header: bytes,
    pace: Pace,
    backlog_s: float,
    *,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
) -> AbstractContextManager[Write]:
    """Each write is kept or lost whole. Each new reader is first given `header`."""
    if target.kind != "file":
        return _Outlet(target, header, pace, backlog_s)
    if pace.source == "file":
        return whole_file(target.path, header, overwrite, inputs)
    check_target(target.path, overwrite=overwrite, inputs=inputs)
    return _growing_file(target, header)


@contextmanager
def blocking_outlet(target: Target, header: bytes) -> Iterator[Write]:
    """Waits for its reader, as any filter does."""
    descriptor = _opened(target)
    try:
        _write_all(descriptor, header)
        yield lambda data: _write_all(descriptor, data)
    finally:
        os.close(descriptor)


@contextmanager
def whole_file(
    path: Path, header: bytes, overwrite: bool, inputs: Iterable[Path]
) -> Iterator[Write]:
    with new_file(path, overwrite=overwrite, inputs=inputs) as draft, draft.open("wb") as file:
        file.write(header)
        yield file.write


@contextmanager
def _growing_file(target: Target, header: bytes) -> Iterator[Write]:
    """For `tail -f` to follow. It is opened late, so a run that cannot start replaces nothing."""
    with ExitStack() as stack:
        opened = cache(lambda: stack.enter_context(blocking_outlet(target, header)))
        yield lambda data: opened()(data)


class _Outlet:
    """A FIFO or a listener that loses its reader is tried again. Standard output ends the run."""

    def __init__(self, target: Target, header: bytes, pace: Pace, backlog_s: float) -> None:
        self._target, self._header, self._pace, self._backlog_s = target, header, pace, backlog_s
        self._changed = threading.Condition()
        #: Each write with the stream's time at which it was made. The first may be half sent.
        self._backlog: deque[tuple[float, bytes]] = deque()
        self._reader: Literal["awaited", "present", "behind", "gone"] = "awaited"
        self._is_closed = False
        self._error: Exception | None = None

    def __enter__(self) -> Write:
        # With nobody listening, a file's whole run would be for nothing.
        must_connect = self._target.kind == "tcp" and self._pace.source == "file"
        descriptor = _opened(self._target) if must_connect else None
        threading.Thread(target=self._run, args=[descriptor], name="outlet", daemon=True).start()
        return self._offer

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._changed:
            if not failure:
                self._wait_for_reader(math.inf, self._last_patience_s())
            self._is_closed = True
            self._changed.notify_all()

    def _offer(self, data: bytes) -> None:
        now_s = self._pace.stream_s
        with self._changed:
            patience_s = 0 if self._pace.is_live else self._recording_patience_s()
            self._wait_for_reader(now_s - self._backlog_s, patience_s)
            if data and self._reader != "gone":
                self._backlog.append((now_s, data))
                self._changed.notify_all()

    def _recording_patience_s(self) -> float | None:
        """A pipe's reader is waited for without end, as by any program that writes to one."""
        return TCP_PATIENCE_S if self._target.kind == "tcp" else None

    def _last_patience_s(self) -> float | None:
        if self._pace.source != "card" or self._target.kind == "tcp":
            return self._recording_patience_s()
        is_hurried = self._pace.is_interrupted or self._reader == "awaited"
        return PARTING_S if is_hurried else self._backlog_s

    def _wait_for_reader(self, until_s: float, patience_s: float | None) -> None:
        """Until it has taken all that is older, or else has lost it for making no progress."""
        while self._backlog and self._backlog[0][0] < until_s:
            if self._reader == "behind" or not self._changed.wait(patience_s):
                self._fall_behind()
        if isinstance(self._error, ConnectionError):
            self._pace.lose_stdout()
        elif self._error:
            raise self._error

    def _fall_behind(self) -> None:
        if self._reader != "behind":
            console.print_error(f"{self._target}: is not read fast enough, and misses a part")
        self._reader = "behind"
        self._backlog.clear()

    def _run(self, descriptor: int | None) -> None:
        while not (self._is_closed or self._error):
            try:
                self._serve(self._target.open() if descriptor is None else descriptor)
            except OSError as error:
                self._lose_reader(error)
                time.sleep(RETRY_S)
            descriptor = None

    def _serve(self, descriptor: int) -> None:
        try:
            self._reader = "present"
            _write_all(descriptor, self._header)
            while entry := self._oldest():
                _write_all(descriptor, entry[1])
                self._mark_sent(entry)
        finally:
            os.close(descriptor)

    def _oldest(self) -> tuple[float, bytes] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._backlog or self._is_closed)
            return None if self._is_closed else self._backlog[0]

    def _mark_sent(self, entry: tuple[float, bytes]) -> None:
        with self._changed:
            if self._backlog and self._backlog[0] is entry:
                self._backlog.popleft()
                if not self._backlog:
                    self._reader = "present"
            self._changed.notify_all()

    def _lose_reader(self, error: OSError) -> None:
        kind = self._target.kind
        with self._changed:
            if kind != "tcp" and not isinstance(error, ConnectionError):
                self._error = VoxpostError(f"{self._target}: {_why(error)}")
            elif kind == "stdout":
                self._error = error
            elif self._reader != "gone" and not self._is_closed:
                console.print_error(f"{self._target}: {_why(error)}; going on, and trying again")
            self._reader = "gone"
            self._backlog.clear()
            self._changed.notify_all()


def _opened(target: Target) -> int:
    try:
        return target.open()
    except OSError as error:
        raise VoxpostError(f"{target}: {_why(error)}") from error


def _why(error: OSError) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "nothing is listening there"
    if isinstance(error, ConnectionError):
        return "its reader has gone"
    return error.strerror or str(error)


def _write_all(descriptor: int, data: bytes) -> None:
    left = memoryview(data)
    while left:
        left = left[os.write(descriptor, left) :]
