"""An operator's day, by the commands alone, with the service running on the fake microphone.

The manual tells the same day.
"""

import csv
import json
import re
import subprocess

import numpy as np
import pytest

from tests.support.commands import VOXPOST, records, voxpost
from tests.support.operator import subject_answering
from tests.support.processes import running
from tests.support.service import ANY_CLOCK
from tests.support.sounds import held_vowel, quiet, talk
from voxpost.settings.paths import state_folder

pytestmark = pytest.mark.native

BOARD = "respeaker-4mic"
# In the board's own angles. The room's will be 0, 90 and 140.
CHAIR_DEG, DOOR_DEG, OPERATOR_DEG = 60, 150, 200


def calibrate(microphone):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with running([*VOXPOST, "calibrate", "--json"], text=True, **pipes) as process:
        for place_deg in (CHAIR_DEG, DOOR_DEG):
            assert "press Enter" in process.stderr.readline()
            microphone.set_room(talk(BOARD, place_deg, quiet_s=0.3))
            print(file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())


def session(microphone, subject, sounds):
    with subject_answering(microphone, sounds):
        said = records(voxpost("session", "--subject", subject, "--bearing", 0, "--json"))
    return said[-1], [event.get("step") or event.get("phase") for event in said]


def test_an_operators_day(fake_microphone, start_service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    microphone = fake_microphone(BOARD, speed=5, patient=True)
    service = start_service(f"{ANY_CLOCK}[screening]\nkeep_vowels = true\n")
    vowel = held_vowel(BOARD, CHAIR_DEG, 1.5)

    checks = {check["name"]: check for check in records(voxpost("doctor", "--json"))}
    assert {checks[name]["outcome"] for name in ("card", "microphones", "room", "service")} == {
        "ok"
    }
    assert checks["bearings"]["fault"] == "not_calibrated"

    assert calibrate(microphone)["offset_deg"] == pytest.approx(360 - CHAIR_DEG, abs=5)

    microphone.set_room(talk(BOARD, CHAIR_DEG, quiet_s=0.5))
    assert records(voxpost("record", "chair", "--bearing", 0, "--json"))[-1]["outcome"] == "ok"
    microphone.set_room(quiet(2))

    tested = records(voxpost("selftest", "--live", "--json"))
    assert {"site chair", "microphones"} <= {c["name"] for c in tested if c["outcome"] == "ok"}

    demonstrated = np.concatenate([held_vowel(BOARD, OPERATOR_DEG, 1.5), vowel])
    too_loud, reading = np.clip(40 * vowel, -1, 1), talk(BOARD, CHAIR_DEG, 5.0)
    first, steps = session(microphone, "S-014", [demonstrated, too_loud, vowel, vowel, reading])
    assert steps.count("wrong_bearing") == 1
    assert [take["cause"] == "clipping" for take in first["takes"]] == [0, 1, 0, 0, 0]
    second, _ = session(microphone, "S-015", [*[vowel] * 3, reading])
    assert (second["state"], second["vowels"], len(second["takes"])) == ("done", 3, 4)

    listed = voxpost("results", "--since", "yesterday").stdout
    assert re.search(rf"1 .* {first['verdict']} .* S-014\n +2 .* S-015\n", listed)
    assert voxpost("results", "--csv", "day.csv").returncode == 0
    rows = csv.DictReader((tmp_path / "day.csv").read_text("utf-8-sig").splitlines())
    assert [float(row["probability"]) for row in rows] == [
        r["probability"] for r in (first, second)
    ]

    assert voxpost("report", "--subject", "S-014").stdout == "Wrote report-1.html\n"
    page = (tmp_path / "report-1.html").read_text()
    assert all(
        words in page for words in ("S-014", "AVQI", "Spectrogram of take", "1 for clipping")
    )
    assert "Voice screening summary" in voxpost("report", "--all", "-o", "-").stdout

    (removed,) = records(voxpost("forget", "--subject", "S-015", "--yes", "--json"))
    assert (removed["results"], removed["vowel_files"], removed["copies"]) == ([2], 4, [])
    files = [path for path in state_folder().rglob("*") if path.is_file()]
    assert not any(b"S-015" in path.read_bytes() for path in files)
    assert records(voxpost("status", "--json"))[0]["last_result"]["subject"] == "S-014"
    assert not re.search(r"S-01|typical|refer|unsure", service.log)
