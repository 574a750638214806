"""The service: capture feeds the pipeline on this thread, and its events go to the desk."""

import base64
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from typing import Self

from voxpost.audio.capture import Block, Capture, Gap, Item
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.pipeline import Pipeline
from voxpost.pipeline.events import BeamAudio, Event
from voxpost.service.archive import Archive
from voxpost.service.control import control_socket
from voxpost.service.hub import Hub
from voxpost.service.panel import Panel
from voxpost.service.states import bare_status, overall_state
from voxpost.service.systemd import Notifier
from voxpost.service.wire import Message
from voxpost.service.worker import Desk
from voxpost.settings.setup import Setup, stored_calibration

UNWATCHED_SNAPSHOT_S = 0.5


class Service:
    """Use it in a `with` block, and call `run` there."""

    def __init__(self, setup: Setup, notifier: Notifier | None = None) -> None:
        settings, microphone = setup.settings, setup.settings.microphone
        self.setup, self.notifier, self.hub = setup, notifier or Notifier(), Hub()
        self.pipeline = setup.new_pipeline()
        self.capture = Capture(setup.board, microphone.device, microphone.clock_tolerance_percent)
        self.desk = desk = Desk(self)
        self.panel = Panel(
            setup.board.panel, settings.panel, lambda: desk.post(desk.sessions.press)
        )
        self._archive = Archive(settings.archive)
        self._jobs: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._snapshot, self._snapshot_due_s = self.pipeline.snapshot(), 0.0
        self._opening, self._after_gap = 0, False
        self._started_s = time.monotonic()
        self._adopt(setup)

    def __enter__(self) -> Self:
        with ExitStack() as parts:
            # The socket comes first, because its lock keeps a second service off the store.
            parts.enter_context(control_socket(self._answer, self.hub))
            for part in (self.panel, self.desk, self._archive, self.capture):
                parts.enter_context(part)
            self._parts = parts.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._parts.close()

    def run(self) -> None:
        """Until `stop`. The watchdog is fed only by a block done, or by a retry of the card."""
        self.notifier.ready()
        try:
            for item in self.capture:
                while not self._jobs.empty():
                    self._jobs.get()()
                self._take(item)
                self._share_snapshot()
                self.notifier.feed_watchdog()
        finally:
            self.stop()

    def stop(self) -> None:
        self.capture.stop()

    def fail(self, error: Exception) -> None:
        """End `run` with another thread's error."""
        self.capture.stop(error)

    def between_blocks(self, job: Callable[[], object]) -> None:
        """Have the pipeline's thread run `job` before its next block."""
        self._jobs.put(job)

    def state(self) -> tuple[str, str]:
        store = self.desk.store if self.desk.ready else None
        return overall_state(self.capture.status, store, self._snapshot["faults"])

    def status(self) -> Message:
        """Safe from any thread, and never waits for one. It holds no earlier result."""
        return {
            **bare_status(*self.state()),
            **self._description,
            "uptime_s": round(time.monotonic() - self._started_s, 1),
            "capture": {**vars(self.capture.status), "backlog_s": round(self.capture.backlog_s, 2)},
            "pipeline": self._snapshot,
            "store": self.desk.store.status(),
            "session": self.desk.session_snapshot,
            "archive": self._archive.state,
            "panel": dict(self.panel.status),
            "under_voltage": self.desk.under_voltage,
        }

    def _take(self, item: Item) -> None:
        if isinstance(item, Gap):
            self._after_gap = True
            self._pass_on(self.pipeline.gap(item.lost_samples))
        elif isinstance(item, Block):
            self._opening = item.opening
            self._share_audio(item)
            if item.trusted:
                # A subject's voice stays out of the archive, where `forget` could not reach it.
                archiving = self._archive.wants_audio(self.capture.backlog_s)
                self.pipeline.want_beam = archiving and not self.desk.sessions.active
                self._pass_on(self.pipeline.feed(item.microphones))

    def _pass_on(self, events: list[Event]) -> None:
        for event in events:
            if isinstance(event, BeamAudio):
                self._archive.hear(event)
            else:
                self.desk.hear(event, self._opening)

    def _share_audio(self, block: Block) -> None:
        if self.hub.wants("audio"):
            samples = base64.b64encode(block.channels.astype("<f4").tobytes()).decode()
            facts = {
                "after_gap": self._after_gap,
                "trusted": block.trusted,
                "opening": block.opening,
            }
            shape = {"channels": block.channels.shape[1], "samples": samples}
            self.hub.publish("audio", {"event": "audio", **facts, **shape})
        self._after_gap = False

    def _share_snapshot(self) -> None:
        watched, now_s = self.hub.wants("snapshots"), time.monotonic()
        if watched or self.desk.sessions.active or now_s >= self._snapshot_due_s:
            self._snapshot = self.pipeline.snapshot()
            self._snapshot_due_s = now_s + UNWATCHED_SNAPSHOT_S
        if watched:
            self.hub.publish("snapshots", {"event": "snapshot", **self.status()})

    def _answer(self, request: Message) -> Message:
        match request.pop("command"):
            case "status":
                return self.status()
            case "session":
                return self.desk.call(lambda: self.desk.sessions.request(request))
            case "reload_calibration":
                return self.desk.call(self._reload_calibration)
            case "restart" if self.notifier.enabled:
                return self.desk.call(self._restart)
            case "restart":
                raise VoxpostError("systemd does not run this service; stop it and start it again")
            case unknown:
                raise VoxpostError(f"the service has no command {unknown[:40]!r}")

    def _reload_calibration(self) -> Message:
        self._require_no_session()
        setup = replace(self.setup, calibration=stored_calibration())
        pipeline = setup.new_pipeline()
        self.between_blocks(lambda: self._swap(pipeline))
        self._adopt(setup)
        return asdict(setup.calibration)

    def _swap(self, pipeline: Pipeline) -> None:
        # The new one starts at the old one's time, so that the events' times keep rising.
        pipeline.gap(round(self.pipeline.time_s * RATE))
        self.panel.display.holding = False
        self.pipeline = pipeline

    def _restart(self) -> Message:
        self._require_no_session()
        self.stop()
        return {}

    def _require_no_session(self) -> None:
        if self.desk.sessions.active:
            raise VoxpostError("a session is under way; try again when it has ended")

    def _adopt(self, setup: Setup) -> None:
        self.setup, board = setup, setup.board
        self.desk.recorder.describe(setup, self.pipeline)
        self._description = {
            "board": {
                "name": board.name,
                "title": board.title,
                "file": str(board.path.absolute()),
                "channels": board.channels,
                "microphone_channels": board.microphone_channels,
                "microphones": board.array.positions_m.tolist(),
            },
            "settings": setup.settings.as_dict(),
            "models": self.pipeline.model_ids,
            "calibration": asdict(setup.calibration),
        }


@contextmanager
def local_service(setup: Setup) -> Iterator[Service]:
    """A service on threads of this process, for a command that finds none running."""
    with Service(setup) as service:
        thread = threading.Thread(target=service.run, name="pipeline", daemon=True)
        thread.start()
        try:
            yield service
        finally:
            service.stop()
            thread.join()
