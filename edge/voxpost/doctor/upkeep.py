"""The checks of what keeps a device going: models, service, store, disk, power and time."""

from collections.abc import Iterator
from pathlib import Path

from voxpost.base.errors import VoxpostError
from voxpost.base.machine import system_root
from voxpost.base.resources import data_path
from voxpost.doctor.checks import Check, failed, passed, skipped, warned
from voxpost.doctor.vitals import Vitals, size_in_words
from voxpost.inference.model import Model
from voxpost.install.plan import UNIT
from voxpost.install.target import Target
from voxpost.service.wire import Message
from voxpost.settings import paths
from voxpost.settings.schema import Settings
from voxpost.store import database
from voxpost.store.writer import FULL_BELOW_BYTES

HIGH_LOAD = 0.7
LONG_BACKLOG_S = 1.0
HOT_C = 80.0
RESTORE_MODEL = "Install Voxpost again, or copy your own model again. A failing SD card does this."
FREE_SPACE = "Copy the archive off the device and delete it, or lower quota_mib."
NEW_CARD = "The SD card may be failing. Export the results, and replace the card."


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
    try:
        with database.open_database() as store:
            damage = store.execute("PRAGMA quick_check(1)").fetchone()[0]
    except database.StoreError as error:
        damage = str(error)
        if error.state != "corrupt":
            yield failed("store", error.state, damage, "Put that right, and run this again.")
            return
    held = (status or {}).get("store") or {"state": "ok"}
    if damage != "ok":
        fix = f"Restart the service: the file is set aside, and another begins. {NEW_CARD}"
        yield failed("store", "corrupt", "the database is damaged", fix)
    elif held["state"] != "ok":
        yield failed("store", held["state"], held["reason"], "See the disk, below.")
    else:
        yield passed("store", "the database is sound")
    for path in sorted(paths.state_folder().glob(f"{database.SET_ASIDE_PATTERN}.db")):
        fix = "Copy it off the device, try `sqlite3 FILE .recover`, and then delete it."
        yield warned("store", "set_aside", f"a damaged database is kept as {path}", fix)


def check_disk(vitals: Vitals, settings: Settings) -> Check:
    free = f"{size_in_words(vitals.disk_free_bytes)} free"
    if vitals.disk_read_only:
        return failed("disk", "read_only", "read-only, so no result can be kept", NEW_CARD)
    if vitals.disk_free_bytes < FULL_BELOW_BYTES:
        return failed("disk", "disk_full", "full, so no result can be kept", FREE_SPACE)
    if vitals.disk_free_bytes < settings.archive.free_floor_mib * 2**20:
        return warned("disk", "disk_low", f"only {free}", FREE_SPACE)
    return passed("disk", free)


def check_power(vitals: Vitals) -> Iterator[Check]:
    now, ever = vitals.throttling or [], vitals.throttling_since_boot or []
    supply = "Use the official supply and a short cable, and lower brightness_percent."
    if "under-voltage" in now:
        yield failed("power", "under_voltage", "the supply voltage is too low", supply)
    elif "under-voltage" in ever:
        yield warned("power", "under_voltage", "the voltage has dipped since boot", supply)
    elif vitals.throttling is None:
        yield skipped("power", "this machine does not report its supply")
    else:
        yield passed("power", "no under-voltage since boot")
    heat = "no reading" if vitals.temperature_c is None else f"{vitals.temperature_c:.0f} C"
    if (vitals.temperature_c or 0) >= HOT_C or (now and "under-voltage" not in now):
        fix = "Give it air, or fit a heat sink: a fan would be heard."
        yield warned("heat", "hot", ", ".join([heat, *now]), fix)
    elif vitals.temperature_c is not None:
        yield passed("heat", heat)


def check_time(vitals: Vitals) -> Check:
    if vitals.clock_set:
        return passed("time", "set from a server or a hardware clock")
    fix = "Connect it to a network, or fit a clock module. Results keep their order regardless."
    return warned("time", "clock_not_set", "not set, so results may carry a wrong date", fix)
