import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from voxpost.base import machine
from voxpost.base.machine import Disk
from voxpost.settings.paths import (
    archive_folder,
    database_path,
    fixtures_folder,
    make_private_folder,
    state_folder,
    vowels_folder,
)
from voxpost.settings.schema import ArchiveSettings
from voxpost.store import quota, writer
from voxpost.store.database import open_database, scrub
from voxpost.store.writer import Store

INSERT = """INSERT INTO results (started_by, state, subject, notes, recorded_at, clock_set, boot_id,
    monotonic_s, board, voxpost_version, models, calibration)
    VALUES ('command', 'done', ?, ?, 0, 0, '', 0, '', '', '{}', '{}')"""


def add(store, *subjects, notes=""):
    with store.transaction() as database:
        database.executemany(INSERT, [(subject, notes) for subject in subjects])


def subjects():
    with open_database() as database:
        return [
            row["subject"] for row in database.execute("SELECT subject FROM results ORDER BY id")
        ]


def test_the_stores_path_may_hold_what_a_uri_escapes(tmp_path, monkeypatch):
    monkeypatch.setenv("VOXPOST_STATE", str(tmp_path / "a?b #c%41 é"))
    with closing(Store()) as store:
        add(store, "S-1")
    assert subjects() == ["S-1"]
    assert [path.name for path in tmp_path.iterdir()] == ["a?b #c%41 é"]


@pytest.fixture
def opened():
    with closing(Store()) as opened:
        yield opened


def test_reading_an_empty_store_creates_nothing():
    assert subjects() == []
    assert not list(state_folder().iterdir())


def test_first_openers_agree_on_one_database():
    def open_and_add(subject):
        with closing(Store()) as store:
            add(store, subject)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(open_and_add, "abcd"))
    assert sorted(subjects()) == list("abcd")
    assert sorted(path.name for path in state_folder().iterdir()) == ["results.db", "results.tally"]


def test_the_one_file_holds_every_result_while_the_store_is_open(opened, tmp_path):
    def subjects_in_a_copy():
        with closing(sqlite3.connect(shutil.copy(database_path(), tmp_path))) as copy:
            return [subject for (subject,) in copy.execute("SELECT subject FROM results")]

    add(opened, "a", "b")
    assert subjects_in_a_copy() == ["a", "b"]
    with closing(sqlite3.connect(database_path())) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM results")
        add(opened, "c")
    opened.check()
    assert subjects_in_a_copy() == ["a", "b", "c"]


def test_each_commit_is_synced_and_a_reader_does_not_block_it(opened):
    add(opened, "a", "b", "c")
    with open_database() as reader:
        cursor = reader.execute("SELECT * FROM results")
        cursor.fetchone()
        with opened.transaction() as database:
            assert database.execute("PRAGMA synchronous").fetchone()[0] == 2
            database.execute(INSERT, ["d", ""])
    assert subjects() == ["a", "b", "c", "d"]


@pytest.mark.parametrize(("folder_mode", "file_mode"), [(0o2770, 0o660), (0o700, 0o600)])
def test_the_files_are_as_open_as_their_folder_and_never_to_others(opened, folder_mode, file_mode):
    state_folder().chmod(folder_mode)
    add(opened, "a")
    assert {path.stat().st_mode & 0o777 for path in state_folder().glob("results.*")} == {file_mode}
    assert make_private_folder(fixtures_folder() / "site").stat().st_mode & 0o7777 == folder_mode


@pytest.mark.native
def test_scrubbing_leaves_no_byte_while_the_service_holds_the_store(opened, rng):
    for number in rng.permutation(400):
        add(opened, f"{number:03}-{'FORGOTTEN' if number % 7 == 0 else 'kept'}", notes="x" * number)
    with open_database() as database:
        database.execute("DELETE FROM results WHERE subject LIKE '%FORGOTTEN'")
        scrub(database)
    assert not any(b"FORGOTTEN" in path.read_bytes() for path in state_folder().iterdir())
    add(opened, "later")
    assert len(subjects()) == 400 - 58 + 1


def test_a_newer_schema_is_left_alone(opened):
    with closing(sqlite3.connect(database_path())) as database:
        database.execute("PRAGMA user_version = 99")
    opened.check()
    assert (opened.state, "newer Voxpost" in opened.reason) == ("store_error", True)
    assert not list(state_folder().glob("*corrupt*"))


