"""Running the service as a process of its own, under systemd or in a terminal."""

import logging
import os
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from voxpost.audio.detection import NoBoardError
from voxpost.errors import VoxpostError, describe
from voxpost.service.control import AlreadyRunningError, control_socket
from voxpost.service.hub import Hub
from voxpost.service.loop import Service
from voxpost.service.notify import Notifier
from voxpost.service.protocol import Message
from voxpost.service.setup import Setup
from voxpost.service.states import bare_status

log = logging.getLogger(__name__)

RETRY_S = 1.0


def serve(load_setup: Callable[[], Setup]) -> None:
    """Until SIGTERM or SIGINT."""
    # Taken out of the environment, so that amixer does not inherit it.
    notifier = Notifier(os.environ.pop("NOTIFY_SOCKET", None))
    with ExitStack() as stack:
        service = _start(load_setup, notifier, stack)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: service.stop())
        service.run()


def _start(load_setup: Callable[[], Setup], notifier: Notifier, stack: ExitStack) -> Service:
    """Under systemd, what prevents a start is a state that `status` shows, not a crash loop."""
    logged = None
    while True:
        try:
            return stack.enter_context(Service(load_setup(), notifier))
        except (VoxpostError, OSError) as error:
            if not notifier.enabled:
                raise
            state = (
                "no_card" if isinstance(error, NoBoardError) else "cannot_start",
                describe(error),
            )
        if state != logged:
            log.error("%s: %s", *(logged := state))
        notifier.ready()
        notifier.state(*state)
        notifier.feed_watchdog()
        _stand_by(*state)


def _stand_by(state: str, reason: str) -> None:
    def answer(request: Message) -> Message:
        # Each retry reads the settings again, so a restart has nothing to add.
        if request["command"] not in ("status", "restart"):
            raise VoxpostError(f"the service cannot start: {reason}")
        return bare_status(state, reason)

    with ExitStack() as stack:
        with suppress(AlreadyRunningError):
            stack.enter_context(control_socket(answer, Hub()))
        time.sleep(RETRY_S)
