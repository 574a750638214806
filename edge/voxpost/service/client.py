"""Talking to the service. This module loads no numpy, so that `status` starts quickly."""

import base64
import json
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.service import wire
from voxpost.service.wire import Message
from voxpost.settings.paths import JOIN_GROUP, runtime_folder

if TYPE_CHECKING:
    from voxpost.base.arrays import Floats

REPLY_TIMEOUT_S = 20.0
SETTLE_TIMEOUT_S = 10.0


class NotRunningError(VoxpostError):
    pass


class Subscription:
    """Iterate over it for messages. Each has `event`: a kind of event, or its topic's name."""

    def __init__(self, lines: BinaryIO) -> None:
        self._lines = lines

    def __iter__(self) -> Iterator[Message]:
        while True:
            if message := self.poll():
                yield message

    def poll(self) -> Message | None:
        """The next message, or None after about half a second with none."""
        return _receive(self._lines)


class Client:
    """`local` is true when the service runs inside this command, and so ends with it."""

    def __init__(self, timeout_s: float = REPLY_TIMEOUT_S, *, local: bool = False) -> None:
        self.local = local
        self._folder, self._timeout_s = runtime_folder(), timeout_s

    def request(self, command: str, **arguments: Any) -> Message:
        """The service's reply. A refusal is raised as VoxpostError."""
        with self._exchange({"command": command, **arguments}) as (reply, _):
            return reply

    def status(self) -> Message:
        return self.request("status")

    def settled_status(self) -> Message:
        """The status, once the first attempt to open the card has had its outcome."""
        deadline_s = time.monotonic() + SETTLE_TIMEOUT_S
        while (status := self.status())["state"] == "starting" and time.monotonic() < deadline_s:
            time.sleep(0.02)
        return status

    @contextmanager
    def subscribe(self, *topics: str) -> Iterator[Subscription]:
        """Everything on these of `wire.TOPICS`, from the moment that the block starts."""
        with self._exchange({"command": "subscribe", "topics": topics}) as (_, lines):
            yield Subscription(lines)

    def audio_blocks(self, seconds: float) -> "Iterator[tuple[Floats, Message]]":
        """Raw (samples, channels) blocks that add up to `seconds`, each with its message.

        Every channel of the card is there, with any slip undone. The message says whether the
        block comes `after_gap`, whether it is `trusted`, and which `opening` it belongs to.
        """
        wanted = round(seconds * RATE)
        with self.subscribe("audio") as subscription:
            while wanted > 0:
                if message := subscription.poll():
                    block = _take_samples(message).reshape(-1, message["channels"])[:wanted]
                    wanted -= len(block)
                    yield block, message
                else:
                    self._require_audio()

    def beam_blocks(self) -> "Iterator[tuple[Floats, Message]]":
        """The beam's samples as they come, each block with its message."""
        with self.subscribe("beam") as subscription:
            for message in subscription:
                yield _take_samples(message), message

    def _require_audio(self) -> None:
        capture = self.status()["capture"]
        if capture["state"] not in ("starting", "running", "wrong_clock"):
            raise VoxpostError(capture["reason"])

    @contextmanager
    def _exchange(self, request: Message) -> Iterator[tuple[Message, BinaryIO]]:
        line = wire.encode({"protocol": wire.PROTOCOL_VERSION, **request})
        wire.decode_request(line)
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as lines:
            connection.settimeout(self._timeout_s)
            self._send(connection, line)
            yield (_receive(lines) or {})["reply"], lines

    def _send(self, connection: socket.socket, line: bytes) -> None:
        try:
            with wire.socket_address(self._folder) as address:
                connection.connect(address)
            connection.sendall(line)
        except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
            raise NotRunningError("the service is not running") from None
        except PermissionError:
            raise VoxpostError(f"{self._folder}: is not open to you; {JOIN_GROUP}") from None
        except (BlockingIOError, TimeoutError):
            raise VoxpostError("the service does not answer") from None
        except ConnectionError:
            pass  # It refused us at once; its reason is waiting to be read.


def service_status(timeout_s: float = 2.0) -> Message | None:
    """The running service's status, or None if there is no service."""
    try:
        return Client(timeout_s).status()
    except NotRunningError:
        return None


@contextmanager
def open_service(
    board: str | None = None, array: Path | None = None, device: str | None = None
) -> Iterator[Client]:
    """A client of the running service, or else of one that runs here while the block lasts.

    The arguments override the settings. A running service must already agree with them.
    """
    if status := service_status(REPLY_TIMEOUT_S):
        if board or array or device:
            _require_same_card(status, board, array, device)
        yield Client()
        return
    from voxpost.service.loop import local_service
    from voxpost.settings.setup import load_setup

    with local_service(load_setup(board=board, array=array, device=device)):
        client = Client(local=True)
        client.settled_status()
        yield client


def _require_same_card(
    status: Message, board: str | None, array: Path | None, device: str | None
) -> None:
    from voxpost.audio.detection import choose_board

    held = status["board"] or {"name": None, "microphones": None}
    positions = choose_board(board, array).array.positions_m.tolist() if board or array else None
    other_board = positions is not None and positions != held["microphones"]
    other_device = device and status["capture"].get("device") not in (None, device)
    if other_board or other_device:
        raise VoxpostError(
            f"the service is running with {held['name'] or 'no board'}; leave out --board, "
            "--array and --device, or change them in its settings"
        )


def _take_samples(message: Message) -> "Floats":
    import numpy as np

    return np.frombuffer(base64.b64decode(message.pop("samples")), "<f4")


def _receive(lines: BinaryIO) -> Message | None:
    """None for a heartbeat."""
    try:
        line = lines.readline()
    except TimeoutError:
        raise VoxpostError("the service does not answer") from None
    except ConnectionError:
        line = b""
    if not line.endswith(b"\n"):
        raise NotRunningError("the service has stopped, or dropped this command for being slow")
    message: Message | None = json.loads(line) if line.strip() else None
    if message and message.keys() == {"error"}:
        raise VoxpostError(message["error"])
    return message
