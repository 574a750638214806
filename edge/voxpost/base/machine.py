"""What the kernel says about this machine, and how this process keeps its memory."""

import os
import sys
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

MAX_RTC_ERROR_S = 10
# The board's serial number and the card's: an image carries neither. A PC has only the last.
HARDWARE_MARKS = (
    "sys/firmware/devicetree/base/serial-number", "sys/block/mmcblk0/device/cid", "etc/machine-id",
)  # fmt: skip
M_ARENA_MAX = -8  # glibc's number for this option


@dataclass(frozen=True)
class Disk:
    free_bytes: int
    read_only: bool


def system_root() -> Path:
    """`/`, unless VOXPOST_SYSROOT names a folder that stands in for it."""
    return Path(os.environ.get("VOXPOST_SYSROOT") or "/")


def read_system_file(name: str | Path, root: Path | None = None) -> str:
    """A small file such as `proc/asound/cards`, stripped; empty if it cannot be read."""
    try:
        return ((root or system_root()) / name).read_text(errors="replace").strip("\0 \n")
    except OSError:
        return ""


def hardware_digest() -> str:
    marks = "\n".join(map(read_system_file, HARDWARE_MARKS)).encode()
    # Not hashlib, whose OpenSSL would add megabytes to the service.
    return f"{zlib.crc32(marks):08x}{zlib.adler32(marks):08x}"


def boot_id() -> str:
    return read_system_file("proc/sys/kernel/random/boot_id")


def clock_is_synchronised() -> bool:
    return (system_root() / "run/systemd/timesync/synchronized").exists()


def clock_is_set() -> bool:
    """Whether the time came from a server or a hardware clock.

    A Pi with neither resumes from the time at which it was last shut down.
    """
    if clock_is_synchronised():
        return True
    rtc_s = read_system_file("sys/class/rtc/rtc0/since_epoch")
    # A hardware clock that lost its battery counts from 1970.
    return rtc_s.isdigit() and int(rtc_s) > 1e9 and abs(int(rtc_s) - time.time()) < MAX_RTC_ERROR_S


def disk_of(folder: Path) -> Disk:
    stats = os.statvfs(folder)
    return Disk(stats.f_bavail * stats.f_frsize, bool(stats.f_flag & os.ST_RDONLY))


def hash_without_openssl() -> None:
    """Before hashlib loads. It then uses Python's own hashes, slower but 5 MiB smaller."""
    sys.modules.setdefault("_hashlib", None)  # type: ignore[arg-type]


def share_one_heap() -> None:
    """With a heap for each thread, capturing and scoring a take would both keep their peaks."""
    _call_glibc("mallopt", M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """Without this, glibc keeps the heap at the size that the longest take needed."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    """Another C library may lack the function."""
    import ctypes  # only the service needs it

    if function := getattr(ctypes.CDLL(None), name, None):
        function(*arguments)
