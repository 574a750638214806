"""A file to send to whoever helps. It is built from named parts, and opens no result or audio."""

import json
import re
import subprocess
import zipfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from voxpost import __version__
from voxpost.base.errors import VoxpostError
from voxpost.base.machine import read_system_file
from voxpost.base.outputs import new_file
from voxpost.doctor.boot import boot_lines
from voxpost.doctor.checks import Check
from voxpost.doctor.vitals import read_vitals
from voxpost.service.client import service_status
from voxpost.settings.schema import load_settings

FORMAT_VERSION = 1
STATUS_KEYS = (
    "state", "reason", "version", "uptime_s", "board", "capture", "models", "calibration",
    "store", "archive", "panel", "under_voltage",
)  # fmt: skip
JOURNAL = ("journalctl", "--unit=voxpost", "--lines=2000", "--no-hostname", "--output=short-iso")
JOURNAL_TIMEOUT_S = 30
HOME = re.compile(r"/home/[^/\s\"]+")


def write_bundle(path: Path, checks: list[Check], *, overwrite: bool = False) -> list[str]:
    """A zip of text files. Returns their names."""
    device = {"format": FORMAT_VERSION, "voxpost_version": __version__, **_device()}
    files = {
        "checks.json": json.dumps([asdict(check) for check in checks], indent=1),
        "device.json": json.dumps(device, indent=1),
        "config.txt": "\n".join(boot_lines() or []),
        "cards.txt": read_system_file("proc/asound/cards"),
        "os-release.txt": read_system_file("etc/os-release"),
        "journal.txt": _journal(),
    }
    with (
        new_file(path, overwrite=overwrite) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as bundle,
    ):
        for name, text in files.items():
            bundle.writestr(name, HOME.sub("/home/USER", text) + "\n")
    return list(files)


def _device() -> dict[str, object]:
    """A part that cannot be had is left out: the checks say why."""
    device: dict[str, object] = {"machine": asdict(read_vitals())}
    with suppress(VoxpostError):
        # Parsed, because the file's comments could say anything.
        device["settings"] = load_settings().as_dict()
    with suppress(VoxpostError):
        if status := service_status():
            device["service"] = {key: status[key] for key in STATUS_KEYS}
            device["load"] = status["pipeline"] and status["pipeline"]["load"]
    return device


def _journal() -> str:
    try:
        done = subprocess.run(JOURNAL, capture_output=True, timeout=JOURNAL_TIMEOUT_S, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"The journal could not be read: {error}"
    return (done.stdout + done.stderr).decode(errors="replace")
