"""The report as Chromium shows and prints it."""

import base64
import os
import re
import shutil
import subprocess
import zlib
from datetime import datetime, timedelta

import numpy as np
import pytest

from tests.support.operator import HIGH, LOW, command, stored_session
from voxpost.settings.paths import vowels_folder
from voxpost.store.database import open_database
from voxpost_tools.simulation.results import multiply

pytestmark = pytest.mark.native

SCRIPT = '"><script>document.write("hacked")</script>'
MONDAY = datetime(2027, 3, 1, 9, 30)


def page(folder, *arguments):
    ran = command("report", *arguments, "-o", folder / "page.html", "--force")
    assert ran.status == 0, ran.err
    return (folder / "page.html").read_text()


def printed_sheets(folder):
    """The text of each sheet, on US Letter, which is shorter than A4."""
    if not (shutil.which("chromium") and shutil.which("pdftotext")):
        pytest.skip("needs chromium and poppler-utils")
    options = ["--headless", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options += ["--no-sandbox"] * (os.geteuid() == 0)
    options += ["--no-pdf-header-footer", f"--user-data-dir={folder}/profile"]
    printing = [f"--print-to-pdf={folder}/page.pdf", (folder / "page.html").as_uri()]
    subprocess.run(["chromium", *options, *printing], check=True, capture_output=True, timeout=200)
    text = subprocess.check_output(["pdftotext", "-layout", folder / "page.pdf", "-"], text=True)
    return [" ".join(sheet.split()) for sheet in text.split("\f")[:-1]]


def test_the_fullest_report_prints_on_one_sheet_and_its_text_stays_text(tmp_path):
    person = {"subject": SCRIPT.ljust(64, "W"), "notes": SCRIPT.ljust(400, "W"), "sex": "f"}
    for week in range(14):
        stored_session(LOW, LOW, when=MONDAY + timedelta(weeks=week), **person)
    rejections = ["gap", "clipping", "too_noisy", "too_echoic", "too_short", "tone"]
    stored_session(*rejections, 0.98, LOW, HIGH, audio=True, age_years=61, **person)
    html = page(tmp_path, "--site", "<i>" + "W" * 57)
    assert not re.search(r"<script|<link|<i>|https?:|src=", html)
    (sheet,) = printed_sheets(tmp_path)
    for words in ("Cannot tell", "0.98", "Spectrogram of take 7", "Trend of", "1 for too noisy"):
        assert words in sheet
    assert sheet.count("<script>") == 2
    assert "does not diagnose" in sheet


def test_a_sites_summary_prints_on_one_sheet_and_counts_right(tmp_path):
    stored_session(HIGH, HIGH, subject="S-1", when=MONDAY)
    with open_database() as database:
        multiply(database, 3000)
    stored_session(HIGH, HIGH, subject=SCRIPT.ljust(64, "W"), when=MONDAY)
    for takes in ([LOW, LOW], [LOW, HIGH], [LOW], ["gap"], ["tone"], ["clipping"], []):
        stored_session(*takes, when=MONDAY + timedelta(days=1))
    page(tmp_path, "--all")
    (sheet,) = printed_sheets(tmp_path)
    assert "2027-02-27 to 2027-03-02 3,008 3,001 7" in sheet
    assert "1 2 3,001 4 typical" in sheet
    assert "The newest 15 of 3,001" in sheet
    assert "Screenings by hour" in page(tmp_path, "--day", "2027-03-02")


def test_the_spectrogram_puts_a_tone_at_its_frequency(tmp_path):
    stored_session(LOW, LOW, audio=True)
    png = base64.b64decode(re.search(r"base64,([^\"]+)", page(tmp_path))[1])
    rows = np.frombuffer(zlib.decompress(png[41:-16]), np.uint8).reshape(256, -1)[:, 1:]
    assert 4000 * (255 - rows.mean(axis=1).argmin()) / 256 == 1000
    shutil.rmtree(vowels_folder())
    assert "No audio was kept" in page(tmp_path)


def test_a_measure_outside_the_healthy_range_is_flagged_by_sex(tmp_path):
    def pitch_row(sex):
        html = page(tmp_path, stored_session(LOW, LOW, sex=sex))
        return re.search(r"<b>Pitch</b>.*?</tr>", html)[0]

    assert ">high<" in pitch_row("m")  # the takes are at 200 Hz
    assert "flag" not in pitch_row("f")


def test_a_child_is_not_held_to_an_adults_ranges(tmp_path):
    html = page(tmp_path, stored_session(LOW, LOW, sex="m", age_years=8))
    assert "200 Hz" in html
    assert not re.search(r'class="(flag|healthy)', html)


def test_an_old_result_keeps_its_own_thresholds_and_no_later_trend(tmp_path):
    first, _ = (stored_session(LOW, LOW, subject="S-1") for _ in range(2))
    with open_database() as database:
        database.execute("UPDATE results SET thresholds = '[0.13, 0.87]' WHERE id = 1")
    html = page(tmp_path, first)
    assert all(words in html for words in (">0.13<", ">0.87<", "No earlier screening"))
    assert "Trend of the probability" in page(tmp_path, "--subject", "s-1")


@pytest.mark.parametrize(
    ("takes", "person", "words"),
    [
        (["clipping"], {}, "too loud"),
        ([], {}, "No vowel was recorded"),
        ([HIGH, HIGH], {"age_years": 8}, "children"),
    ],
)
def test_with_no_verdict_there_is_no_probability(tmp_path, takes, person, words):
    html = page(tmp_path, stored_session(*takes, **person))
    assert words in html
    assert "Probability" not in html


def test_the_file_is_private_names_no_subject_and_replaces_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "no such result" in command("report").err
    stored_session(LOW, LOW, subject="../S-1")
    assert command("report", "--subject", "../S-1").out == "Wrote report-1.html\n"
    assert (tmp_path / "report-1.html").stat().st_mode & 0o777 == 0o600
    assert "--force" in command("report").err
