"""The thread that owns the store. It takes the pipeline's events in order, commits what must be
kept, and only then announces it. Sessions run here, so they need no locks."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Self, TypeVar

from voxpost.base import machine
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import HOP_S
from voxpost.pipeline import Cancel, Prompt
from voxpost.pipeline.events import DirectionEvent, Event, ScreeningEvent, VowelEvent
from voxpost.service.wire import Message
from voxpost.session.sessions import Sessions
from voxpost.store import quota
from voxpost.store.database import StoreError
from voxpost.store.recorder import Recorder
from voxpost.store.writer import Store
from voxpost.voice.screener import Screener

if TYPE_CHECKING:
    from voxpost.service.loop import Service

log = logging.getLogger(__name__)

T = TypeVar("T")

IDLE_TICK_S = 0.5
HOUSEKEEPING_S = 5.0
CALL_TIMEOUT_S = 15.0
# If the disk hangs, this fills, the pipeline waits, and the watchdog restarts the service.
MAX_WAITING_JOBS = 256


class Desk:
    def __init__(self, service: "Service") -> None:
        self.store = Store()
        self.recorder = Recorder(self.store)
        self.sessions = Sessions(self)
        self.session_snapshot: Message | None = None
        self.under_voltage = False
        #: The store has had its first check, so its state means something.
        self.ready = False
        self._service = service
        self._jobs: queue.Queue[Callable[[], object] | None] = queue.Queue(MAX_WAITING_JOBS)
        self._thread = threading.Thread(target=self._run, name="desk", daemon=True)
        self._state = ("", "")
        self._recovered = False
        self._tick_due_s = self._housekeeping_due_s = 0.0

    # What sessions use, from this thread.

    @property
    def screener(self) -> Screener:
        return self._service.pipeline.screener

    def status(self) -> Message:
        return self._service.status()

    def command(self, command: Prompt | Cancel) -> None:
        self._service.between_blocks(lambda: self._service.pipeline.command(command))

    def announce(self, message: Message) -> None:
        self._service.hub.publish("events", message)

    def cue(self, name: str) -> None:
        """Show `wait`, `prompt`, `got_it`, `again`, `done` or `off` on the LEDs."""
        self._service.panel.display.cue(name, time.monotonic())

    # What other threads use.

    def __enter__(self) -> Self:
        quota.sweep_drafts()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(queue.Full):
            self._jobs.put(None, timeout=CALL_TIMEOUT_S)
        self._thread.join(CALL_TIMEOUT_S)

    def post(self, job: Callable[[], object]) -> None:
        self._jobs.put(job)

    def call(self, job: Callable[[], T]) -> T:
        """Run `job` on this thread, and wait for its result or its error."""
        future: Future[T] = Future()
        self.post(lambda: self._fulfil(future, job))
        try:
            return future.result(CALL_TIMEOUT_S)
        except TimeoutError:
            future.cancel()
            raise VoxpostError("the service is waiting for its disk; try again") from None

    def hear(self, event: Event, opening: int) -> None:
        self.post(lambda: self._handle(event, opening))

    def _run(self) -> None:
        try:
            with closing(self.store):
                self._attempt(self._upkeep)
                self.ready = True
                while (job := self._next_job()) is not None:
                    self._attempt(job)
                    self._attempt(self._upkeep)
                self._attempt(self.sessions.shut_down)
        except Exception as error:
            self._service.fail(error)

    def _next_job(self) -> Callable[[], object] | None:
        try:
            return self._jobs.get(timeout=HOP_S if self.sessions.active else IDLE_TICK_S)
        except queue.Empty:
            return lambda: None

    def _fulfil(self, future: "Future[T]", job: Callable[[], T]) -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            result = job()
        except Exception as error:
            future.set_exception(error)
        else:
            # The caller's next `status` must show what it has just done.
            self.session_snapshot = self.sessions.snapshot()
            future.set_result(result)

    def _attempt(self, job: Callable[[], object]) -> None:
        try:
            job()
        except VoxpostError as error:
            # Not for the journal: the text could name a subject.
            self.announce({"event": "error", "reason": str(error)})

    def _handle(self, event: Event, opening: int) -> None:
        self.recorder.opening = opening
        if isinstance(event, DirectionEvent):
            self._service.panel.display.point(event.bearing.azimuth_deg, time.monotonic())
            self.announce({**event.as_dict(), "opening": opening})
        elif not isinstance(event, ScreeningEvent):
            self.announce(event.as_dict())
        elif event.prompt_id is None and not self.sessions.active:
            self._keep_unattended(event)
        if isinstance(event, VowelEvent):
            self._service.panel.display.holding = event.phase == "start"
        self.sessions.hear(event)

    def _keep_unattended(self, event: ScreeningEvent) -> None:
        try:
            result_id = self.recorder.add_unattended(event)
        except StoreError:
            # The store opens afresh after a failure, which sets a damaged file aside.
            result_id = self.recorder.add_unattended(event)
        self.announce({**event.as_dict(), "result": result_id, "opening": self.recorder.opening})
        self.cue("again" if event.screening.verdict == "rejected" else "got_it")

    def _upkeep(self) -> None:
        now_s = time.monotonic()
        if now_s >= self._housekeeping_due_s:
            self._housekeeping_due_s = now_s + HOUSEKEEPING_S
            self._keep_house()
        self._publish_state()
        if self.sessions.active and now_s >= self._tick_due_s:
            self._tick_due_s = now_s + HOP_S / 2
            self.sessions.tick()
        self.session_snapshot = self.sessions.snapshot()

    def _keep_house(self) -> None:
        archive = self._service.setup.settings.archive
        with suppress(OSError):
            if not (self._recovered and quota.above_floor(archive)):
                quota.make_room(archive)
        self.store.check()
        machine.return_freed_memory()
        if self.store.state == "ok" and not self._recovered:
            self.sessions.recover()
            self._recovered = True
        if (low := machine.under_voltage()) and not self.under_voltage:
            log.warning("the supply voltage is too low")
        self.under_voltage = low

    def _publish_state(self) -> None:
        if (now := self._service.state()) != self._state:
            self._state = state, reason = now
            log.info("%s%s", state, reason and f": {reason}")
            self._service.notifier.state(state, reason)
            self.announce({"event": "state", "state": state, "reason": reason})
            display = self._service.panel.display
            display.fault = state not in ("starting", "running")
            # A vowel that lost its card will not be heard to end.
            display.holding &= self._service.capture.status.state == "running"
