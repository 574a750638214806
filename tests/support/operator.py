"""For the operator's commands: running one in this process, stored results, and a subject."""

import functools
import io
import json
import threading
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass

import numpy as np

from voxpost.audio.boards import load_board
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.cli.main import main
from voxpost.direction.calibration import Calibration
from voxpost.pipeline.events import ScreeningEvent
from voxpost.service.client import Client
from voxpost.settings.schema import ScreeningSettings, Settings
from voxpost.settings.setup import Setup
from voxpost.store import amending
from voxpost.store.recorder import Recorder
from voxpost.store.writer import Store
from voxpost.voice.screening import Screening
from voxpost.voice.takes import Take

LOW, HIGH = 0.01, 0.99  # typical and refer, whatever the model's thresholds
FIGURES = {
    "duration_s": 3.0, "pitch_hz": 200.0, "cpps_db": 15.0, "hnr_db": 20.0, "jitter_percent": 0.4,
    "shimmer_percent": 3.0, "snr_db": 35.0, "decay_db": 25.0, "clipped_share": 0.0,
    "gsts": ((0.5, 30.0, 3.0, 0.9),) * 24,
}  # fmt: skip


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def text(self):
        """The output with its folding undone."""
        return " ".join(self.out.split())

    def faults(self, outcome="fail"):
        return [check["fault"] for check in self.records if check.get("outcome") == outcome]


def command(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main([str(argument) for argument in arguments])
    return Ran(status, out.getvalue(), err.getvalue())


def plant(root, files):
    """Write files of the kernel's under the stand-in for `/`."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@functools.cache
def _device(keep_vowels):
    settings = Settings(screening=ScreeningSettings(keep_vowels=keep_vowels))
    setup = Setup(settings, load_board("respeaker-4mic"), Calibration())
    return setup, setup.new_pipeline()


def stored_session(*takes, audio=False, when=None, **person):
    """Store a session as the service would, and return its number.

    Each take is a probability, a cause of rejection, or a real `ScreeningEvent`.
    """
    setup, pipeline = _device(audio)
    with closing(Store()) as store:
        recorder = Recorder(store)
        recorder.set_provenance(setup, pipeline)
        number = recorder.begin("command", **person)
        for take in takes:
            recorder.add_take(number, _event(take, pipeline.screener))
        with store.transaction() as database:
            dated = {"recorded_at": when.timestamp(), "clock_set": True} if when else {}
            amending.update(database, number, state="done", room_dbfs=-68.0, **dated)
            amending.settle(database, number, pipeline.screener)
    return number


def _event(take, screener):
    if isinstance(take, ScreeningEvent):
        return take
    if isinstance(take, str):
        screening = Screening.because(take, None, duration_s=1.0)
    else:
        screening = Screening.because(screener.thresholds.cause(take), take, **FIGURES)
    samples = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(RATE, dtype=np.float32) / RATE)
    take = Take("vowel", samples, slice(RATE // 4, RATE))
    return ScreeningEvent(5.0, take, 2.0, 60.0, 1, screening)


@contextmanager
def subject_answering(microphone, sounds):
    """Someone who makes the next of `sounds` at each of a session's prompts."""
    sounds, leaving = list(sounds), threading.Event()

    def answer(events):
        with suppress(VoxpostError):
            while sounds and not leaving.is_set():
                if (events.poll() or {}).get("step") == "prompt":
                    microphone.play(sounds.pop(0))

    with Client(timeout_s=60).subscribe("events") as events:
        thread = threading.Thread(target=answer, args=[events])
        thread.start()
        try:
            yield
        finally:
            leaving.set()
            thread.join()
