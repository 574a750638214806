"""A few seconds of the raw microphones, asked of the service that holds the card."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.service.client import Client
from voxpost.service.wire import Message


@dataclass(frozen=True)
class Clip:
    """`samples` is (samples, microphones). `status` is the service's as the clip ended."""

    samples: Floats
    has_gap: bool
    trusted: bool
    openings: set[int]
    status: Message


def record_clip(
    client: Client, seconds: float, progress: Callable[[float], None] = lambda _: None
) -> Clip:
    """`progress` is told after each block how many seconds there are so far."""
    status = client.settled_status()
    if not status["board"]:
        raise VoxpostError(f"the service cannot start: {status['reason']}")
    blocks, messages, heard_s = [], [], 0.0
    for block, message in client.audio_blocks(seconds):
        blocks.append(block[:, status["board"]["microphone_channels"]])
        messages.append(message)
        progress(heard_s := heard_s + len(block) / RATE)
    has_gap = any(message["after_gap"] for message in messages[1:])
    trusted = all(message["trusted"] for message in messages)
    openings = {message["opening"] for message in messages}
    return Clip(np.concatenate(blocks), has_gap, trusted, openings, client.status())
