"""Handing messages to subscribers without ever waiting for one."""

import threading
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from voxpost.base.errors import VoxpostError
from voxpost.service.wire import MAX_BACKLOG_BYTES, Message, encode


class Subscriber:
    def __init__(self, topics: Collection[str]) -> None:
        self.topics = topics
        self._lines: deque[bytes] = deque()
        self._backlog_bytes = 0
        self._waiting_skippable: bytes | None = None
        self._end: str | None = None
        self._changed = threading.Condition()

    def offer(self, line: bytes, *, skippable: bool) -> None:
        with self._changed:
            if self._end or (skippable and self._waiting_skippable):
                return
            if skippable:
                self._waiting_skippable = line
            self._backlog_bytes += len(line)
            self._lines.append(line)
            if self._backlog_bytes > MAX_BACKLOG_BYTES:
                self._lines.clear()
                self._end = "this command fell too far behind the service"
            self._changed.notify()

    def end(self, reason: str) -> None:
        with self._changed:
            self._end = reason
            self._changed.notify()

    def next_line(self, timeout_s: float) -> bytes:
        """The next line, or nothing if none comes in time. Raises once the subscription ends."""
        with self._changed:
            self._changed.wait_for(lambda: self._lines or self._end, timeout_s)
            if self._lines:
                self._backlog_bytes -= len(line := self._lines.popleft())
                if line is self._waiting_skippable:
                    self._waiting_skippable = None
                return line
            if self._end:
                raise VoxpostError(self._end)
            return b""


class Hub:
    def __init__(self) -> None:
        # Replaced whole at each change, so that publishing needs no lock.
        self._subscribers: tuple[Subscriber, ...] = ()
        self._lock = threading.Lock()

    @contextmanager
    def subscription(self, topics: Collection[str]) -> Iterator[Subscriber]:
        subscriber = Subscriber(topics)
        with self._lock:
            self._subscribers += (subscriber,)
        try:
            yield subscriber
        finally:
            with self._lock:
                self._subscribers = tuple(s for s in self._subscribers if s is not subscriber)

    def wants(self, topic: str) -> bool:
        return any(topic in subscriber.topics for subscriber in self._subscribers)

    def publish(self, topic: str, message: Message) -> None:
        """A subscriber with a snapshot still unread misses the next, which says much the same."""
        if subscribers := [s for s in self._subscribers if topic in s.topics]:
            line = encode(message)
            for subscriber in subscribers:
                subscriber.offer(line, skippable=topic == "snapshots")

    def close(self) -> None:
        for subscriber in self._subscribers:
            subscriber.end("the service has stopped")
