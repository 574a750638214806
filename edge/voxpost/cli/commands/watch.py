"""Watch the microphones, the talkers and the events, live.

On a terminal it draws meters and a compass; q quits. Into a pipe it prints the
events alone, one to a line. With --json it prints the events and snapshots.

example:
  voxpost watch
"""

import argparse
import math
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from voxpost.base.errors import VoxpostError
from voxpost.cli import console, options
from voxpost.cli.views import events as event_view
from voxpost.cli.views.fullscreen import full_screen
from voxpost.cli.views.session import session_words
from voxpost.cli.views.terminal import is_screen, labelled, typed
from voxpost.cli.views.watch import frame
from voxpost.service.client import Subscription, open_service
from voxpost.service.wire import Message

FRAME_S = 0.2
RECENT_EVENTS = 50
COLUMN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("--seconds", type=options.number_from(0), default=math.inf, help="stop after this long")
    console.add_json_option(parser)
    options.add_card_options(parser)


def run(args: argparse.Namespace) -> int:
    with (
        open_service(args.board, args.array, args.device) as client,
        client.subscribe("events", "snapshots") as subscription,
    ):
        if not (status := client.status())["board"]:
            raise VoxpostError(f"the service cannot start: {status['reason']}")
        messages = _messages(subscription, status, args.seconds)
        if is_screen() and not args.json:
            _draw(messages)
        else:
            _print(messages, as_json=args.json)
    return 0


def _messages(subscription: Subscription, status: Message, seconds: float) -> Iterator[Message]:
    """Every event, and a snapshot for each frame. Skipping the rest lets a slow link catch up."""
    end_s, frame_due_s = time.monotonic() + seconds, 0.0
    latest = {"event": "snapshot", **status}
    while (now_s := time.monotonic()) < end_s:
        if now_s >= frame_due_s:
            yield latest
            frame_due_s = time.monotonic() + FRAME_S
        if (message := subscription.poll() or latest)["event"] == "snapshot":
            latest = message
        else:
            yield message


def _draw(messages: Iterator[Message]) -> None:
    recent: deque[str] = deque(maxlen=RECENT_EVENTS)
    with full_screen() as screen, suppress(EOFError):
        for message in messages:
            if message["event"] != "snapshot":
                recent.extend(_entry(message).splitlines())
                continue
            screen.draw(partial(frame, message, list(recent)))
            if sys.stdin.isatty() and "q" in (typed() or ""):
                return


def _print(messages: Iterator[Message], *, as_json: bool) -> None:
    for message in messages:
        text = "" if message["event"] == "snapshot" else _entry(message)
        if text or as_json:
            console.show(message, text, as_json=as_json)


def _entry(message: Message) -> str:
    of_service = message["event"] in ("session", "state", "error")
    words = session_words(message, "")[0] if of_service else event_view.details(message)
    return labelled(time.strftime("%H:%M:%S"), words, COLUMN) if words else ""
