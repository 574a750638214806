import re

import numpy as np
import pytest

from tests.support.scenes import BOARD, VOWEL, named, new_pipeline, scene
from voxpost.audio.boards import load_board
from voxpost.audio.geometry import degrees_apart
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import HOP_S, RATE
from voxpost.direction.stage import DirectionOptions
from voxpost.pipeline import Cancel, Pipeline, PipelineOptions, Prompt, takes
from voxpost.selftest.fixtures import Sound
from voxpost.voice.recording import screen_blocks

MID_VOWEL = round(1.7 * RATE)


def only_screening(samples):
    (event,) = named("screening", new_pipeline().replay([samples]))
    return event


def interrupted(pipeline, sample, interruption):
    samples = scene()
    events = pipeline.feed(samples[:sample]) + (interruption() or [])
    return events + list(pipeline.replay([samples[sample:]]))


def phases(events):
    return [event.phase for event in named("vowel", events)]


def test_a_vowel_gives_its_bearing_and_one_prompt_verdict():
    events = list(new_pipeline().replay([scene()]))
    (event,) = named("screening", events)
    assert event.screening.verdict != "rejected"
    assert degrees_apart(event.azimuth_deg, VOWEL.azimuth_deg) < 10
    assert degrees_apart(named("direction", events)[-1].bearing.azimuth_deg, VOWEL.azimuth_deg) < 10
    assert event.start_s == pytest.approx(VOWEL.start_s, abs=0.15)
    assert 0 <= event.time_s - VOWEL.end_s <= 0.5
    assert phases(events) == ["start", "end"]


@pytest.mark.parametrize("most_samples", [7, 700, 9000])
def test_any_cutting_gives_the_same_events(most_samples):
    samples = scene()
    cuts = np.cumsum(np.random.default_rng(most_samples).integers(most_samples, size=len(samples)))
    pieces = np.split(samples, cuts[cuts < len(samples)])
    whole = [event.as_dict() for event in new_pipeline().replay([samples])]
    assert [event.as_dict() for event in new_pipeline().replay(pieces)] == whole


def test_a_bystander_gets_no_verdict():
    events = list(new_pipeline(screen_all=False).replay([scene()]))
    assert phases(events) == ["start", "end"]
    assert not named("screening", events)


def test_a_prompt_counts_one_vowel():
    pipeline = new_pipeline(screen_all=False)
    pipeline.command(Prompt(id=7, bearing_deg=150))
    events = pipeline.replay([scene(VOWEL, Sound("vowel", "again", 3.5, 4.5, 160))])
    assert [event.prompt_id for event in named("screening", events)] == [7]


@pytest.mark.parametrize(
    ("sample", "command", "phase"),
    [
        (MID_VOWEL, Prompt(), "before_prompt"),
        (0, Prompt(bearing_deg=60), "wrong_bearing"),
        (MID_VOWEL, Cancel(), "end"),
    ],
)
def test_vowels_that_a_prompt_does_not_count(sample, command, phase):
    pipeline = new_pipeline(screen_all=False)
    pipeline.command(Prompt())
    events = interrupted(pipeline, sample, lambda: pipeline.command(command))
    assert phases(events) == ["start", phase]
    assert not named("screening", events)


@pytest.mark.parametrize(("sector", "phase"), [((120, 200), "wrong_bearing"), ((200, 120), "end")])
def test_a_vowel_from_an_excluded_sector_is_not_the_subjects(sector, phase):
    options = PipelineOptions(direction=DirectionOptions(excluded_sectors_deg=(sector,)))
    pipeline = Pipeline(load_board(BOARD).array, options)
    pipeline.command(Prompt())
    events = list(pipeline.replay([scene()]))
    assert phases(events) == ["start", phase]
    assert len(named("screening", events)) == (phase == "end")


@pytest.mark.native
@pytest.mark.parametrize("pause_s", [0.1, 0.6])
@pytest.mark.parametrize("excluded_first", [True, False])
def test_the_beam_marks_all_of_an_excluded_talkers_audio(pause_s, excluded_first):
    turns = [(1, 3.5), (3.5 + pause_s, 6)][:: 1 if excluded_first else -1]
    unwanted, wanted = Sound("talker", "", *turns[0], 200), Sound("talker", "", *turns[1], 60)
    options = PipelineOptions(direction=DirectionOptions(excluded_sectors_deg=((170, 230),)))
    pipeline = Pipeline(load_board(BOARD).array, options)
    pipeline.want_beam = True
    beams = named("beam", pipeline.replay([scene(unwanted, wanted)]))
    clear_s = np.array([beam.time_s for beam in beams if not beam.excluded])
    assert not any((clear_s > unwanted.start_s) & (clear_s < unwanted.end_s))
    assert sum((clear_s > wanted.start_s) & (clear_s < wanted.end_s)) * HOP_S > 1.3


