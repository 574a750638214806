"""Archive packets to audio, with silence where packets are lost."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.kernels.entropy import LEVELS, unpack_codes
from voxpost.sparse.codec import mdct, packets

# A limit, because a few damaged bytes could otherwise decode to hours of silence.
LONGEST_FILL_S = 600


@dataclass(frozen=True)
class Loss:
    """Times in the recording as it was encoded. With no `end_s`, its end is lost."""

    start_s: float
    end_s: float | None

    def __str__(self) -> str:
        if self.end_s is None:
            return f"is cut short: whatever followed {self.start_s:.2f} s is missing"
        shortened = self.end_s - self.start_s > LONGEST_FILL_S
        filling = f"{LONGEST_FILL_S} s of silence" if shortened else "silence"
        return f"{self.start_s:.2f} to {self.end_s:.2f} s is lost; {filling} stands for it"


class Decoder:
    """Reads one stream through. Archives that were joined end to end play one after the other."""

    def __init__(self, source: BinaryIO, name: str = "the archive") -> None:
        self._name, self._packets = name, packets.valid_packets(source, name)
        first = next(self._packets, None)
        if first is None:
            raise VoxpostError(f"{name}: is not a Voxpost archive, or has no intact part left")
        self._first, self.rate, self.fine = first, first.rate, bool(first.flags & packets.FINE)
        self.losses: list[Loss] = []

    def blocks(self) -> Iterator[Floats]:
        """The audio. When it has ended, `losses` says what is missing."""
        expected = 0
        for packet in chain([self._first], self._packets):
            if packet.rate != self.rate:
                raise VoxpostError(f"{self._name}: joins recordings of different sample rates")
            if packet.start_sample < expected:
                self.losses.append(Loss(expected / self.rate, None))
                expected = 0
            yield from self._fill(expected, packet.start_sample)
            yield decode_packet(packet)
            expected = 0 if packet.flags & packets.LAST else packet.start_sample + packet.samples
        if expected:
            self.losses.append(Loss(expected / self.rate, None))

    def _fill(self, start: int, end: int) -> Iterator[Floats]:
        if end > start:
            self.losses.append(Loss(start / self.rate, end / self.rate))
        for left in range(min(end - start, LONGEST_FILL_S * self.rate), 0, -self.rate):
            yield np.zeros(min(left, self.rate), np.float32)


def decode_packet(packet: packets.Packet) -> Floats:
    shortest = packets.shortest_block(packet.rate)
    count = packet.samples + -packet.samples % (shortest << LEVELS - 1)
    values, levels = unpack_codes(packet.payload, count, shortest)
    coefficients = values.astype(np.float32) * packet.step
    return mdct.synthesise(coefficients, levels, shortest)[: packet.samples]
