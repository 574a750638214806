"""Live capture on its own thread, which opens the card again after any fault."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from voxpost.audio.boards import Board
from voxpost.audio.cards import Card, card_holder
from voxpost.audio.clock import DEFAULT_TOLERANCE_PERCENT, RateMeter
from voxpost.audio.detection import describe_cards, find_card
from voxpost.audio.mixer import set_mixer
from voxpost.audio.pcm import BUFFER_FRAMES, CardError, OverrunError, Pcm, alsa
from voxpost.audio.rotation import Derotator
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import HOP_S, HOP_SAMPLES, RATE

RETRY_S = 0.5
STALL_S = 1.5
POLL_S = 0.2
BACKLOG_S = 10.0
# A clock mark is no use if the thread lost the processor while taking it.
MAX_MARK_S = 0.005


@dataclass(frozen=True)
class Block:
    """Samples of all the card's `channels`, and of its `microphones` alone."""

    channels: Floats
    microphones: Floats
    trusted: bool
    opening: int


@dataclass(frozen=True)
class Gap:
    """The next block does not continue the last. `lost_samples` is estimated by the clock."""

    lost_samples: int
    cause: str


@dataclass(frozen=True)
class CaptureStatus:
    """Sent at each change of state, and at each retry while the card gives no audio."""

    state: str = "starting"
    reason: str = ""
    device: str | None = None
    format: str | None = None
    opening: int = 0
    overruns: int = 0
    gaps: int = 0
    lost_s: float = 0.0
    measured_rate_hz: float | None = None
    rotation: int = 0
    mixer_faults: tuple[str, ...] = ()


Item = Block | Gap | CaptureStatus


