import numpy as np
import pytest

from tests.direction.scenes import RING, SQUARE, events, heard, hops, new_stage, talk
from voxpost.audio.geometry import degrees_apart
from voxpost.base.timing import RATE
from voxpost.direction import estimator
from voxpost.direction.calibration import Calibration
from voxpost.direction.histogram import BearingHistogram
from voxpost.direction.network import Estimate
from voxpost.direction.stage import DirectionOptions
from voxpost.direction.tracker import MAX_TRACKS, TRACK_LIFE_S, Tracker
from voxpost_tools.simulation import noises, voices


def turns(*azimuths_deg, turn_s=1.2, pause_s=0.3):
    seconds = 1 + len(azimuths_deg) * (turn_s + pause_s)
    return sum(
        talk(azimuth_deg, SQUARE, 1 + at * (turn_s + pause_s), turn_s, seconds, seed=at)
        for at, azimuth_deg in enumerate(azimuths_deg)
    )


def sure(azimuth_deg, certainty=1.0):
    return Estimate(azimuth_deg, 0.0, certainty, 1.5)


def test_two_people_taking_turns_keep_their_numbers_and_are_found_in_half_a_second():
    stage = new_stage()
    found = events(stage, turns(30, 160, 30))
    assert [bearing.track for _, bearing in found] == [1, 2, 1]
    for (time_s, bearing), start_s, true_deg in zip(found, (1, 2.5, 4), (30, 160, 30), strict=True):
        assert 0 < time_s - start_s <= 0.5
        assert degrees_apart(bearing.azimuth_deg, true_deg) < 6
    (second,) = stage.talkers_between(int(2.5 * RATE), int(3.7 * RATE))
    assert degrees_apart(second.azimuth_deg, 160) < 4
    assert stage.talkers_between(0, RATE // 2) == []
    assert len(stage.talkers) == 2


@pytest.mark.native
def test_a_moving_talker_keeps_one_number():
    path_deg = np.arange(320, 420, 4)
    found = events(new_stage(), turns(*path_deg, turn_s=0.2, pause_s=0))
    assert {bearing.track for _, bearing in found} == {1}
    assert len(found) >= 6
    for time_s, bearing in found:
        assert degrees_apart(bearing.azimuth_deg, path_deg[0] + 20 * (time_s - 1)) < 12


def test_an_excluded_sector_hides_its_talker_and_may_wrap_round():
    stage = new_stage(options=DirectionOptions(excluded_sectors_deg=((340, 20),)))
    found = events(stage, turns(5, 120))
    assert [round(bearing.azimuth_deg, -1) for _, bearing in found] == [120]
    assert stage.talkers_between(RATE, 2 * RATE) == []


def test_speech_is_flagged_only_while_someone_talks():
    stage, flags = new_stage(), []
    for hop in hops(talk(80, seconds=3.5)):
        stage.process(hop)
        flags.append(stage.speech)
    assert not any(flags[:10] + flags[-5:])
    assert all(flags[15:20])


def test_bearings_are_the_rooms():
    options = DirectionOptions(calibration=Calibration(100, mirror=True))
    [(_, bearing)] = events(new_stage(options=options), talk(30))
    assert degrees_apart(bearing.azimuth_deg, 70) < 4


def test_losing_microphones_leaves_a_line_and_then_only_speech():
    for usable, ambiguous in (([1, 0, 1, 0], [True]), ([0, 1, 0, 0], [])):
        stage = new_stage()
        found = [b for hop in hops(talk(70)) for b in stage.process(hop, np.array(usable, bool))]
        assert stage.speech
        assert [bearing.front_back_ambiguous for bearing in found] == ambiguous


@pytest.mark.parametrize(
    ("usable", "talker_deg", "admitted"),
    [
        ([1, 1, 1, 1], 250, False),
        ([1, 1, 1, 1], 70, True),
        ([0, 1, 0, 0], 250, False),
        ([0, 1, 0, 0], 70, False),
        *((pair, 250, False) for pair in ([1, 0, 1, 0], [0, 1, 0, 1], [1, 1, 0, 0], [0, 1, 1, 0])),
    ],
)
def test_speech_is_excluded_unless_it_is_known_to_be_outside(usable, talker_deg, admitted):
    stage, seen = new_stage(options=DirectionOptions(excluded_sectors_deg=((220, 280),))), set()
    for hop in hops(talk(talker_deg)):
        stage.process(hop, np.array(usable, bool))
        seen |= {name for name in ("speech", "beam_is_excluded") if getattr(stage, name)}
    assert seen == {"speech" if admitted else "beam_is_excluded"}
    assert stage.has_bearings == all(usable)


def test_a_gap_ends_every_track():
    stage = new_stage()
    events(stage, talk(70))
    stage.reset()
    assert stage.talkers == []
    assert events(stage, talk(250))[0][1].track == 2


@pytest.mark.native
@pytest.mark.parametrize("hold", [True, False])
def test_only_a_held_vowel_may_stay_steady_for_long(rng, hold):
    stage = new_stage()
    for hop in hops(heard(voices.vowel(rng, 1.2 * estimator.MACHINE_HOPS * 0.096), 45, start_s=1)):
        stage.process(hop, hold=hold)
    assert stage.speech == hold


@pytest.mark.native
def test_ten_minutes_of_machines_give_at_most_one_event():
    stage, found = new_stage(RING), []
    for seed in range(60):
        noise = noises.random_noise(np.random.default_rng(seed), 10 * RATE)
        found += events(stage, heard(noise, 37 * seed, RING, seed=seed))
    assert len(found) <= 1


def test_tracks_expire_and_are_bounded():
    tracker = Tracker()
    for step in range(10):
        assert tracker.update(sure(36 * step), step).number == step + 1
    assert len(tracker.talkers) == MAX_TRACKS
    tracker.expire(9 + TRACK_LIFE_S)
    assert tracker.talkers == []
    assert tracker.current is None


def test_one_stray_estimate_starts_no_track():
    tracker = Tracker()
    tracker.update(sure(10), 0)
    assert [tracker.update(sure(at), 0.1 * n) for n, at in enumerate((200, 11, 9), 1)] == [None] * 3
    assert tracker.update(sure(100, certainty=0.4), 5) is None


def test_a_histogram_averages_across_north_and_ignores_an_outlier():
    histogram = BearingHistogram()
    for azimuth_deg in (358, 0.5, 180, 4.5):
        histogram.add(sure(azimuth_deg))
    assert histogram.result().azimuth_deg == pytest.approx(1)
