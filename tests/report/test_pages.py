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
import soundfile

from tests.support.operator import HIGH, LOW, command, stored_session
from tests.support.rates import resample
from tests.support.visits import stored_visit
from tests.voice import sounds
from voxpost.base.timing import RATE
from voxpost.settings.paths import vowels_folder
from voxpost.store.database import open_database
from voxpost_tools.simulation.editing import with_vibrato
from voxpost_tools.simulation.results import multiply

pytestmark = pytest.mark.native

SCRIPT = '"><script>document.write("hacked")</script>'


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
    subject, person = SCRIPT.ljust(64, "W"), {"notes": SCRIPT.ljust(400, "W"), "sex": "f"}
    for week in range(14):
        stored_visit(subject, 7 * (14 - week), 20 + week)
    rejections = ["gap", "clipping", "too_noisy", "too_echoic", "too_short", "tone"]
    figures = {"mpt_s": 12.0, "roughness": 40, "breathiness": 30, "vhi10": 30, "hoarse_weeks": 12}
    stored_visit(subject, 0, 61, [*rejections, 0.98, LOW, HIGH], audio=True, **figures, **person)
    html = page(tmp_path, "--site", "<i>" + "W" * 57, "--technical")
    assert not re.search(r"<script|<link|<i>|https?:|src=", html)
    sheet, technical = printed_sheets(tmp_path)
    in_order = (
        "Refer to a voice specialist", "adults only", "Worse", "Severity 61, from 33", "AVQI 03.01",
        "not this person's risk", "1 for too noisy", "Examiner", "Signature", "does not diagnose",
    )  # fmt: skip
    places = [sheet.index(words) for words in in_order]
    assert places == sorted(places)
    assert (sheet.count("<script>"), "Spectrogram of take 7" in sheet) == (2, True)
    assert all(word in technical and word not in sheet for word in ("GSTS", "Bearing", "Echo"))
    assert "GSTS" not in page(tmp_path)


def test_a_sites_summary_prints_on_one_sheet_and_counts_right(tmp_path):
    stored_session(HIGH, HIGH, subject="S-1", when=datetime.now() - timedelta(2))
    with open_database() as database:
        multiply(database, 3000)
    for k in range(13):
        for days_ago, severity in ((20, 10), (10, 40 + k)):
            stored_visit(f"{k}{SCRIPT}".ljust(64, "W"), days_ago, severity, (HIGH, HIGH))
    for takes in ([LOW, LOW], [LOW, HIGH], [LOW], ["gap"], ["tone"], ["clipping"], []):
        stored_session(*takes, when=datetime.now())
    html = page(tmp_path, "--all")
    (sheet,) = printed_sheets(tmp_path)
    assert "3,033 3,013 7" in sheet
    assert "1 2 3,026 4 typical" in sheet
    for words in ("The newest 12 of 3,013", "The group's severity by day", "13 worse, 0 better"):
        assert words in sheet
    assert re.findall(r"severity 10 to (\d+)", html) == [str(52 - k) for k in range(12)]
    assert "Screenings by hour" in page(tmp_path, "--day", "today")


def test_the_summary_loses_no_referral_to_a_failed_recording(tmp_path):
    stored_visit("REFERRED", 9, takes=(HIGH, HIGH))
    stored_visit("REFERRED", 2, takes=("clipping",))
    stored_visit("VOICELESS", 2, takes=(), hoarse_weeks=8)
    stored_visit("RECOVERED", 9, takes=(HIGH, HIGH))
    stored_visit("RECOVERED", 2)
    command("report", "--all", "-o", tmp_path / "all.html")
    referrals = (tmp_path / "all.html").read_text().partition("To refer")[2]
    assert re.findall("REFERRED|VOICELESS|RECOVERED", referrals) == ["VOICELESS", "REFERRED"]


def test_the_spectrogram_puts_a_tone_at_its_frequency(tmp_path):
    stored_session(LOW, LOW, audio=True)
    png = base64.b64decode(re.search(r"base64,([^\"]+)", page(tmp_path))[1])
    rows = np.frombuffer(zlib.decompress(png[41:-16]), np.uint8).reshape(256, -1)[:, 1:]
    assert 4000 * (255 - rows.mean(axis=1).argmin()) / 256 == 1000
    shutil.rmtree(vowels_folder())
    assert "Spectrogram" not in page(tmp_path)


