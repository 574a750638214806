"""The Pi's under-voltage alarm, and the latch that remembers it. This module loads no numpy.

The kernel clears the firmware's "since boot" flags every 2 s, so a dip shows for only that long.
"""

from contextlib import suppress
from pathlib import Path

from voxpost.base.machine import boot_id, read_system_file, system_root
from voxpost.settings.paths import runtime_folder

POLL_S = 1.0


def read_alarm() -> bool | None:
    """None on a machine that has no such sensor."""
    for monitor in (system_root() / "sys/class/hwmon").glob("hwmon*"):
        if read_system_file(monitor / "name") == "rpi_volt":
            return {"0": False, "1": True}.get(read_system_file(monitor / "in0_lcrit_alarm"))
    return None


def has_dipped() -> bool:
    """Whether a service has seen the alarm since this boot."""
    return read_system_file(_latch_path()) == _latch_text()


class SupplyMonitor:
    """The audio path polls it: the store's thread may wait on a disk for longer than a dip."""

    def __init__(self) -> None:
        self.is_low = False
        self._due_s = 0.0

    def poll(self, now_s: float) -> None:
        if now_s < self._due_s:
            return
        self._due_s, was_low = now_s + POLL_S, self.is_low
        self.is_low = bool(read_alarm())
        if self.is_low and not was_low:
            import logging  # `status` loads this module too, and logs nothing

            logging.getLogger(__name__).warning("the supply voltage is too low")
            with suppress(OSError):
                _latch_path().write_text(_latch_text())


def _latch_path() -> Path:
    """A file outlives the service, and other commands can read it."""
    return runtime_folder() / "under-voltage"


def _latch_text() -> str:
    return f"boot {boot_id()}".strip()
