"""Several talkers at once: their tracks, their live streams, and `separate`."""

import functools
import json

import numpy as np
import pytest
import soundfile

from tests.direction.scenes import RING, heard, talk, with_hiss
from voxpost.audio.geometry import MicrophoneArray, degrees_apart
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.cli.main import main
from voxpost.direction.network import Estimate
from voxpost.direction.rivals import Rival
from voxpost.direction.roster import Roster
from voxpost.direction.separation import recording
from voxpost.direction.stage import DirectionOptions
from voxpost.direction.tracker import SLOTS, TRACK_LIFE_S, Tracker
from voxpost.pipeline import Pipeline, PipelineOptions
from voxpost_tools.simulation import noises

SEATS_DEG, SECONDS = (40, 170), 4.5


@functools.cache
def meeting(seats_deg=SEATS_DEG):
    """The samples, and each talker's part of them."""
    parts = [talk(at, RING, 1, 3, SECONDS, seed=seed) for seed, at in enumerate(seats_deg)]
    return with_hiss(sum(parts)), parts


def new_pipeline(**direction):
    options = PipelineOptions(direction=DirectionOptions(**direction), screening=False)
    pipeline = Pipeline(MicrophoneArray(RING), options)
    pipeline.want_streams = pipeline.want_tracks = pipeline.want_beam = True
    return pipeline


def named(name, events):
    return [event for event in events if event.name == name]


def gain_db(voice, azimuth_deg):
    """In SNR over the first microphone, against the talker there, with no shift or filter."""
    samples, parts = meeting()
    alone = parts[int(degrees_apart(np.array(SEATS_DEG), azimuth_deg).argmin())][:, 0]
    return 20 * np.log10((samples[:, 0] - alone).std() / (voice - alone).std())


def sure(azimuth_deg):
    return Estimate(azimuth_deg, 0.0, 1.0, 1.5)


