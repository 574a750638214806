"""Facts about this machine that a result or the service's state depends on."""

import ctypes
import os
import time
from dataclasses import dataclass
from pathlib import Path

from voxpost.base.system import read_system_file, system_root

MAX_RTC_ERROR_S = 10
M_ARENA_MAX = -8  # glibc's number for this option


@dataclass(frozen=True)
class Disk:
    free_bytes: int
    read_only: bool


def boot_id() -> str:
    return read_system_file("proc/sys/kernel/random/boot_id")


def clock_is_set() -> bool:
    """Whether the time came from a server or a hardware clock.

    A Pi with neither resumes from the time at which it was last shut down.
    """
    if (system_root() / "run/systemd/timesync/synchronized").exists():
        return True
    rtc_s = read_system_file("sys/class/rtc/rtc0/since_epoch")
    # A hardware clock that lost its battery counts from 1970.
    return rtc_s.isdigit() and int(rtc_s) > 1e9 and abs(int(rtc_s) - time.time()) < MAX_RTC_ERROR_S


def under_voltage() -> bool:
    monitors = (system_root() / "sys/class/hwmon").glob("hwmon*")
    supplies = [path for path in monitors if read_system_file(path / "name") == "rpi_volt"]
    return any(read_system_file(path / "in0_lcrit_alarm") == "1" for path in supplies)


def disk_of(folder: Path) -> Disk:
    stats = os.statvfs(folder)
    return Disk(stats.f_bavail * stats.f_frsize, bool(stats.f_flag & os.ST_RDONLY))


def share_one_heap() -> None:
    """With a heap for each thread, capturing and scoring a take would both keep their peaks."""
    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """Without this, glibc keeps the heap at the size that the longest take needed."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
