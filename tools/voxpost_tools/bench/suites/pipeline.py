"""The whole pipeline beside pyroomacoustics' SRP-PHAT alone."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from voxpost.audio.boards import load_board
from voxpost.audio.geometry import degrees_apart
from voxpost.audio.opus import open_speech_archive
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.pipeline import Pipeline, PipelineOptions
from voxpost.pipeline.events import BeamAudio, DirectionEvent, ScreeningEvent
from voxpost.sparse.denoiser import Denoiser
from voxpost_tools.bench import scenes
from voxpost_tools.bench.counted import hop_by_hop
from voxpost_tools.bench.measure import Options, Row, race, voxpost_command
from voxpost_tools.direction.evaluation.peers import Peers

FOUR, SEVEN, EIGHT = "respeaker-4mic", "minidsp-uma8", "matrix-creator"
UNIT, PEER = "ms of CPU per s", "SRP-PHAT"
MAX_PEER_ERROR_DEG = 10


def run(options: Options) -> Iterator[Row]:
    seconds = 10 if options.quick else 40
    for board in (FOUR, SEVEN):
        yield from _talking(board, seconds, options)
    yield _busiest(seconds, options)
    yield from _command_line(options)


def _talking(board: str, seconds: int, options: Options) -> Iterator[Row]:
    array = load_board(board).array
    talk, quiet = scenes.talking(options.data, board, seconds), scenes.quiet(board, seconds)
    busy, idle = Pipeline(array, meter=time.thread_time), Pipeline(array, meter=time.thread_time)
    srp, peer_error_deg = _checked_srp(board, talk)
    found = [e.bearing.azimuth_deg for e in hop_by_hop(busy, talk) if isinstance(e, DirectionEvent)]
    contenders = lambda: list(hop_by_hop(busy, talk)), lambda: list(hop_by_hop(idle, quiet)), srp
    talk_ms, quiet_ms, peer_ms = (1000 * s / seconds for s in race(options.rounds, *contenders))
    note = f"median error {_error_deg(found):.1f} deg, theirs {peer_error_deg:.1f}"
    yield Row(f"{len(array)} microphones, talk", UNIT, talk_ms, PEER, peer_ms, note)
    yield Row(f"{len(array)} microphones, quiet room", UNIT, quiet_ms, "ours on talk", talk_ms)


def _busiest(seconds: int, options: Options) -> Row:
    scene = scenes.talking_with_vowels(options.data, EIGHT, seconds)
    pipeline = Pipeline(load_board(EIGHT).array, PipelineOptions(screen_all=True), time.thread_time)
    pipeline.want_beam = True
    denoiser = Denoiser()

    def archive_and_screen() -> int:
        screenings = 0
        with tempfile.TemporaryDirectory() as folder:  # noqa: SIM117
            with open_speech_archive(Path(folder) / "speech.opus") as archive:
                for event in hop_by_hop(pipeline, scene):
                    screenings += isinstance(event, ScreeningEvent)
                    if isinstance(event, BeamAudio):
                        archive.write(denoiser.process(event.samples))
        return screenings

    note = f"vowels screened in {seconds} s: {archive_and_screen()}"
    best = race(options.rounds, archive_and_screen, _checked_srp(EIGHT, scene)[0])
    ours, theirs = (1000 * spent / seconds for spent in best)
    return Row("8 microphones, archive on, a vowel every 10 s", UNIT, ours, PEER, theirs, note)


def _command_line(options: Options) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "talk.wav"
        for seconds in (3,) if options.quick else (3, 300):
            soundfile.write(path, scenes.talking(options.data, FOUR, seconds), RATE)
            command = partial(voxpost_command, "run", "--input", path, "--board", FOUR)
            (best_s,) = race(min(options.rounds, 3), command)
            yield Row(f"`run --input`, {seconds} s of 4 microphones", "ms of CPU", 1000 * best_s)


def _checked_srp(board: str, scene: Floats) -> tuple[Callable[[], list[float]], float]:
    """SRP-PHAT over 360 bearings and 300 to 4,000 Hz, set up once, and its median error."""
    every_window = partial(Peers(load_board(board).array.positions_m).srp_phat, scene)
    if (error_deg := _error_deg(every_window())) > MAX_PEER_ERROR_DEG:
        raise VoxpostError(f"SRP-PHAT is off by {error_deg:.0f} degrees, so it is not timed")
    return every_window, error_deg


def _error_deg(found_deg: list[float]) -> float:
    return float(np.median(degrees_apart(np.array(found_deg), scenes.AZIMUTH_DEG)))