class Capture:
    """Iterate over it, inside a `with` block, for blocks, gaps and changes of state."""

    def __init__(
        self,
        board: Board,
        device: str | None = None,
        clock_tolerance_percent: float = DEFAULT_TOLERANCE_PERCENT,
    ) -> None:
        alsa()
        if not (device or board.card.ids or board.card.usb_id):
            raise VoxpostError(f"{board.path}: names no sound card; give one with --device")
        self._board, self._device = board, device
        self._clock = RateMeter(board.card.period_frames, clock_tolerance_percent)
        self._derotator = Derotator(board)
        self._status = CaptureStatus()
        self._items: queue.SimpleQueue[Item | BaseException | None] = queue.SimpleQueue()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="capture", daemon=True)
        self._last_trusted_s: float | None = None
        self._gap_cause: str | None = None
        self._trusted_samples = 0

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join(STALL_S)

    def __iter__(self) -> Iterator[Item]:
        while (item := self._items.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item

    def stop(self, error: Exception | None = None) -> None:
        """End the iteration, with `error` if given. Safe from any thread or a signal handler."""
        self._items.put(error)
        if not self._stopping.is_set():
            self._stopping.set()

    @property
    def status(self) -> CaptureStatus:
        rate_hz = self._clock.rate_hz
        return replace(self._status, measured_rate_hz=rate_hz and round(rate_hz))

    @property
    def backlog_s(self) -> float:
        """How far the reader is behind the card."""
        return self._items.qsize() * HOP_S

    @property
    def sample_now(self) -> int:
        """How many trusted samples have reached the card, however far behind the reader is."""
        last_s = self._last_trusted_s if self._status.state == "running" else None
        in_card = 0 if last_s is None else round((time.monotonic() - last_s) * RATE)
        return self._trusted_samples + min(in_card, BUFFER_FRAMES)

    def _run(self) -> None:
        try:
            while not self._stopping.is_set():
                self._capture_until_fault()
                self._stopping.wait(RETRY_S)
        except Exception as error:
            self._items.put(error)
        self._status = replace(self._status, state="stopped", reason="capture has ended")

    def _capture_until_fault(self) -> None:
        try:
            with closing(self._open()) as pcm:
                while not self._stopping.is_set():
                    self._read_until_overrun(pcm)
        except CardError as error:
            self._gap_cause = self._gap_cause or error.state
            self._report(error.state, str(error))

    def _open(self) -> Pcm:
        card = None if self._device else self._free_card()
        device = card.pcm if card else str(self._device)
        pcm = Pcm(device, self._board)
        # Other programs and the vendor's boot script change the gains, so set them every time.
        mixer = self._board.card.mixer
        if card or pcm.info["card_no"] >= 0:
            control = card.control if card else f"hw:{pcm.info['card_no']}"
            self._status = replace(self._status, mixer_faults=tuple(set_mixer(control, mixer)))
        self._status = replace(self._status, device=device, format=pcm.info["format_name"])
        return pcm

    def _free_card(self) -> Card:
        card = find_card(self._board)
        if card is None:
            raise CardError("no_card", f"the {self._board.title} is missing: {describe_cards()}")
        if holder := card_holder(card):
            raise CardError("busy", f"the sound card {card.id} is held by {holder}")
        return card

    def _read_until_overrun(self, pcm: Pcm) -> None:
        """One unbroken run of samples. Each run may start with its channels slipped."""
        self._clock.restart()
        opening, frames = self._status.opening + 1, 0
        try:
            while (block := self._read_block(pcm)) is not None:
                frames += len(block)
                self._mark_clock(pcm, frames)
                self._deliver(block, opening)
                self._wait_for_reader()
        except OverrunError:
            self._gap_cause = self._gap_cause or "overrun"
            self._status = replace(self._status, overruns=self._status.overruns + 1)

    def _read_block(self, pcm: Pcm) -> "Floats | None":
        """At least a hop of samples, or None on stopping."""
        pieces: list[Floats] = []
        frames, deadline_s = 0, time.monotonic() + STALL_S
        while not self._stopping.is_set():
            overdue = time.monotonic() > deadline_s
            if len(piece := pcm.read()):
                pieces.append(piece)
                frames += len(piece)
                if frames >= HOP_SAMPLES:
                    return piece if len(pieces) == 1 else np.concatenate(pieces)
            elif overdue:
                raise CardError("stalled", "the sound card is open but delivers no samples")
            else:
                pcm.wait(POLL_S)
        return None

    def _mark_clock(self, pcm: Pcm, frames_read: int) -> None:
        before_s, waiting, after_s = time.monotonic(), pcm.waiting_frames(), time.monotonic()
        if waiting >= 0 and after_s - before_s < MAX_MARK_S:
            self._clock.mark(after_s, frames_read + waiting)

    def _deliver(self, block: Floats, opening: int) -> None:
        block = self._derotator.process(block)
        if (opening, self._derotator.shift) != (self._status.opening, self._status.rotation):
            self._gap_cause = self._gap_cause or "rotation"
            self._status = replace(self._status, opening=opening, rotation=self._derotator.shift)
        if self._clock.wrong:
            self._distrust_clock()
        else:
            self._resume(len(block))
        microphones = block
        if self._board.microphone_channels != tuple(range(self._board.channels)):
            microphones = block.take(self._board.microphone_channels, axis=1)
        self._items.put(Block(block, microphones, not self._clock.wrong, opening))

    def _distrust_clock(self) -> None:
        self._gap_cause = "wrong_clock"
        if self._status.state != "wrong_clock":
            rate = f"{self._clock.rate_hz:.0f} Hz, not {RATE}"
            self._report("wrong_clock", f"the card runs at {rate}; check its overlay and pigpiod")

    def _resume(self, block_frames: int) -> None:
        now_s = time.monotonic()
        if self._gap_cause and self._last_trusted_s is not None:
            lost = max(1, round((now_s - self._last_trusted_s) * RATE) - block_frames)
            gaps, lost_s = self._status.gaps + 1, round(self._status.lost_s + lost / RATE, 3)
            self._status = replace(self._status, gaps=gaps, lost_s=lost_s)
            self._items.put(Gap(lost, self._gap_cause))
        self._trusted_samples += block_frames
        self._gap_cause, self._last_trusted_s = None, now_s
        if self._status.state != "running":
            self._report("running", "")

    def _wait_for_reader(self) -> None:
        """Under overload, let the card overrun once, so that the next stretch is long and whole."""
        if self.backlog_s >= BACKLOG_S:
            while self.backlog_s > BACKLOG_S / 2 and not self._stopping.wait(0.005):
                pass

    def _report(self, state: str, reason: str) -> None:
        self._status = replace(self._status, state=state, reason=reason)
        self._items.put(self.status)