def test_a_measure_outside_the_healthy_range_is_flagged_by_sex(tmp_path):
    def pitch_row(sex):
        html = page(tmp_path, stored_session(LOW, LOW, sex=sex))
        return re.search(r"<b>Pitch</b>.*?</tr>", html)[0]

    assert ">high<" in pitch_row("m")  # the takes are at 200 Hz
    assert "flag" not in pitch_row("f")


def test_a_narrow_band_recording_shows_the_measures_that_hold(tmp_path):
    sung = 4 * sounds.in_room(with_vibrato(sounds.vowel(2.0), 5, 60))
    soundfile.write(tmp_path / "a.wav", resample(sung, RATE, 8000), 8000)
    (tmp_path / "list.csv").write_text("file,subject\na.wav,S-1\n")
    command("screen", "--manifest", tmp_path / "list.csv", "--store")
    html = page(tmp_path, 1)
    assert all(words in html for words in ("No usable recording", "130 Hz", "wavers at 5.0 Hz"))
    assert "CPPS" not in html


def test_a_child_is_not_held_to_an_adults_ranges(tmp_path):
    html = page(tmp_path, stored_session(LOW, LOW, sex="m", age_years=8))
    assert "200 Hz" in html
    assert not re.search(r'class="(flag|healthy)', html)


def test_an_old_result_keeps_its_own_thresholds_and_knows_no_later_visit(tmp_path):
    first, _ = (stored_session(LOW, LOW, subject="S-1") for _ in range(2))
    with open_database() as database:
        database.execute("UPDATE results SET thresholds = '[0.13, 0.87]' WHERE id = 1")
    html = page(tmp_path, first)
    assert all(words in html for words in (">0.13<", ">0.87<", "First visit"))
    assert "No clear change" in page(tmp_path, "--subject", "s-1")


def test_the_trend_and_the_earlier_values_leave_out_a_take_that_may_be_anothers(tmp_path):
    stored_visit("S-1", 30, 10, cpps_db=11.1)
    stored_visit("S-1", 20, 90, takes=(HIGH,), cpps_db=22.2)
    html = page(tmp_path, stored_visit("S-1", 10, 12))
    assert ("11.1" in html, "<td>22.2" in html) == (True, False)
    assert re.search(r'aria-label="The trend.*?</svg>', html)[0].count("<circle") == 2


@pytest.mark.parametrize(
    ("takes", "person", "words"),
    [
        (["clipping"], {}, "too loud"),
        ([], {}, "No vowel was recorded"),
        ([HIGH, HIGH], {"age_years": 8}, "children"),
    ],
)
def test_with_no_verdict_there_is_no_score(tmp_path, takes, person, words):
    html = page(tmp_path, stored_session(*takes, **person))
    assert words in html
    assert "Score" not in html


def test_the_file_is_private_names_no_subject_and_replaces_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "no such result" in command("report").err
    stored_session(LOW, LOW, subject="../S-1")
    assert command("report", "--subject", "../S-1").out == "Wrote report-1.html\n"
    assert (tmp_path / "report-1.html").stat().st_mode & 0o777 == 0o600
    assert "--force" in command("report").err


def test_one_command_writes_each_of_a_days_reports(tmp_path):
    for subject, days_ago in (("S-1", 0), ("S-1", 0), ("S-2", 3), ("S-3", 0)):
        stored_visit(subject, days_ago)
    each = ("report", "--day", "today", "--each", "-o", tmp_path / "day")
    assert command(*each).status == 0
    assert sorted(path.name for path in (tmp_path / "day").iterdir()) == [
        "report-1.html", "report-2.html", "report-4.html",
    ]  # fmt: skip
    stored_visit("S-4", 0)
    again = command(*each)
    assert (again.status, again.err.count("--force"), "report-5" in again.out) == (1, 3, True)


@pytest.mark.parametrize("name", ["report.pdf", "REPORT.PDF", "report.docx"])
def test_a_name_that_promises_another_format_gets_no_html(tmp_path, name):
    stored_session(LOW, LOW)
    assert ".html" in command("report", "-o", tmp_path / name).err
    assert not list(tmp_path.iterdir())