def test_a_word_too_short_for_a_bearing_is_undecided_and_then_excluded():
    options = PipelineOptions(direction=DirectionOptions(excluded_sectors_deg=((170, 230),)))
    pipeline = Pipeline(load_board(BOARD).array, options)
    pipeline.want_beam = True
    word = scene(Sound("vowel", "", 2, 2.15, 200))
    beams = named("beam", pipeline.replay([word, word[:RATE]]))
    marks = "".join("x" if beam.excluded else "?" if beam.undecided else "." for beam in beams)
    assert re.fullmatch(r"\.+\?+x+\.+", marks)


def test_endless_talk_after_a_command_is_not_waited_out(monkeypatch):
    monkeypatch.setattr(takes, "LONGEST_WAIT_SAMPLES", 4 * RATE)
    pipeline, talk = new_pipeline(), scene(Sound("talker", "", 1, 6, 200))
    pipeline.command(Cancel())
    pipeline.feed(talk[: 3 * RATE])
    assert pipeline.awaits_pause
    pipeline.feed(talk[3 * RATE : 5 * RATE])
    assert not pipeline.awaits_pause


def test_a_vowel_that_began_before_screening_was_on_is_not_screened_from_its_end():
    pipeline = new_pipeline(screen_all=False)
    long_vowel = scene(Sound("vowel", "long", 1, 9, 160))
    pipeline.feed(long_vowel[: 7 * RATE])
    pipeline.screen_all = True
    events = pipeline.feed(long_vowel[7 * RATE :])
    assert (phases(events), named("screening", events)) == (["end"], [])
    assert named("screening", pipeline.replay([scene()]))


def test_a_command_waits_for_its_sample():
    pipeline, again = new_pipeline(screen_all=False), Sound("vowel", "again", 3.5, 4.5, 160)
    pipeline.command(Prompt(), sample=3 * RATE)
    (event,) = named("screening", pipeline.replay([scene(VOWEL, again)]))
    assert event.start_s == pytest.approx(again.start_s, abs=0.15)


def test_a_cancelled_vowel_is_not_screened_as_a_bystanders():
    pipeline = new_pipeline(screen_all=True)
    pipeline.command(Prompt(age_years=9))
    events = interrupted(pipeline, MID_VOWEL, lambda: pipeline.command(Cancel()))
    assert (phases(events), named("screening", events)) == (["start", "end"], [])
    assert named("screening", pipeline.replay([scene()]))


def test_a_prompt_for_an_unknown_task_is_refused():
    with pytest.raises(VoxpostError, match="no task 'yodel'"):
        new_pipeline().command(Prompt(task="yodel"))


def test_a_take_can_be_scored_later_by_another_pipeline():
    captured = new_pipeline().feed_unscored(scene())
    assert [event.name for event in captured[-2:]] == ["vowel", "take"]
    assert list(map(new_pipeline().score, captured)) == new_pipeline().feed(scene())


def test_with_one_microphone_a_seat_gives_no_bearing_and_not_a_wrong_one():
    pipeline = new_pipeline()
    pipeline.command(Prompt(bearing_deg=VOWEL.azimuth_deg))
    assert phases(pipeline.replay([scene() * [0, 1, 0, 0]])) == ["start", "no_bearing"]


@pytest.mark.native
@pytest.mark.parametrize(("seconds", "limit"), [(2, 1), (2, 0.09), (8.4, 1), (20, 1), (20, 0.09)])
def test_a_file_and_the_microphones_give_the_same_screening(seconds, limit):
    samples = scene(Sound("vowel", "vowel", 1, 1 + seconds, 160)).clip(-limit, limit)
    pipeline = new_pipeline()
    (live,) = named("screening", pipeline.replay([samples * [1, 0, 0, 0]]))
    assert live.screening == screen_blocks(pipeline.screener, [samples[:, 0]])
    assert (live.screening.cause == "clipping") == (limit < 1)


