"""The self-test's checks: models, kernels, fixtures and speed."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from voxpost.audio.boards import Board
from voxpost.audio.files import read_mono
from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import is_present
from voxpost.base.resources import data_path
from voxpost.base.timing import RATE
from voxpost.doctor.checks import Check, failed, passed, warned
from voxpost.doctor.upkeep import HIGH_LOAD, RESTORE_MODEL, model_paths
from voxpost.inference.model import Model
from voxpost.inference.probes import probe_error
from voxpost.pipeline import Pipeline, PipelineOptions
from voxpost.selftest import fixtures
from voxpost.selftest.fixtures import Finding, Fixture
from voxpost.selftest.kernels import check_kernels
from voxpost.settings.paths import fixtures_folder
from voxpost.settings.schema import Settings
from voxpost.sparse.denoiser import Denoiser

# int8 networks differ by a few steps between runtimes and processors.
PROBE_TOLERANCE = 0.1
DENOISED_S = 2
FIXTURE_FIX = (
    "If every fixture fails, install Voxpost again. For one of your own, check the board's name "
    "or the array file, the order of its channels, and the bearing that you gave."
)
SLOW_FIX = "Run `voxpost doctor` to check power and heat, or use a faster Pi."


@dataclass(frozen=True)
class Site:
    """What is tested. `board`'s geometry stands in for that of fixtures recorded under its name.

    With `any_name`, it does so for each of the site's fixtures that has as many microphones.
    """

    settings: Settings
    board: Board | None = None
    any_name: bool = False
    folders: tuple[Path, ...] = ()

    @property
    def models(self) -> PipelineOptions:
        options = PipelineOptions(voice_model=self.settings.screening.voice_model)
        direction = replace(options.direction, model=self.settings.direction.direction_model)
        return replace(options, direction=direction)


def run_suite(site: Site) -> Iterator[Check]:
    for path in model_paths(site.settings):
        yield _check_model(path)
    yield from _guarded("kernels", lambda: check_kernels(_demo()))
    for path in sorted(data_path("fixtures").glob("*.toml")):
        yield from _guarded(f"fixture {path.stem}", partial(_check_file, path, site, own=False))
    for folder in filter(is_present, (fixtures_folder(), *site.folders)):
        for path in sorted(folder.glob("[!.]*.toml")):
            yield from _guarded(f"site {path.stem}", partial(_check_file, path, site, own=True))
    yield from _guarded("speed", partial(_check_speed, site))


def check_fixture(name: str, fixture: Fixture, models: PipelineOptions) -> Check:
    pipeline = Pipeline(fixture.array, fixtures.replay_options(fixture, models))
    return judge(name, fixtures.compare(fixture.truth, fixtures.replay(fixture, pipeline)))


def judge(name: str, findings: list[Finding], fix: str = FIXTURE_FIX) -> Check:
    if faults := [f"{found.sound.label} {found.fault}" for found in findings if found.fault]:
        return failed(name, "mismatch", "; ".join(faults), fix)
    return passed(name, "; ".join(map(_agreement, findings)))


def _agreement(finding: Finding) -> str:
    found = "ignored" if finding.azimuth_deg is None else f"at {round(finding.azimuth_deg) % 360}"
    return f"{finding.sound.label} {found}"


def _guarded(name: str, checks: Callable[[], Iterable[Check]]) -> Iterator[Check]:
    """A file that cannot be read fails its own check, and the others still run."""
    try:
        yield from checks()
    except VoxpostError as error:
        yield failed(name, "unreadable", str(error), "Restore that file, or record it again.")


def _demo() -> Fixture:
    return fixtures.load_fixture(data_path("fixtures", "demo.toml"))


def _check_model(path: Path) -> Check:
    name = f"model {path.stem}"
    try:
        error = probe_error(Model(path))
    except VoxpostError as damage:
        return failed(name, "damaged_model", str(damage), RESTORE_MODEL)
    if error <= PROBE_TOLERANCE:
        return passed(name, "checksum and known outputs match")
    detail = f"its outputs are {error:.0%} off those that it gave when it was trained"
    return failed(name, "wrong_outputs", detail, "Install Voxpost and its TFLite runtime again.")


def _check_file(path: Path, site: Site, *, own: bool) -> Iterator[Check]:
    fixture, board = fixtures.load_fixture(path), site.board
    if own and board and _stands_in(board, fixture, any_name=site.any_name):
        fixture = replace(fixture, array=board.array)
    yield check_fixture(f"{'site' if own else 'fixture'} {path.stem}", fixture, site.models)


def _stands_in(board: Board, fixture: Fixture, *, any_name: bool) -> bool:
    alike = any_name and len(board.array) == len(fixture.array)
    return alike or board.name == fixture.truth.recording.board


def _check_speed(site: Site) -> Iterator[Check]:
    """In CPU time, so that a service which runs alongside does not count."""
    demo = _demo()
    pipeline = Pipeline(demo.array, fixtures.replay_options(demo, site.models), time.thread_time)
    pipeline.want_beam = True
    fixtures.replay(demo, pipeline)
    shares = {**pipeline.snapshot()["load"], "denoiser": _denoiser_share(demo)}
    archive_only = () if site.settings.archive.keep_speech else ("beam", "denoiser")
    total = sum(share for stage, share in shares.items() if stage not in archive_only)
    stages = [
        f"{stage} {share:.2%}" for stage, share in shares.items() if stage not in archive_only
    ]
    more = f"; the archive would add {sum(map(shares.__getitem__, archive_only)):.2%}"
    detail = f"{total:.2%} of real time: {', '.join(stages)}{more * bool(archive_only)}"
    if total <= HIGH_LOAD:
        yield passed("speed", detail)
    else:
        yield (warned if total < 1 else failed)("speed", "too_slow", detail, SLOW_FIX)


def _denoiser_share(fixture: Fixture) -> float:
    samples, denoiser = read_mono(fixture.audio_path)[RATE : (1 + DENOISED_S) * RATE], Denoiser()
    start_s = time.thread_time()
    denoiser.process(samples)
    return (time.thread_time() - start_s) / DENOISED_S
