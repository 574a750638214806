"""Telling systemd that the service is ready, alive, and in what state (sd_notify's protocol)."""

import os
import socket
import time
from contextlib import suppress

WATCHDOG_FEEDS_PER_TIMEOUT = 4


class Notifier:
    """Does nothing unless `address`, the value of NOTIFY_SOCKET, is given."""

    def __init__(self, address: str | None = None) -> None:
        self.enabled = bool(address)
        # A leading @ stands for the abstract namespace.
        self._address = "\0" + address[1:] if address and address[0] == "@" else address
        timeout_s = int(os.environ.get("WATCHDOG_USEC") or 60e6) / 1e6
        self._interval_s = timeout_s / WATCHDOG_FEEDS_PER_TIMEOUT
        self._next_feed_s = 0.0

    def ready(self) -> None:
        self._send("READY=1")

    def state(self, state: str, reason: str) -> None:
        self._send(" ".join(f"STATUS={state}{reason and ': '}{reason}".split()))

    def feed_watchdog(self) -> None:
        if (now_s := time.monotonic()) >= self._next_feed_s:
            self._next_feed_s = now_s + self._interval_s
            self._send("WATCHDOG=1")

    def _send(self, message: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.settimeout(1)
                sender.sendto(message.encode(errors="replace"), self._address)