def test_results_are_not_written_into_a_database_that_was_removed(opened):
    add(opened, "old")
    for path in state_folder().iterdir():
        path.unlink()
    add(opened, "new")
    assert subjects() == ["new"]


def test_a_full_disk_is_named_before_a_write_fails(opened, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(writer, "disk_of", lambda _: Disk(1000, read_only=False))
        opened.check()
        assert opened.state == "disk_full"
    opened.check()
    assert opened.state == "ok"


ON_A_SMALL_DISK = """
import os, subprocess, pytest
from voxpost.store.database import StoreError
from tests.store.test_store import *
folder = state_folder()
mount = lambda *words: subprocess.run(["mount", *words, folder], check=True)
mount("-t", "tmpfs", "-o", "size=4m", "none")
opened = Store()
add(opened, "before")
with pytest.raises(OSError):
    (folder / "filler").write_bytes(bytes(5 << 20))
with pytest.raises(StoreError):
    add(opened, "lost", notes="x" * 100_000)
assert opened.state == "disk_full", opened.status()
(folder / "filler").unlink()
opened.check()
add(opened, "after")
opened.close()
mount("-o", "remount,ro")
opened.check()
assert opened.state == "read_only", opened.status()
with pytest.raises(StoreError):
    add(opened, "lost")
assert opened.state == "read_only", opened.status()
assert subjects() == ["before", "after"]
mount("-o", "remount,rw")
opened.check()
assert opened.state == "ok", opened.status()
"""


@pytest.mark.native
def test_a_real_disk_that_fills_or_turns_read_only_loses_nothing_and_recovers(request):
    if subprocess.run(["unshare", "-Urm", "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    command = ["unshare", "-Urm", sys.executable, "-c", ON_A_SMALL_DISK]
    subprocess.run(command, check=True, cwd=request.config.rootpath)


@pytest.fixture
def files():
    """Six archived files of 1 MiB, whose dates run backwards, among files to be kept."""
    archived = [archive_folder() / f"{n:09}-2030010{9 - n}-120000.opus" for n in range(6)]
    others = [
        vowels_folder() / "1-1.flac",
        fixtures_folder() / "a.flac",
        archive_folder() / "my.txt",
    ]
    for path in archived + others:
        make_private_folder(path.parent)
        path.write_bytes(bytes(quota.MIB))
    yield archived
    assert all(path.exists() for path in others)


def test_the_quota_removes_the_oldest_speech(files):
    assert quota.make_room(ArchiveSettings(quota_mib=4.5, free_floor_mib=32))
    assert quota.archived_files() == files[2:]


@pytest.mark.parametrize(("floor_mib", "left", "enough"), [(97, 3, True), (101, 0, False)])
def test_the_floor_removes_the_oldest_speech(files, monkeypatch, floor_mib, left, enough):
    def disk_of(_):
        return Disk((100 - len(quota.archived_files())) * quota.MIB, read_only=False)

    monkeypatch.setattr(quota, "disk_of", disk_of)
    assert quota.make_room(ArchiveSettings(free_floor_mib=floor_mib)) == enough
    assert quota.archived_files() == files[6 - left :]


def test_drafts_left_by_a_crash_are_swept(files):
    (draft := vowels_folder() / ".voxpost-0123.flac").touch()
    quota.sweep_drafts()
    assert not draft.exists()
    assert quota.archived_files() == files


def test_the_clock_counts_as_set_only_from_a_server_or_a_live_hardware_clock(tmp_path, monkeypatch):
    monkeypatch.setenv("VOXPOST_SYSROOT", str(tmp_path))
    assert not machine.clock_is_set()
    (rtc := tmp_path / "sys/class/rtc/rtc0/since_epoch").parent.mkdir(parents=True)
    rtc.write_text("40\n")
    assert not machine.clock_is_set()
    rtc.write_text(f"{int(time.time())}\n")
    assert machine.clock_is_set()
    rtc.unlink()
    (tmp_path / "run/systemd/timesync/synchronized").mkdir(parents=True)
    assert machine.clock_is_set()
