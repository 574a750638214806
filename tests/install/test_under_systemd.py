"""The installed service, in its sandbox, under a real systemd."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.microphone import FakeMicrophone, wait_until
from tests.support.sounds import held_vowel
from tests.support.systemd import booted, own_cgroup, unpack_debian
from voxpost.audio.boards import load_board
from voxpost.cli.main import main
from voxpost.install.program import INTERPRETER, SYSTEM_PYTHON
from voxpost.settings.paths import is_hidden_from_service

IS_SYSTEM_PYTHON = INTERPRETER == SYSTEM_PYTHON

pytestmark = [
    pytest.mark.native,
    pytest.mark.skipif(
        os.geteuid() != 0
        or not (shutil.which("mmdebstrap") and own_cgroup())
        or is_hidden_from_service(INTERPRETER)
        or (IS_SYSTEM_PYTHON and sys.version_info[:2] != (3, 11)),
        reason="needs root, mmdebstrap, a writable cgroup, and a Python that Bookworm can run",
    ),
]

DROP_IN = """[Service]
Environment=ALSA_CONFIG_PATH=/opt/card/asound.conf VOXPOST_SYSROOT=/opt/card/sysroot
ReadWritePaths=/opt/card
WatchdogSec=4
RestartSec=0.2
"""
LIST_RESULTS = """/opt/voxpost/bin/python -c "
from voxpost.store.database import open_database
with open_database() as database:
    print(*(row['verdict'] for row in database.execute('SELECT * FROM results')))"
"""
GET_STATUS = """/opt/voxpost/bin/python -c "
import json, voxpost.service.client as client
print(json.dumps(client.service_status(30)))"
"""


def as_user(name, command):
    return f"setpriv --reuid {name} --regid {name} --init-groups {command}"


@pytest.fixture
def root(request):
    # Not tmp_path, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="voxpost-root-") as folder:
        # In memory: writing and removing a whole system is most of this test's time on a disk.
        subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "none", folder], check=True)
        try:
            unpack_debian(folder, request.config.cache.mkdir("debian"))
            if not IS_SYSTEM_PYTHON:
                prefix = INTERPRETER.parent.parent
                shutil.copytree(prefix, f"{folder}{prefix}", symlinks=True, dirs_exist_ok=True)
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def plug_card_into(root, plugin):
    card = root / "opt/card"
    microphone = FakeMicrophone(card, card / plugin.name, load_board("respeaker-4mic"))
    shutil.copy(plugin, card)
    config = card / "asound.conf"
    config.write_text(config.read_text().replace(str(root), ""))
    subprocess.run(["chmod", "-R", "a+rwX", card], check=True)
    drop_in = root / "etc/systemd/system/voxpost.service.d"
    drop_in.mkdir()
    (drop_in / "fake-card.conf").write_text(DROP_IN)
    return microphone


def test_from_installing_to_a_stored_result_through_faults_and_back_out(root, fake_card_plugin):
    assert main(["install", "--root", str(root), "--board", "respeaker-4mic"]) == 0
    microphone = plug_card_into(root, fake_card_plugin)
    microphone.unplug()
    with booted(root) as run:

        def unit(name):
            return run(f"systemctl show voxpost --value -p {name}")

        def state():
            return (json.loads(run(as_user("nurse", GET_STATUS), False) or "0") or {}).get("state")

        run("useradd nurse && useradd visitor")
        run("SUDO_USER=nurse voxpost install --unattended")
        assert unit("ActiveState") == "active"

        # With no card it waits, and outlives its watchdog's timeout.
        wait_until(lambda: unit("StatusText").startswith("no_card: the ReSpeaker"))
        pid, first_feed_us = unit("MainPID"), int(unit("WatchdogTimestampMonotonic"))
        wait_until(lambda: int(unit("WatchdogTimestampMonotonic")) > first_feed_us + 5e6)
        assert unit("MainPID") == pid
        assert run(f"stat -c %U /proc/{pid}") == "voxpost"

        microphone.plug()
        wait_until(lambda: state() == "running")
        microphone.play(held_vowel())
        microphone.wait_until_played()
        verdict = wait_until(lambda: run(as_user("nurse", LIST_RESULTS)))
        assert verdict in ("typical", "refer", "unsure")
        assert microphone.control("CH1 digital volume") == 183
        for command in (LIST_RESULTS, GET_STATUS):
            assert "join the group voxpost" in run(
                f"exec 2>&1; {as_user('visitor', command)}", False
            )

        run(f"kill -STOP {pid}")
        wait_until(lambda: unit("MainPID") not in (pid, "0") and state() == "running", 60)
        journal = run("journalctl -u voxpost -o cat")
        assert "Watchdog timeout" in journal
        assert verdict not in journal

        # An operator changes the settings with no sudo; a mistake in them is a named state.
        settings = "/etc/voxpost/voxpost.toml"
        run(as_user("nurse", f"sh -c 'echo brightnes = 5 >> {settings}'"))
        run("systemctl restart voxpost")
        wait_until(lambda: state() == "cannot_start")
        assert "did you mean 'brightness_percent'" in unit("StatusText")
        (root / settings[1:]).write_text(
            (root / settings[1:]).read_text().replace("brightnes =", "#")
        )
        wait_until(lambda: state() == "running")
        pid = unit("MainPID")
        run(as_user("nurse", "voxpost settings --apply"))
        wait_until(lambda: unit("MainPID") not in (pid, "0") and state() == "running")

        run("voxpost install --undo")
        assert unit("LoadState") == "not-found"
    assert not (root / "opt/voxpost").exists()
    assert verdict.encode() in (root / "var/lib/voxpost/results.db").read_bytes()
