"""The thread that owns the store. It scores the pipeline's takes in order, commits what must be
kept, and only then announces it. Sessions run here, so they need no locks."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import replace
from typing import Self, TypeVar

from voxpost.base import machine
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import HOP_S, RATE
from voxpost.direction.calibration import Calibration
from voxpost.pipeline import Cancel, Prompt
from voxpost.pipeline.events import DirectionEvent, Event, PhaseEvent, ScreeningEvent, TakeEvent
from voxpost.service.hub import Hub
from voxpost.service.leds import Display
from voxpost.service.states import overall_state
from voxpost.service.stream import LiveStream
from voxpost.service.systemd import Notifier
from voxpost.service.wire import Message
from voxpost.session.host import Observation
from voxpost.session.sessions import Sessions
from voxpost.settings import clock
from voxpost.settings.setup import Setup
from voxpost.store import dating, identity, quota
from voxpost.store.database import StoreError
from voxpost.store.recorder import Recorder
from voxpost.store.writer import Store

log = logging.getLogger(__name__)

T = TypeVar("T")

IDLE_TICK_S = 0.5
HOUSEKEEPING_S = 5.0
CALL_TIMEOUT_S = 15.0
# If the disk hangs, this fills, the pipeline waits, and the watchdog restarts the service.
MAX_WAITING_JOBS = 256


class StoreWorker:
    """It is the sessions' `Host`."""

    def __init__(
        self, setup: Setup, stream: LiveStream, hub: Hub, display: Display, notifier: Notifier
    ) -> None:
        self.setup, self.screener, self.store = setup, stream.pipeline.screener, Store()
        self.recorder = Recorder(self.store)
        self.sessions = Sessions(self)
        self.session_snapshot: Message | None = None
        self._stream, self._hub, self._display, self._notifier = stream, hub, display, notifier
        self._jobs: queue.Queue[Callable[[], object] | None] = queue.Queue(MAX_WAITING_JOBS)
        self._thread = threading.Thread(target=self._run, name="store", daemon=True)
        self._state = ("", "")
        self._store_checked = self._recovered = self._dated = False
        self._tick_due_s = self._housekeeping_due_s = 0.0
        self.recorder.set_provenance(setup, stream.pipeline)

    def calibrate(self, calibration: Calibration) -> None:
        self.setup = replace(self.setup, calibration=calibration)
        self._stream.calibrate(calibration)
        self.recorder.set_provenance(self.setup, self._stream.pipeline)

    def observe(self) -> Observation:
        capture, snapshot = self._stream.capture, self._stream.snapshot
        return Observation(
            *self.state(),
            capture.status.opening,
            now_s=capture.sample_now / RATE + capture.status.lost_s,
            processed_s=snapshot["time_s"],
            levels_dbfs=snapshot["levels_dbfs"],
            speech=snapshot["speech"],
            holding=snapshot["vowel_s"] > 0,
            has_bearings=snapshot["has_bearings"],
        )

    def command(self, command: Prompt | Cancel) -> None:
        self._stream.command(command)

    def announce(self, message: Message) -> None:
        self._hub.publish("events", message)

    def cue(self, name: str) -> None:
        self._display.cue(name, time.monotonic())

    # What other threads use.

    def state(self) -> tuple[str, str]:
        store = self.store if self._store_checked else None
        return overall_state(self._stream.capture.status, store, self._stream.snapshot["faults"])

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

    def submit(self, event: Event, opening: int) -> None:
        """A take gets a hop's head start, since two threads that trade the GIL waste CPU."""
        scored = threading.Event()

        def score_and_handle() -> None:
            screened = self._stream.pipeline.score(event)
            scored.set()
            self._handle(screened, opening)

        self.post(score_and_handle)
        if isinstance(event, TakeEvent):
            scored.wait(HOP_S)

    def _run(self) -> None:
        try:
            with closing(self.store):
                self._attempt(self._upkeep)
                self._store_checked = True
                while (job := self._next_job()) is not None:
                    self._attempt(job)
                    self._attempt(self._upkeep)
                self._attempt(self.sessions.shut_down)
        except Exception as error:
            self._stream.capture.stop(error)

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
            self._display.point(event.bearing.azimuth_deg, time.monotonic())
            self.announce({**event.as_dict(), "opening": opening})
        elif not isinstance(event, ScreeningEvent):
            self.announce(event.as_dict())
        elif event.prompt_id is None and not self.sessions.active:
            self._keep_unattended(event)
        if isinstance(event, PhaseEvent):
            self._display.holding = event.phase == "start"
        self.sessions.handle(event)

    def _keep_unattended(self, event: ScreeningEvent) -> None:
        try:
            result_id = self.recorder.add_unattended(event)
        except StoreError:
            # The store opens afresh after a failure, which repairs a damaged file.
            result_id = self.recorder.add_unattended(event)
        self.announce({**event.as_dict(), "result": result_id, "opening": self.recorder.opening})
        self.cue("again" if event.screening.verdict == "rejected" else "got_it")

    def _upkeep(self) -> None:
        now_s = time.monotonic()
        if now_s >= self._housekeeping_due_s:
            self._housekeeping_due_s = now_s + HOUSEKEEPING_S
            self._housekeeping()
        self._publish_state()
        if self.sessions.active and now_s >= self._tick_due_s:
            self._tick_due_s = now_s + HOP_S / 2
            self.sessions.tick()
        self.session_snapshot = self.sessions.snapshot()

    def _housekeeping(self) -> None:
        archive = self.setup.settings.archive
        with suppress(OSError):
            if not (self._recovered and quota.above_floor(archive)):
                quota.make_room(archive)
        if not self.sessions.active:
            self.store.allow_daily_check()
            self.screener.classifier.release_memory()
        self.store.check()
        machine.return_freed_memory()
        if self.store.state == "ok" and not self._recovered:
            self.sessions.recover()
            with self.store.transaction() as database:
                device = self.setup.settings.device
                identity.name_results(database, device.name, device.site)
            self._recovered = True
        if self.store.state == "ok" and not self._dated and clock.is_set():
            with self.store.transaction() as database:
                dating.date_this_boot(database)
            self._dated = True

    def _publish_state(self) -> None:
        if (now := self.state()) != self._state:
            self._state = state, reason = now
            log.info("%s%s", state, reason and f": {reason}")
            self._notifier.state(state, reason)
            self.announce({"event": "state", "state": state, "reason": reason})
            self._display.fault = state not in ("starting", "running")
            # A take that lost its card gets no event for its end.
            self._display.holding &= self._stream.capture.status.state == "running"
