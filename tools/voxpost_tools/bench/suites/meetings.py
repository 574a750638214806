"""Two talkers at once: the pipeline with a live stream for each, beside SRP-PHAT alone."""

import time
from collections.abc import Iterator
from functools import partial

from voxpost.audio.boards import load_board
from voxpost.audio.geometry import MicrophoneArray
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.direction.geometry import Layout
from voxpost.pipeline import Pipeline
from voxpost_tools.bench.counted import hop_by_hop
from voxpost_tools.bench.measure import Options, Row, race
from voxpost_tools.bench.suites.pipeline import FOUR, PEER, SEVEN, UNIT
from voxpost_tools.direction.evaluation import meetings
from voxpost_tools.direction.evaluation.peers import Peers
from voxpost_tools.simulation.meetings import LEAD_SAMPLES

LEAST_GAIN_DB = 2.0


def run(options: Options) -> Iterator[Row]:
    for board in (FOUR, SEVEN):
        yield from _two_talkers(load_board(board).array, options)


def _two_talkers(array: MicrophoneArray, options: Options) -> Iterator[Row]:
    positions_m = array.positions_m
    meeting = meetings.simulated_meetings(options.data, positions_m, "two", 1)[0]()
    scene, talk = meeting.samples, meeting.samples[LEAD_SAMPLES:]
    gain_db = meetings.scores(meetings.live(positions_m, meeting), meeting, Layout(positions_m))[
        "gain_db"
    ]
    if gain_db < LEAST_GAIN_DB:
        raise VoxpostError(f"the streams gain only {gain_db:.1f} dB, so they are not timed")
    going_on, *fresh = (_pipeline(array) for _ in range(options.rounds + 1))
    _play(going_on, scene)
    *ours_s, peer_s = race(
        options.rounds,
        lambda: _play(fresh.pop(), scene),
        partial(_play, going_on, talk),
        partial(meetings.whole_file, positions_m, meeting),
        partial(Peers(positions_m).srp_phat, scene),
    )
    works = "live, the first 7 s", "live, once both are found", "`separate`"
    lengths = len(scene), len(talk), len(scene)
    peer_ms, note = 1000 * peer_s * RATE / len(scene), f"live gain in SDR {gain_db:.1f} dB"
    for work, spent_s, samples in zip(works, ours_s, lengths, strict=True):
        ours_ms = 1000 * spent_s * RATE / samples
        yield Row(
            f"{len(array)} microphones, two talkers, {work}", UNIT, ours_ms, PEER, peer_ms, note
        )


def _pipeline(array: MicrophoneArray) -> Pipeline:
    pipeline = Pipeline(array, meter=time.thread_time)
    pipeline.want_streams = True
    return pipeline


def _play(pipeline: Pipeline, scene: Floats) -> None:
    for _ in hop_by_hop(pipeline, scene):
        pass
