"""Direction: the errors of `voxpost locate` beside pyroomacoustics', and the cost of the stage."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from voxpost.audio.boards import load_board
from voxpost.audio.geometry import MicrophoneArray, degrees_apart, load_array
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.direction.geometry import Layout
from voxpost.direction.locator import Locator
from voxpost_tools.bench.measure import Options, Row, race, voxpost_command
from voxpost_tools.direction.evaluation import cases
from voxpost_tools.direction.evaluation.accuracy import NO_ANSWER_DEG, best_peer
from voxpost_tools.direction.evaluation.peers import Peers
from voxpost_tools.simulation import voices
from voxpost_tools.simulation.rooms import Room, reverberate

BOARDS = ("respeaker-4mic", "minidsp-uma8")
TALKER_DEG = 70.0
QUICK_SCENES = 8


def run(options: Options) -> Iterator[Row]:
    for name in BOARDS:
        yield from _speed(load_board(name).array, 4 if options.quick else 20, options.rounds)
    if options.scenes:
        for folder in cases.condition_folders(options.scenes):
            yield _accuracy(folder, QUICK_SCENES if options.quick else None)


def _accuracy(folder: Path, count: int | None) -> Row:
    positions_m = load_array(array := folder.parent / cases.ARRAY_NAME).positions_m
    truth = dict(list(cases.labelled_files(folder).items())[:count])
    lines = voxpost_command("locate", *truth, "--array", array, "--json").splitlines()
    found = [json.loads(line)["azimuth_deg"] for line in lines]
    layout = Layout(positions_m)
    errors = [
        NO_ANSWER_DEG if found_deg is None else layout.error_deg(found_deg, true_deg)
        for found_deg, true_deg in zip(found, truth.values(), strict=True)
    ]
    peer, theirs = best_peer(positions_m, cases.recorded_cases(folder, count))
    note = f"{len(errors)} scenes, {found.count(None)} unanswered"
    work = f"`voxpost locate`, {folder.name} scenes"
    return Row(work, "mean error, degrees", float(np.mean(errors)), peer, theirs, note)


def _speed(array: MicrophoneArray, seconds: int, rounds: int) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    response = Room(rng, array.positions_m, 0.4).response(TALKER_DEG, 1.0)
    quiet = 1e-3 * rng.standard_normal((seconds * RATE, len(array)), np.float32)
    talk = 0.03 * reverberate(voices.speech(rng, seconds), response)[: len(quiet)] + quiet
    locate, peers = Locator(array), Peers(array.positions_m)
    bearing = locate([talk])
    answers = (bearing.azimuth_deg if bearing else np.nan, np.median(peers.srp_phat(talk)))
    if not all(degrees_apart(answer, TALKER_DEG) < 10 for answer in answers):
        raise VoxpostError(f"the bearings found, {answers}, are not {TALKER_DEG}")
    contenders = partial(locate, [talk]), partial(locate, [quiet]), partial(peers.srp_phat, talk)
    *ours, theirs_ms = (1000 * spent / seconds for spent in race(rounds, *contenders))
    for what, ours_ms in zip(("unbroken talk", "a quiet room"), ours, strict=True):
        work = f"`Locator`, {len(array)} microphones, {what}"
        yield Row(work, "ms a second of audio", ours_ms, "SRP-PHAT, 360 bearings", theirs_ms)
