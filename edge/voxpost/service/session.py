"""A guided screening. Every method runs on the desk's thread."""

from typing import TYPE_CHECKING

from voxpost.errors import VoxpostError
from voxpost.events import Event, ScreeningEvent
from voxpost.pipeline import Cancel, Prompt
from voxpost.service.protocol import Message

if TYPE_CHECKING:
    from voxpost.service.desk import Desk


class Sessions:
    """A session asks for vowels until one is not rejected."""

    def __init__(self, desk: "Desk") -> None:
        self._desk = desk
        self._result_id: int | None = None

    @property
    def active(self) -> bool:
        return self._result_id is not None

    def recover(self) -> None:
        """Close what a crash left open. Called once, as soon as the store is usable."""
        with self._desk.store.transaction() as database:
            database.execute("UPDATE results SET state = 'interrupted' WHERE state = 'open'")

    def request(self, request: Message) -> Message:
        if request.get("action") != "start" or self.active:
            raise VoxpostError("a session cannot be started now")
        return self._start("command")

    def press(self) -> None:
        if not self.active:
            self._start("button")

    def hear(self, event: Event) -> None:
        """Every event comes here. A prompted screening is neither stored nor announced before."""
        if not (isinstance(event, ScreeningEvent) and event.prompt_id and self._result_id):
            return
        self._desk.recorder.add_take(self._result_id, event)
        if event.screening.verdict == "rejected":
            self._desk.cue("again")
            self._prompt(self._result_id)
            return
        self._desk.recorder.conclude(self._result_id, "done", event.screening, event.azimuth_deg)
        self._desk.announce({**event.as_dict(), "result": self._result_id})
        self._desk.cue("done")
        self._result_id = None

    def tick(self) -> None:
        """Called about once a hop while a session is active."""
        if self._desk.status()["capture"]["state"] != "running":
            self.shut_down()

    def snapshot(self) -> Message | None:
        return {"result": self._result_id} if self.active else None

    def shut_down(self) -> None:
        if result_id := self._result_id:
            self._result_id = None
            self._desk.command(Cancel())
            self._desk.cue("off")
            self._desk.recorder.conclude(result_id, "interrupted", None, None)

    def _start(self, started_by: str) -> Message:
        self._result_id = self._desk.recorder.begin(started_by)
        self._prompt(self._result_id)
        return {"result": self._result_id}

    def _prompt(self, result_id: int) -> None:
        self._desk.command(Prompt(result_id))
        self._desk.cue("prompt")
