"""The speech archive: the beam's speech, denoised and coded on a thread of its own."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import Self

from voxpost.audio.opus import libopus, open_speech_archive
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError, describe
from voxpost.base.timing import HOP_S
from voxpost.pipeline.events import BeamAudio
from voxpost.settings.paths import archive_folder, make_private_folder
from voxpost.settings.schema import ArchiveSettings
from voxpost.store import quota

log = logging.getLogger(__name__)

# Sound kept on each side of speech: it saves onsets, and shows the denoiser the room's noise.
MARGIN_HOPS = round(0.8 / HOP_S)
FILE_HOPS = round(300 / HOP_S)
PAUSE_ENDS_FILE_S = 20.0
MAX_WAITING_HOPS = round(5 / HOP_S)
OVERLOAD_BACKLOG_S = 1.0
SHED_S = 10.0
RETRY_S = 60.0


class Archive:
    """`state` is `off`, `on`, `shed` (under overload), `no_space`, or `failed`."""

    def __init__(self, settings: ArchiveSettings) -> None:
        self.state = "on" if settings.keep_speech else "off"
        self._settings = settings
        if settings.keep_speech:
            from voxpost.sparse.denoiser import Denoiser  # Only an archive pays for it.

            # Loaded now, so that what is missing is named at the start and not at the first word.
            libopus()
            self._denoiser = Denoiser()
        self._hops: queue.SimpleQueue[Floats | None] = queue.SimpleQueue()
        self._before: deque[Floats] = deque(maxlen=MARGIN_HOPS + 1)
        self._hops_to_keep = 0
        self._resume_s = 0.0
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="archive", daemon=True)

    def __enter__(self) -> Self:
        if self._settings.keep_speech:
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._thread.is_alive():
            self._hops.put(None)
            self._thread.join()

    def wants_audio(self, capture_backlog_s: float) -> bool:
        """The archive is the first work to be shed when the machine cannot keep up."""
        if self.state == "off":
            return False
        if time.monotonic() >= self._resume_s:
            self.state = "on"
            if capture_backlog_s > OVERLOAD_BACKLOG_S or self._hops.qsize() > MAX_WAITING_HOPS:
                self._pause("shed", SHED_S)
        return self.state == "on"

    def add(self, beam: BeamAudio) -> None:
        """One hop, from a `BeamMuter`. This never waits."""
        if beam.excluded:  # it must not get in as the margin of someone else's speech
            self._before.clear()
            self._hops_to_keep = 0
            return
        self._before.append(beam.samples.copy())
        self._hops_to_keep = MARGIN_HOPS + 1 if beam.speech else max(self._hops_to_keep - 1, 0)
        while self._hops_to_keep and self._before:
            self._hops.put(self._before.popleft())

    def _pause(self, state: str, seconds: float) -> None:
        self._resume_s = time.monotonic() + seconds
        self.state = state

    def _run(self) -> None:
        while not self._stopping and (first := self._hops.get()) is not None:
            if self.state in ("on", "shed"):
                self._archive(first)

    def _archive(self, first: Floats) -> None:
        try:
            if quota.above_floor(self._settings) or quota.make_room(self._settings):
                self._write_file(first)
                quota.make_room(self._settings)
            else:
                self._pause("no_space", RETRY_S)
        except (VoxpostError, OSError) as error:
            log.warning("speech was not archived: %s", describe(error))
            self._pause("failed", RETRY_S)

    def _write_file(self, first: Floats) -> None:
        files = quota.archived_files()
        number = int(files[-1].name.partition("-")[0]) + 1 if files else 1
        name = f"{number:09}-{time.strftime('%Y%m%d-%H%M%S')}.opus"
        with open_speech_archive(make_private_folder(archive_folder()) / name) as writer:
            for hop in self._hops_of_one_file(first):
                writer.write(self._denoiser.process(hop))
            writer.write(self._denoiser.flush())

    def _hops_of_one_file(self, first: Floats) -> Iterator[Floats]:
        yield first
        for _ in range(FILE_HOPS):
            try:
                hop = self._hops.get(timeout=PAUSE_ENDS_FILE_S)
            except queue.Empty:
                return
            if hop is None:
                self._stopping = True
                return
            yield hop
