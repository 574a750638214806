"""One opening of an ALSA capture device."""

import ctypes
import errno
import functools
import os
import select
from types import ModuleType
from typing import Any

import numpy as np

from voxpost.audio.boards import Board
from voxpost.base.arrays import Floats
from voxpost.base.errors import StateError, VoxpostError
from voxpost.base.timing import RATE

BUFFER_FRAMES = 2 * RATE
SAMPLE_TYPES = {"S16_LE": "<i2", "S32_LE": "<i4"}

# pyalsaaudio gives an error's text but not its number.
STATE_BY_ERROR = {
    os.strerror(errno.EBUSY): "busy",
    os.strerror(errno.ENODEV): "no_card",
    os.strerror(errno.ENOENT): "no_card",
    os.strerror(errno.EACCES): "no_access",
    os.strerror(errno.EPERM): "no_access",
}

_IGNORE_MESSAGE = ctypes.CFUNCTYPE(None)(lambda: None)


class CardError(StateError):
    """The card gives no audio."""


class OverrunError(Exception):
    """The card's buffer filled and samples were lost. Reading can go on."""


@functools.cache
def alsa() -> ModuleType:
    try:
        import alsaaudio
    except ImportError as error:
        raise VoxpostError("live capture needs pyalsaaudio: install voxpost[device]") from error
    # libasound prints each failure, which would put a line in the journal at every retry.
    ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(_IGNORE_MESSAGE)
    module: ModuleType = alsaaudio
    return module


class Pcm:
    """Opens `device` exactly as the board needs it, or raises CardError."""

    def __init__(self, device: str, board: Board) -> None:
        self._device, self._channels = device, board.channels
        self._pcm, self.info = _open_checked(device, board)
        self._type = np.dtype(SAMPLE_TYPES[self.info["format_name"]])
        self._scale = np.float32(2.0 ** (1 - 8 * self._type.itemsize))
        self._poll = select.poll()
        self._descriptors = self._pcm.polldescriptors()
        for descriptor, events in self._descriptors:
            self._poll.register(descriptor, events)

    def read(self) -> Floats:
        """What has arrived, up to one period, as (samples, channels). It never waits."""
        try:
            frames, data = self._pcm.read()
        except alsa().ALSAAudioError as error:
            raise _card_error(error, self._device, "stopped") from None
        if frames < 0:
            raise OverrunError
        samples: Floats = np.frombuffer(data, self._type).astype(np.float32)
        samples *= self._scale
        return samples.reshape(-1, self._channels)

    def wait(self, timeout_s: float) -> None:
        ready = dict(self._poll.poll(timeout_s * 1000))
        try:
            # Plugins clear their timers in this call; without it, poll would never sleep.
            self._pcm.polldescriptors_revents(
                [(descriptor, ready.get(descriptor, 0)) for descriptor, _ in self._descriptors]
            )
        except alsa().ALSAAudioError as error:
            raise _card_error(error, self._device, "stopped") from None

    def waiting_frames(self) -> int:
        """Frames captured and not yet read; negative after an overrun."""
        return int(self._pcm.avail())

    def close(self) -> None:
        self._pcm.close()


def _open_checked(device: str, board: Board) -> tuple[Any, dict[str, Any]]:
    """pyalsaaudio silently replaces what a card refuses, so read the settings back."""
    for sample_format in board.card.formats:
        pcm = _open(device, board, sample_format)
        info = pcm.info()
        got = (info["channels"], info["format_name"], info["rate"])
        if got == (board.channels, sample_format, RATE):
            return pcm, info
        pcm.close()
    raise CardError(
        "wrong_format",
        f"{device} gives {got[0]} channels of {got[1]} at {got[2]} Hz, but {board.name} needs "
        f"{board.channels} of {' or '.join(board.card.formats)} at {RATE} Hz; "
        "check the board's name and its firmware",
    )


def _open(device: str, board: Board, sample_format: str) -> Any:
    library = alsa()
    try:
        # A blocking open would hang on a busy card, and a blocking read on a stalled one.
        return library.PCM(
            library.PCM_CAPTURE,
            library.PCM_NONBLOCK,
            device=device,
            rate=RATE,
            channels=board.channels,
            format=getattr(library, f"PCM_FORMAT_{sample_format}"),
            periodsize=board.card.period_frames,
            periods=BUFFER_FRAMES // board.card.period_frames,
        )
    except library.ALSAAudioError as error:
        raise _card_error(error, device, "cannot be opened") from None


def _card_error(error: Exception, device: str, what: str) -> CardError:
    cause = str(error).partition(" [")[0]
    state = STATE_BY_ERROR.get(cause, "card_error")
    if cause == os.strerror(errno.ENOENT):
        cause = "ALSA has no device of that name (see arecord -L)"
    advice = "; join the group audio" if state == "no_access" else ""
    return CardError(state, f"the sound card {device} {what}: {cause}{advice}")