@pytest.fixture
def voxpost(tmp_path, capsys):
    (array := tmp_path / "array.toml").write_text(f"microphones = {RING.tolist()}")

    def run(command, samples, *arguments):
        soundfile.write(path := tmp_path / "in.wav", samples, RATE, "FLOAT")
        status = main([command, str(path), *map(str, arguments), f"--array={array}", "--json"])
        return status, [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


@pytest.mark.native
def test_each_talker_gets_a_prompt_aligned_and_cleaner_stream():
    samples, pipeline, pieces = meeting()[0], new_pipeline(), {}
    for end in range(HOP_SAMPLES, len(samples) + HOP_SAMPLES, HOP_SAMPLES):
        for piece in named("stream", pipeline.feed(samples[end - HOP_SAMPLES : end])):
            assert end - piece.start_sample <= RATE / 2
            pieces.setdefault(piece.slot, []).append(piece)
    for piece in named("stream", pipeline.flush()):
        pieces[piece.slot].append(piece)
    assert sorted(pieces) == [0, 1]
    for first, *rest in pieces.values():
        voice = np.concatenate([np.zeros(first.start_sample), *(p.samples for p in (first, *rest))])
        assert len(voice) == len(samples)
        assert gain_db(voice, rest[-1].azimuth_deg) > 5


@pytest.mark.native
def test_any_cutting_gives_the_same_streams(rng):
    samples = meeting()[0][: 2 * RATE]
    pieces = np.split(samples, np.sort(rng.integers(len(samples), size=30)))
    whole, cut = (named("stream", new_pipeline().replay(each)) for each in ([samples], pieces))
    assert {piece.track for piece in whole} == {1, 2}
    assert all(np.array_equal(a.samples, b.samples) for a, b in zip(whole, cut, strict=True))


@pytest.mark.native
def test_four_talkers_each_talk_stop_and_end():
    seats_deg, pipeline = (20, 110, 200, 290), new_pipeline()
    pipeline.want_streams = pipeline.want_beam = False
    quiet = with_hiss(np.zeros((round(TRACK_LIFE_S * RATE), len(RING))))
    events = list(pipeline.replay([meeting(seats_deg)[0], quiet]))
    at_once = max(named("tracks", events), key=lambda e: sum(t.activity > 0 for t in e.tracks))
    found_deg = sorted(state.azimuth_deg for state in at_once.tracks if state.activity)
    assert found_deg == pytest.approx(seats_deg, abs=10)
    for track in range(1, 5):
        first, *_, stopped, ended = (e for e in named("track", events) if e.track == track)
        assert (first.state, stopped.state, ended.state) == ("talking", "stopped", "ended")
        assert stopped.time_s < 5.5


def test_a_machine_behind_a_talker_gets_no_track(rng):
    machine = 0.4 * heard(noises.random_noise(rng, 3 * RATE), 250, RING, seed=3)
    pipeline = Pipeline(MicrophoneArray(RING), PipelineOptions(screening=False))
    events = pipeline.replay([with_hiss(talk(60, RING, 1, 2) + machine)])
    assert {event.bearing.track for event in named("direction", events)} == {1}


@pytest.mark.native
@pytest.mark.parametrize("quieter_db", [0, 6])
def test_an_excluded_talker_under_a_louder_one_is_kept_out(quieter_db):
    unwanted = 10 ** (-quieter_db / 20) * talk(200, RING, 3, 2, 6, seed=1)
    pipeline = new_pipeline(excluded_sectors_deg=((170, 230),))
    events = list(pipeline.replay([with_hiss(talk(60, RING, 1, 5, 6) + unwanted)]))
    clear_s = [beam.time_s for beam in named("beam", events) if not beam.excluded]
    heard_s = [piece.time_s for piece in named("stream", events) if piece.samples.any()]
    for times_s in (clear_s, heard_s):
        assert [at for at in times_s if 3.1 < at < 4.8] == []  # their faint edges get no bearing
        assert len([at for at in times_s if 1.5 < at < 2.5]) >= 9
    assert {event.bearing.track for event in named("direction", events)} == {1}


@pytest.mark.native
def test_a_gap_gives_the_rest_of_each_stream_and_then_ends_its_track():
    pipeline = new_pipeline()
    pipeline.feed(meeting()[0][: 24 * HOP_SAMPLES])
    events = pipeline.gap(RATE)
    assert [event.name for event in events[-4:]] == ["stream", "gap", "track", "track"]
    assert events[-4].start_sample + len(events[-4].samples) == 24 * HOP_SAMPLES
    assert {event.state for event in events[-2:]} == {"ended"}


@pytest.mark.native
def test_streams_go_on_when_microphones_die():
    samples = meeting()[0].copy()
    samples[2 * RATE :, 0] = samples[3 * RATE :, 1:5] = 0
    streams = named("stream", new_pipeline().replay([samples]))
    assert all(np.isfinite(piece.samples).all() for piece in streams)
    assert any(piece.samples.any() for piece in streams if piece.time_s > 3.2)


@pytest.mark.native
@pytest.mark.parametrize("block_hops", [recording.BLOCK_HOPS, 12])
def test_separate_writes_each_talker_aligned(voxpost, tmp_path, monkeypatch, block_hops):
    monkeypatch.setattr(recording, "BLOCK_HOPS", block_hops)
    status, talkers = voxpost("separate", meeting()[0], tmp_path / "out")
    assert status == 0
    assert sorted(talker["azimuth_deg"] for talker in talkers) == pytest.approx(SEATS_DEG, abs=5)
    for talker in talkers:
        voice, rate = soundfile.read(talker["file"])
        assert (rate, voice.shape) == (RATE, (round(SECONDS * RATE),))
        assert gain_db(voice, talker["azimuth_deg"]) > 7
    assert voxpost("separate", meeting()[0], tmp_path / "out") == (1, [])


@pytest.mark.native
def test_separate_replaces_an_earlier_runs_talkers_and_nothing_else(voxpost, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "in-talker1-edited.wav").touch()
    samples = meeting()[0][: 2 * RATE]
    assert voxpost("separate", samples, out)[0] == 0
    (out / "in-talker3.wav").touch()
    assert voxpost("separate", samples[:RATE], out, "--force") == (0, [])
    assert (out / "in-talker3.wav").exists()
    _, talkers = voxpost("separate", samples, out, "--force")
    assert [talker["front_back_ambiguous"] for talker in talkers] == [False, False]
    names = {path.name for path in out.iterdir()}
    assert names == {"in-talker1.wav", "in-talker2.wav", "in-talker1-edited.wav"}


def test_separate_writes_nothing_for_an_empty_room(voxpost, tmp_path):
    assert voxpost("separate", meeting()[0][:RATE], tmp_path / "out") == (0, [])
    assert list((tmp_path / "out").iterdir()) == []


def test_locate_lists_everyone(voxpost):
    _, (record,) = voxpost("locate", meeting()[0][: 3 * RATE], "--all")
    found_deg = sorted(talker["azimuth_deg"] for talker in record["talkers"])
    assert found_deg == pytest.approx(SEATS_DEG, abs=5)


def test_a_fifth_talker_takes_the_slot_of_whoever_was_heard_least_lately():
    tracker = Tracker()
    slots = [tracker.update(sure(70 * at), at).slot for at in range(SLOTS + 1)]
    assert slots == [0, 1, 2, 3, 0]
    assert tracker.talkers[0].slot is None


def test_a_talker_who_comes_back_under_another_gets_a_slot_again():
    tracker = Tracker()
    first, second, *_ = (tracker.update(sure(70 * at), at) for at in range(SLOTS + 1))
    tracker.update_rival(Rival(sure(0), 0.99), SLOTS + 1)
    assert (first.slot, second.slot) == (1, None)


def test_people_found_in_one_hop_are_listed_by_number():
    tracker, roster = Tracker(), Roster()
    main, rival = tracker.update(sure(10), 0), tracker.update_rival(Rival(sure(100), 0.99), 0)
    assert [roster.person(track).number for track in (rival, main)] == [2, 1]
    assert [each.number for each in roster.people] == [1, 2]


def test_a_doubtful_rival_starts_no_track_and_a_known_one_takes_no_turn():
    tracker = Tracker()
    first = tracker.update(sure(10), 0)
    assert not any(tracker.update_rival(Rival(sure(100), 0.5), at / 5) for at in range(9))
    assert tracker.update_rival(Rival(sure(100), 0.99), 2).number == 2
    assert tracker.update_rival(Rival(sure(10), 0.99), 2.2) is None
    assert first.activity(2.2) == 1


def test_whoever_speaks_again_from_their_seat_is_the_same_person():
    tracker, roster, numbers = Tracker(), Roster(), []
    for turn, azimuth_deg in enumerate((10, 100, 14)):
        tracker.expire(time_s := turn * TRACK_LIFE_S)
        numbers.append(roster.person(tracker.update(sure(azimuth_deg), time_s)).number)
    assert numbers == [1, 2, 1]
