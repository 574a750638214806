import numpy as np
import pytest
import soundfile

from tests.support.microphone import wait_until
from voxpost.base.timing import HOP_S, HOP_SAMPLES
from voxpost.pipeline.events import BeamAudio
from voxpost.pipeline.muting import BeamMuter
from voxpost.service import archive as archive_module
from voxpost.service.archive import MARGIN_HOPS, Archive
from voxpost.settings.schema import ArchiveSettings
from voxpost.store.quota import MIB, archived_files

pytestmark = pytest.mark.native

KEEP = ArchiveSettings(keep_speech=True, free_floor_mib=32)


def add_hops(archive, rng, pattern):
    muter = BeamMuter()
    for mark in pattern:
        samples = rng.normal(0, 0.05, HOP_SAMPLES).astype(np.float32)
        hop = BeamAudio(0, samples, mark == "s", excluded=mark == "x", undecided=mark == "?")
        for beam in muter.process(hop):
            archive.add(beam)


def test_speech_is_kept_with_its_margins_in_numbered_files(rng):
    for _ in range(2):
        with Archive(KEEP) as archive:
            add_hops(archive, rng, "." * 30 + "s" * 5 + "." * 30)
    assert [path.name[:9] for path in archived_files()] == ["000000001", "000000002"]
    kept_hops = soundfile.info(archived_files()[0]).duration / HOP_S
    assert round(kept_hops) == 5 + 2 * MARGIN_HOPS


def test_excluded_speech_is_no_margin_of_other_speech(rng):
    with Archive(KEEP) as archive:
        add_hops(archive, rng, "..xxxx" + "s" * 5 + "xxxx..")
    assert round(soundfile.info(archived_files()[0]).duration / HOP_S) == 5


@pytest.mark.parametrize(("outcome", "kept_hops"), [("x", 5), ("s", 9)])
def test_a_sound_in_the_margin_waits_for_its_bearing(rng, outcome, kept_hops):
    with Archive(KEEP) as archive:
        add_hops(archive, rng, "sssss???" + outcome)
    assert round(soundfile.info(archived_files()[0]).duration / HOP_S) == kept_hops


def test_it_is_shed_under_overload_and_comes_back(monkeypatch):
    monkeypatch.setattr(archive_module, "SHED_S", 0.2)
    archive = Archive(KEEP)
    assert archive.wants_audio(capture_backlog_s=0.2)
    assert not archive.wants_audio(capture_backlog_s=2)
    assert archive.state == "shed"
    wait_until(lambda: archive.wants_audio(capture_backlog_s=0))


def test_it_is_shed_when_its_own_thread_falls_behind(rng):
    archive = Archive(KEEP)
    add_hops(archive, rng, "s" * 60)
    assert not archive.wants_audio(0)


def test_below_the_floor_nothing_is_written(rng):
    with Archive(ArchiveSettings(keep_speech=True, free_floor_mib=MIB * MIB)) as archive:
        add_hops(archive, rng, "sss")
    assert (archive.state, archive.wants_audio(0), archived_files()) == ("no_space", False, [])


def test_it_is_off_by_default():
    assert not Archive(ArchiveSettings()).wants_audio(0)
