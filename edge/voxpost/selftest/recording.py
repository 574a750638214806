"""Recording a known sound on this device: as a fixture to keep, or to check a bearing live."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import numpy as np

from voxpost import __version__
from voxpost.audio.boards import Board
from voxpost.audio.geometry import MicrophoneArray
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.direction.calibration import Calibration
from voxpost.doctor.checks import Check
from voxpost.pipeline import Pipeline, PipelineOptions
from voxpost.selftest import fixtures
from voxpost.selftest.fixtures import Fixture, Recording, Sound, Truth, Verdict
from voxpost.selftest.suite import judge
from voxpost.service.client import Client
from voxpost.service.clips import record_clip
from voxpost.settings.paths import fixtures_folder

#: The pipeline needs the room alone for this long, to estimate the background.
QUIET_S = 1.5
MAX_SECONDS = 60
NAME = re.compile(r"\w[\w-]{0,39}")
LIVE_FIX = (
    "If it is reversed, the channels have slipped: run `sudo systemctl restart voxpost` and test "
    "again. Otherwise check the board's name and its channels, then run `voxpost calibrate`."
)


@dataclass(frozen=True)
class Expected:
    """What is to be recorded, and what the pipeline should make of it."""

    seconds: float
    azimuth_deg: float | None = None
    vowel: bool = False
    verdict: Verdict | None = None
    subject: str | None = None


def fixture_path(name: str) -> Path:
    if not NAME.fullmatch(name):
        raise VoxpostError("a fixture's name has up to 40 letters, digits, - and _")
    return fixtures_folder() / f"{name}.flac"


def record(
    client: Client, board: Board, path: Path, expected: Expected, progress: Callable[[float], None]
) -> tuple[Fixture, Floats]:
    """Nothing is written yet."""
    session = client.status()["session"]
    clip = record_clip(client, QUIET_S + expected.seconds, progress)
    if clip.has_gap or not clip.trusted:
        raise VoxpostError("samples were lost or mistimed; try again, or run `voxpost doctor`")
    status, azimuth_deg = clip.status, expected.azimuth_deg
    session = session or status["session"]
    array = MicrophoneArray(np.array(status["board"]["microphones"]))
    if azimuth_deg is not None:
        azimuth_deg = Calibration(**status["calibration"]).as_reported_deg(array, azimuth_deg)
    kind: Literal["vowel", "talker"] = "vowel" if expected.vowel else "talker"
    sound = Sound(kind, kind, 0.0, QUIET_S + expected.seconds, azimuth_deg, expected.verdict)
    truth = Truth(
        fixtures.FORMAT_VERSION,
        f"A {kind} recorded on a {board.title}.",
        sounds=(sound,),
        subject=expected.subject,
        result=session and session["result"],
        result_time=session and session["result_time"],
        recording=_recording(status, board),
    )
    return Fixture(path, array, truth), clip.samples


def check_live_bearing(fixture: Fixture, samples: Floats, models: PipelineOptions) -> Check:
    pipeline = Pipeline(fixture.array, fixtures.replay_options(fixture, models))
    events = list(pipeline.replay([samples]))
    return judge("live bearing", fixtures.compare(fixture.truth, events), LIVE_FIX)


def _recording(status: dict[str, Any], board: Board) -> Recording:
    direction = status["settings"]["direction"]
    return Recording(
        board=status["board"]["name"],
        time=datetime.now().astimezone().isoformat(timespec="seconds"),
        voxpost_version=__version__,
        mixer=board.card.mixer,
        excluded_sectors_deg=tuple(map(tuple, direction["excluded_sectors_deg"])),
        fixed_bearing_deg=direction["fixed_bearing_deg"],
        **status["calibration"],
    )
