"""The task that architecture.md adds, from its text to a stored take."""

import re
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.session.clinic import SUBJECT_DEG, sing
from tests.support.operator import command, subject_answering
from tests.support.sounds import held_vowel
from voxpost.voice import tasks
from voxpost.voice.protocol import PROTOCOL

pytestmark = pytest.mark.native

PAGE = Path(__file__).parents[2] / "docs/reference/architecture.md"


@pytest.fixture
def softest(tmp_path, monkeypatch):
    module, protocol = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    (tmp_path / "softest.py").write_text(module)
    monkeypatch.setattr(tasks, "__path__", [*tasks.__path__, str(tmp_path)])
    exec(protocol, names := vars(import_module("voxpost.voice.protocol")).copy())
    monkeypatch.setitem(PROTOCOL, "softest", names["PROTOCOL"]["softest"])
    yield
    del sys.modules[f"{tasks.__name__}.softest"]


def test_one_file_and_one_line_add_a_task_to_a_session(softest, clinic):
    clinic = clinic()
    sounds = [held_vowel(seconds=1.5)] * 3 + [held_vowel(seconds=2.5)]
    with subject_answering(clinic.microphone, sounds):
        ran = command("session", "--subject", "S-1", "--no-wait")
    assert ran.status == 0
    assert "Softest 1 of 1: say" in ran.text
    assert re.search(r"Take 4 softest, 2\.\d s", ran.text)
    (result,) = command("results", 1, "--json").records
    assert [take["task"] for take in result["takes"]] == ["vowel"] * 3 + ["softest"]
    assert result["takes"][-1]["above_room_db"] > 40
    assert (result["vowels"], result["duration_s"]) == (3, pytest.approx(1.5, abs=0.2))
    assert command("report", 1, "-o", Path(clinic.microphone.folder, "report.html")).status == 0


def test_discarding_a_vowel_goes_back_to_that_task(softest, clinic):
    clinic = clinic()
    clinic.ask("start", seat_deg=SUBJECT_DEG)
    for _ in range(3):
        sing(clinic)
    assert clinic.until("prompt")["instruction"].startswith("Softest 1 of 1")
    assert clinic.ask("discard", take=2)["instruction"].startswith("Vowel 3 of 3")
    assert sing(clinic)["vowels"] == 3
