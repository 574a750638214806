"""The checks of what keeps a device going: models, service, store, disk and time."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from voxpost.base.errors import VoxpostError
from voxpost.base.machine import system_root
from voxpost.base.resources import data_path
from voxpost.doctor.checks import Check, failed, passed, warned
from voxpost.doctor.vitals import Vitals, size_in_words
from voxpost.inference.model import Model
from voxpost.install.plan import UNIT
from voxpost.install.target import Target
from voxpost.service.client import REPLY_TIMEOUT_S, service_status
from voxpost.service.wire import Message
from voxpost.settings import paths
from voxpost.settings.schema import Settings
from voxpost.store import database, losses, scrubbing
from voxpost.store.connection import StoreError, peek, store_errors
from voxpost.store.database import FULL_BELOW_BYTES
from voxpost.store.examining import find_damage, version_of
from voxpost.store.repair import set_aside_files
from voxpost.store.schema import SCHEMA_VERSION

HIGH_LOAD = 0.7
LONG_BACKLOG_S = 1.0
RESTORE_MODEL = "Install Voxpost again, or copy your own model again. A failing SD card does this."
FREE_SPACE = "Copy the archive off the device and delete it, or lower quota_mib."
NEW_CARD = "The SD card may be failing. Run `voxpost backup` to another disk, and replace the card."
SALVAGE = (
    "`voxpost backup FILE` first salvages all that can be read, and says what was lost. "
    "The SD card may be failing."
)


def model_paths(settings: Settings) -> list[Path]:
    own = (settings.screening.voice_model, settings.direction.direction_model)
    return [*sorted(data_path("models").glob("*.tflite")), *filter(None, own)]


def check_models(settings: Settings) -> Check:
    try:
        models = [Model(path) for path in model_paths(settings)]
    except VoxpostError as error:
        return failed("models", "damaged_model", str(error), RESTORE_MODEL)
    return passed("models", f"all {len(models)} match their checksums")


def check_service(status: Message | None) -> Check:
    if status is None and (Target(system_root()) / UNIT).exists():
        fix = "Run `sudo systemctl enable --now voxpost`. See also `journalctl -u voxpost`."
        return failed("service", "service_stopped", "installed, but not running", fix)
    if status is None:
        detail = "not installed, so the button and the LEDs are idle"
        return warned("service", "not_installed", detail, "Run `sudo voxpost install`.")
    if not status["board"]:
        fix = "Fix the failures above. It starts by itself then."
        return failed("service", "cannot_start", f"waiting: {status['reason']}", fix)
    load, backlog_s = sum(status["pipeline"]["load"].values()), status["capture"]["backlog_s"]
    detail = f"using {load:.1%} of a core"
    if load > HIGH_LOAD or backlog_s > LONG_BACKLOG_S or status["archive"] == "shed":
        fix = "Stop other busy programs, set keep_speech = false, and check the power below."
        return warned("service", "overload", f"{detail}, and {backlog_s:.0f} s behind", fix)
    return passed("service", f"running, {detail}")


def check_store(status: Message | None) -> Iterator[Check]:
    """It changes nothing: not even a damaged database, or one of an earlier version."""
    path = paths.database_path()
    try:
        with store_errors(path):
            damage = find_damage(path) if database.exists(path) else None
            unsettled = [] if damage else list(_unsettled(path))
    except StoreError as error:
        yield failed("store", error.state, str(error), "Put that right, and run this again.")
        return
    held = (status or {}).get("store") or {"state": "ok"}
    if damage:
        yield failed("store", "corrupt", f"the database {damage}", SALVAGE)
    elif held["state"] != "ok":
        yield failed("store", held["state"], held["reason"], "See the disk, below.")
    else:
        yield passed("store", "the database is sound" if path.exists() else "no results yet")
    yield from unsettled
    for aside in set_aside_files(path.parent):
        fix = "`voxpost restore --salvage FILE` takes any result that it alone has. Then delete it."
        yield warned("store", "set_aside", f"a damaged database is kept as {aside}", fix)


def _unsettled(path: Path) -> Iterator[Check]:
    if not path.exists():
        return
    with peek(path) as stored:
        if version_of(stored, path) < SCHEMA_VERSION:
            return
        for loss in losses.unacknowledged(stored):
            yield warned("store", "results_lost", loss["notice"], losses.WHAT_NEXT)
        if scrubbing.is_pending(stored):
            fix = "Make room on the disk, and repeat the last `voxpost forget` or `restore`."
            yield warned("store", "not_scrubbed", "traces of removed results may remain", fix)


@contextmanager
def store_left_alone() -> Iterator[None]:
    """With no service running, the one that a check starts gets a scratch store."""
    if service_status(REPLY_TIMEOUT_S):
        yield
        return
    before = os.environ.get("VOXPOST_STATE")
    with tempfile.TemporaryDirectory() as scratch:
        with suppress(FileNotFoundError):
            shutil.copy(paths.calibration_path(), scratch)
        os.environ["VOXPOST_STATE"] = scratch
        try:
            yield
        finally:
            del os.environ["VOXPOST_STATE"]
            os.environ.update({} if before is None else {"VOXPOST_STATE": before})


def check_disk(vitals: Vitals, settings: Settings) -> Check:
    free = f"{size_in_words(vitals.disk_free_bytes)} free"
    if vitals.disk_read_only:
        return failed("disk", "read_only", "read-only, so no result can be kept", NEW_CARD)
    if vitals.disk_free_bytes < FULL_BELOW_BYTES:
        return failed("disk", "disk_full", "full, so no result can be kept", FREE_SPACE)
    if vitals.disk_free_bytes < settings.archive.free_floor_mib * 2**20:
        return warned("disk", "disk_low", f"only {free}", FREE_SPACE)
    return passed("disk", free)


def check_time(vitals: Vitals) -> Check:
    if vitals.clock_set:
        return passed("time", "set")
    fix = (
        'From your own machine, run `ssh DEVICE voxpost clock --set "$(date +%s)"` after each boot.'
    )
    return warned("time", "clock_not_set", "not set, so results may carry a wrong date", fix)
