"""The control socket's wire format: one JSON request, then JSON replies, one to a line."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from voxpost.base.errors import VoxpostError

Message = dict[str, Any]

PROTOCOL_VERSION = 1
SOCKET_NAME = "control.sock"
TOPICS = ("events", "snapshots", "audio", "beam")

MAX_CLIENTS = 32
MAX_REQUEST_BYTES = 64 << 10
# A subscriber may fall this far behind, 2 s of the widest raw audio, before it is dropped.
MAX_BACKLOG_BYTES = 2 << 20
REQUEST_TIMEOUT_S = 5.0
# An idle subscription gets an empty line this often, so that each end notices a dead other.
HEARTBEAT_S = 0.5


def encode(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def decode_request(line: bytes) -> Message:
    if len(line) > MAX_REQUEST_BYTES:
        raise VoxpostError(f"the request is over the limit of {MAX_REQUEST_BYTES >> 10} KiB")
    try:
        request = json.loads(line.decode(), parse_constant=_refuse)
        # Half of a surrogate pair is valid JSON, but no database or terminal takes it.
        json.dumps(request, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        raise VoxpostError("the request is not valid JSON in UTF-8") from None
    if not isinstance(request, dict) or not isinstance(request.get("command"), str):
        raise VoxpostError('a request is a JSON object with a "command"')
    if request.pop("protocol", PROTOCOL_VERSION) != PROTOCOL_VERSION:
        raise VoxpostError("the service is of another version; run sudo voxpost install again")
    return request


@contextmanager
def socket_address(folder: Path) -> Iterator[str]:
    """A short name for the socket in `folder`: an address holds only 107 bytes."""
    descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{descriptor}/{SOCKET_NAME}"
    finally:
        os.close(descriptor)


def _refuse(constant: str) -> None:
    raise ValueError(constant)
