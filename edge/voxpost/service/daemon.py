"""Running the service as a process of its own, under systemd or in a terminal."""

import logging
import os
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

from voxpost.audio.detection import NoBoardError
from voxpost.base.errors import VoxpostError, describe
from voxpost.base.machine import share_one_heap
from voxpost.service.control import AlreadyRunningError, control_socket
from voxpost.service.hub import Hub
from voxpost.service.loop import Service
from voxpost.service.states import bare_status
from voxpost.service.systemd import Notifier
from voxpost.service.wire import Message
from voxpost.settings.setup import Setup

log = logging.getLogger(__name__)

RETRY_S = 1.0


def serve(load_setup: Callable[[], Setup]) -> None:
    """Until SIGTERM or SIGINT."""
    share_one_heap()
    # Taken out of the environment, so that amixer does not inherit it.
    notifier = Notifier(os.environ.pop("NOTIFY_SOCKET", None))
    with ExitStack() as stack:
        service = _start(load_setup, notifier, stack)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: service.stop())
        service.run()


def _start(load_setup: Callable[[], Setup], notifier: Notifier, stack: ExitStack) -> Service:
    """Under systemd, what prevents a start is a state that `status` shows, not a crash loop."""
    with closing(_Standby(notifier)) as standby:
        while True:
            try:
                service = Service(load_setup(), notifier)
                standby.close()
                return stack.enter_context(service)
            except (VoxpostError, OSError) as error:
                if not notifier.enabled:
                    raise
                state = "no_card" if isinstance(error, NoBoardError) else "cannot_start"
                standby.report(state, describe(error))
            time.sleep(RETRY_S)


class _Standby:
    """Answers for a service that cannot start yet."""

    def __init__(self, notifier: Notifier) -> None:
        self._notifier = notifier
        self._state = ("", "")
        self._socket: ExitStack | None = None

    def report(self, state: str, reason: str) -> None:
        if (state, reason) != self._state:
            log.error("%s: %s", state, reason)
        self._state = (state, reason)
        if not self._socket:
            with suppress(AlreadyRunningError), ExitStack() as stack:
                stack.enter_context(control_socket(self._answer, Hub()))
                self._socket = stack.pop_all()
        self._notifier.ready()
        self._notifier.state(state, reason)
        self._notifier.feed_watchdog()

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def _answer(self, request: Message) -> Message:
        # Each retry reads the settings again, so a restart has nothing to add.
        if request["command"] not in ("status", "restart"):
            raise VoxpostError(f"the service cannot start: {self._state[1]}")
        return bare_status(*self._state)
