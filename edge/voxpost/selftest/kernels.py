"""Each vector kernel against the plain one, through the code that uses it."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.audio.geometry import degrees_apart
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.doctor.checks import Check, failed, passed, skipped
from voxpost.kernels.native import available_isas, using_isa
from voxpost.pipeline import Pipeline
from voxpost.pipeline.events import DirectionEvent, Event, ScreeningEvent
from voxpost.selftest.fixtures import Fixture, replay, replay_options
from voxpost.sparse.coder import SparseCoder
from voxpost.sparse.denoiser import denoise
from voxpost.sparse.dictionary import speech_dictionary
from voxpost.voice.gsts import gsts

SPARSITY = 21
# Sums in another order round differently, and a near tie can then pick another atom.
TOLERANCES = {"sparse coding": 0.02, "GSTS": 0.001, "denoiser": 0.02}
BEARING_TOLERANCE_DEG, PROBABILITY_TOLERANCE = 3.0, 0.05
FIX = "Install Voxpost again. If it stays, the board is overheating or faulty: try another."


def check_kernels(fixture: Fixture) -> Iterator[Check]:
    """`fixture` gives the sound: it needs a talker and a held vowel."""
    if not (vector_isas := [isa for isa in available_isas() if isa != "plain"]):
        yield skipped("kernels", "this processor runs the plain kernels alone")
        return
    talk, vowel = (_second_of(fixture, kind) for kind in ("talker", "vowel"))
    jobs: dict[str, Callable[[], Floats]] = {
        "sparse coding": partial(_coded, talk),
        "GSTS": partial(gsts, vowel, RATE),
        "denoiser": partial(denoise, talk),
    }
    with using_isa("plain"):
        plain, plain_events = {name: job() for name, job in jobs.items()}, _events(fixture)
    for isa in vector_isas:
        with using_isa(isa):
            outputs, events = {name: job() for name, job in jobs.items()}, _events(fixture)
        yield from (_compare(isa, name, outputs[name], plain[name]) for name in jobs)
        yield _compare_events(isa, events, plain_events)


def _second_of(fixture: Fixture, kind: str) -> Floats:
    sound = next(sound for sound in fixture.truth.sounds if sound.kind == kind)
    middle = round((sound.start_s + sound.end_s) / 2 * RATE)
    return read_mono(fixture.audio_path)[middle - RATE // 2 : middle + RATE // 2]


def _coded(samples: Floats) -> Floats:
    atoms = speech_dictionary()
    coder, size = SparseCoder(atoms), atoms.shape[1]
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    return coder.decode(*coder.encode(frames, SPARSITY))


def _events(fixture: Fixture) -> list[Event]:
    return replay(fixture, Pipeline(fixture.array, replay_options(fixture)))


def _compare(isa: str, name: str, got: Floats, plain: Floats) -> Check:
    # By column, so that GSTS's large measures do not hide its small ones.
    errors = np.linalg.norm(got - plain, axis=0) / np.linalg.norm(plain, axis=0)
    error = float(np.mean(errors))
    detail = f"{isa} differs from plain by {error:.0e}"
    if error <= TOLERANCES[name]:
        return passed(f"kernel {name}", detail)
    return failed(f"kernel {name}", "kernel", detail, FIX)


def _compare_events(isa: str, got: list[Event], plain: list[Event]) -> Check:
    if len(got) == len(plain) and all(map(_alike, got, plain)):
        return passed("kernel pipeline", f"{isa} and plain give the same {len(got)} events")
    return failed("kernel pipeline", "kernel", f"{isa} and plain give different events", FIX)


def _alike(first: Event, second: Event) -> bool:
    if isinstance(first, DirectionEvent) and isinstance(second, DirectionEvent):
        apart_deg = degrees_apart(first.bearing.azimuth_deg, second.bearing.azimuth_deg)
        return bool(apart_deg <= BEARING_TOLERANCE_DEG)
    if isinstance(first, ScreeningEvent) and isinstance(second, ScreeningEvent):
        one, other = (event.screening.probability for event in (first, second))
        if one is None or other is None:
            return one == other
        return abs(one - other) <= PROBABILITY_TOLERANCE
    return first == second