def test_floats_past_full_scale_are_not_clipped():
    usual, loud = only_screening(scene()).screening, only_screening(100 * scene()).screening
    assert loud.clipped_share == 0
    assert loud.probability == pytest.approx(usual.probability, abs=0.005)


def test_a_gap_in_a_vowel_rejects_it_and_moves_the_time():
    pipeline = new_pipeline()
    events = interrupted(pipeline, MID_VOWEL, lambda: pipeline.gap(10 * RATE))
    (gap,), (event,) = named("gap", events), named("screening", events)
    assert (gap.time_s, gap.lost_s) == (1.7, 10)
    assert (event.screening.verdict, event.screening.cause) == ("rejected", "gap")
    assert event.time_s > 12


def test_a_gap_before_a_vowel_does_it_no_harm():
    pipeline = new_pipeline()
    (event,) = named("screening", interrupted(pipeline, RATE // 4, lambda: pipeline.gap(100)))
    assert event.screening.verdict != "rejected"


def test_a_dead_microphone_is_named_and_left_out():
    samples = scene()
    samples[:, 0] = 0
    events = list(new_pipeline().replay([samples]))
    assert [(e.microphone, e.fault) for e in named("channel", events)] == [(0, "dead")]
    (event,) = named("screening", events)
    assert event.screening.verdict != "rejected"
    assert degrees_apart(event.azimuth_deg, VOWEL.azimuth_deg) < 15


def test_a_microphone_of_garbage_stops_screening(rng):
    samples = scene()
    samples[:, 2] = rng.normal(0, 0.05, len(samples))
    assert only_screening(samples).screening.verdict == "rejected"


def test_clipping_rejects_only_when_no_microphone_is_spared():
    assert only_screening(np.clip(20 * scene(), -1, 1)).screening.verdict == "rejected"
    one_clips = np.clip(scene() * [1, 1, 7, 1], -1, 1)
    assert np.abs(one_clips).max() == 1
    assert only_screening(one_clips).screening.verdict != "rejected"


def test_a_vowel_that_the_stream_cuts_off_is_still_screened():
    assert only_screening(scene()[: round(2.3 * RATE)]).screening.verdict != "rejected"


@pytest.mark.native
@pytest.mark.parametrize("seconds", [9.5, 10.3, 25])
def test_a_long_vowel_is_screened_on_its_start_and_keeps_its_length(seconds):
    long, short = Sound("vowel", "long", 1, 1 + seconds, 160), Sound("vowel", "next", 27, 28, 60)
    first, second = named("screening", new_pipeline().replay([scene(long, short)]))
    assert "rejected" not in (first.screening.verdict, second.screening.verdict)
    assert first.screening.duration_s == pytest.approx(seconds, abs=0.2)
    assert second.screening.duration_s == pytest.approx(1, abs=0.2)
    assert len(first.take.samples) <= 10.5 * RATE
    assert first.screening.decay_db > 15


def test_the_beam_is_aligned_with_the_stream_and_as_long():
    pipeline, samples = new_pipeline(), scene()
    pipeline.want_beam = True
    beam = np.concatenate([e.samples for e in named("beam", pipeline.replay([samples]))])
    assert len(beam) == len(samples)
    assert np.corrcoef(beam, samples.mean(axis=1))[0, 1] > 0.9


@pytest.mark.parametrize(
    "block", [np.zeros((9, 3)), np.zeros(9), np.full((9, 4), np.nan), np.full((9, 4), 1e25)]
)
def test_a_bad_block_is_refused(block):
    with pytest.raises(VoxpostError):
        new_pipeline().feed(block)


def test_a_vowel_that_the_speech_detector_doubts_still_gets_its_bearing(monkeypatch):
    monkeypatch.setattr("voxpost.direction.vad.Vad.log_odds", lambda *_: -3.5)
    events = list(new_pipeline().replay([scene()]))
    (direction,), (screening,) = named("direction", events), named("screening", events)
    assert degrees_apart(direction.bearing.azimuth_deg, VOWEL.azimuth_deg) < 10
    assert degrees_apart(screening.azimuth_deg, VOWEL.azimuth_deg) < 10


def test_a_held_sound_that_is_clearly_no_voice_gets_no_bearing(monkeypatch):
    monkeypatch.setattr("voxpost.direction.vad.Vad.log_odds", lambda *_: -6.0)
    assert not named("direction", list(new_pipeline().replay([scene()])))
