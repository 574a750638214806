"""The page on many devices, as written, on three stores. Stand-ins play ssh, sudo and services."""

import csv
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import pytest

from tests.install.releases import make_image, make_wheel, running_version
from tests.store.stores import at, held
from tests.support.operator import HIGH, LOW, plant, stored_session
from voxpost.service.control import control_socket
from voxpost.service.hub import Hub
from voxpost.settings.schema import load_settings

pytestmark = [
    pytest.mark.native,
    pytest.mark.skipif(not shutil.which("systemd-sysusers"), reason="needs systemd"),
]

PAGE = Path(__file__).parent.parent / "docs/reference/fleet.md"
STAND_INS = {
    "voxpost": f'exec {shlex.quote(sys.executable)} -m voxpost "$@"',
    "ssh": """[ "$1" = -t ] && shift; cd "$FLEET/$1"; shift
        VOXPOST_STATE=$PWD/state VOXPOST_SETTINGS=$PWD/etc/voxpost.toml exec sh -c "$*" """,
    "scp": 'exec cp -r "$2" "$FLEET/${3%:}"',
    "sudo": 'exec "$@" --root root',
}
VISITS = {"hill-1": ("H-014", "H-015"), "hill-2": ("H-015", "H-016"), "dale-1": ("D-001",)}


def test_the_page_from_imaging_to_a_new_card(tmp_path, monkeypatch):
    pytest.importorskip("alsaaudio")
    pytest.importorskip("pyrage")
    plant(tmp_path / "bin", {name: f"#!/bin/sh\n{text}\n" for name, text in STAND_INS.items()})
    for name in STAND_INS:
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("FLEET", str(tmp_path))
    monkeypatch.setenv("VOXPOST_SYSROOT", str(tmp_path / "offline"))
    plant(tmp_path / "offline", {"proc/sys/kernel/random/boot_id": "this boot"})
    (laptop := tmp_path / "laptop").mkdir()
    opening, *sections = re.split(r"^## ", PAGE.read_text(), flags=re.MULTILINE)
    unread = {section.partition("\n")[0]: section for section in sections if "```sh" in section}

    def follow(title):
        script = "".join(re.findall(r"```sh\n(.*?)```", opening + unread.pop(title), re.DOTALL))
        subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=laptop, check=True)

    def results_of(device):
        with at(tmp_path / device):
            return held("id")

    with ExitStack() as services:
        for device, subjects in VISITS.items():
            with at(tmp_path / device):
                for subject in subjects:
                    stored_session(LOW, HIGH, subject=subject)
                services.enter_context(control_socket(lambda _: {"session": None}, Hub()))
        with at(tmp_path / "dale-1"):
            stored_session(LOW, LOW, subject="D-002", when=datetime(2026, 5, 1).astimezone())
        follow("Imaging")
    follow("The clock")
    follow("Collecting")
    with (laptop / "all.csv").open(encoding="utf-8-sig") as file:
        assert len({row["uuid"] for row in csv.DictReader(file)}) == 6
    gathered = held().values()
    assert {
        (result["device_name"], result["site"], result["clock_set"]) for result in gathered
    } == {
        ("hill-1", "Hill School", 1),
        ("hill-2", "Hill School", 1),
        ("dale-1", "Dale Clinic", 1),
    }

    follow("Forgetting")
    assert [result["subject"] for result in results_of("hill-1").values()] == ["H-015"]
    assert "D-002" not in [result["subject"] for result in results_of("dale-1").values()]

    make_image(tmp_path / "hill-1/root", "1")
    make_wheel(laptop / "wheels", "2")
    follow("Upgrading")
    assert running_version(tmp_path / "hill-1/root") == "2"

    on_the_dead_card = results_of("hill-2")
    shutil.rmtree(tmp_path / "hill-2")
    assert not results_of("hill-2")
    follow("Replacing a card")
    assert results_of("hill-2") == on_the_dead_card
    with at(tmp_path / "hill-2"):
        assert load_settings().device.name == "hill-2"
    assert not unread
