"""What `run` feeds the pipeline: the sound card, or the first seconds of any source."""

import math
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from voxpost.audio.boards import Board
from voxpost.audio.capture import Block, Capture, CaptureStatus, Gap
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.cli import console
from voxpost.service.client import service_status
from voxpost.settings.schema import MicrophoneSettings

Source = Iterable[Floats | Gap]


@contextmanager
def live_source(board: Board, settings: MicrophoneSettings) -> Iterator[Source]:
    """Ctrl-C is how a live run ends, so it ends the stream and loses nothing."""
    with Capture(board, settings.device, settings.clock_tolerance_percent) as capture:
        endings = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            endings.append(signal.SIGHUP)
        usual = [signal.signal(ending, lambda *_: capture.stop()) for ending in endings]
        try:
            yield _trusted(capture)
        finally:
            for ending, handler in zip(endings, usual, strict=True):
                signal.signal(ending, handler)


def first_seconds(source: Source, seconds: float) -> Source:
    left = seconds * RATE
    for item in source:
        if isinstance(item, Gap):
            left -= item.lost_samples
            yield item
        else:
            yield item if len(item) <= left else item[: math.ceil(left)]
            left -= len(item)
        if left <= 0:
            return


def _trusted(capture: Capture) -> Source:
    """A card that never worked is an error. One that stops is waited for."""
    state = "starting"
    for item in capture:
        if isinstance(item, CaptureStatus):
            if item.state not in (state, "running"):
                _report_fault(item, at_start=state == "starting")
            state = item.state
        elif not isinstance(item, Block):
            yield item
        elif item.trusted:
            yield item.microphones


def _report_fault(status: CaptureStatus, *, at_start: bool) -> None:
    if not at_start:
        console.print_error(f"{status.reason}; waiting for it")
    elif status.state == "busy" and service_status():
        raise VoxpostError("the service holds the sound card; `voxpost watch` shows what it hears")
    else:
        raise VoxpostError(status.reason)
