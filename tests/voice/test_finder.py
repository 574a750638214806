from types import SimpleNamespace

import numpy as np
import pytest

from tests.voice import sounds
from voxpost.audio.files import read_mono
from voxpost.base.timing import HOP_S, HOP_SAMPLES, RATE
from voxpost.voice.finder import VowelFinder
from voxpost.voice.recording import hops_of
from voxpost.voice.takes import RECENT_SAMPLES, TAIL_SAMPLES

#: The network's odds of a vowel and of speech, by the letters of a script.
ODDS = {"a": (3, -9), "?": (0.1, -9), "t": (-9, 3), ".": (-9, -9)}


def found_in(samples):
    """Each vowel's start, end and the time of its report, in seconds."""
    finder, found = VowelFinder(), []
    for count, hop in enumerate(hops_of([samples]), 1):
        found += [(vowel, count * HOP_S) for vowel in finder.process(hop)]
    found += [(vowel, len(samples) / RATE) for vowel in finder.flush()]
    return [(vowel.start_sample / RATE, vowel.end_sample / RATE, at_s) for vowel, at_s in found]


def scripted(script):
    """For each letter's hop: what is held, and the vowels that are reported."""
    model = SimpleNamespace(network=lambda _: np.array([[ODDS[letter]]], float))
    finder, steps = VowelFinder(model), []
    for count in range(len(script)):
        letter, coming = script[count], script[count : count + 3]  # it hears a sound late
        found = finder.process(sounds.hiss(HOP_SAMPLES, 60 if set(coming) == {"."} else 0))
        steps.append((finder.held, found))
    return steps


def test_talk_that_begins_like_a_vowel_still_makes_a_syllable_of_what_came_before():
    assert sum(len(found) for _, found in scripted("......aaa......?.............")) == 1
    assert not any(found for _, found in scripted("......aaa......?tttt........."))


def test_a_vowel_that_resumes_a_syllable_of_talk_is_held():
    steps = scripted("...tttttttttaattaaaaaaaaaaaa..........")
    [vowel] = [vowel for _, found in steps for vowel in found]
    assert steps[26][0].start_sample == vowel.start_sample


def test_a_doubtful_sound_does_not_delay_a_vowel_until_its_end_is_forgotten():
    steps = scripted("......" + 12 * "a" + ".." + 35 * "?" + "........")
    [(count, [vowel])] = [(k, found) for k, (_, found) in enumerate(steps, 1) if found]
    assert count * HOP_SAMPLES - vowel.end_sample < RECENT_SAMPLES - TAIL_SAMPLES


@pytest.mark.parametrize("pitch_hz", [40.0, 60.0, 110.0, 220.0, 400.0, 600.0])
def test_a_vowel_is_found_at_any_pitch_and_reported_in_time(pitch_hz):
    [(start_s, end_s, at_s)] = found_in(sounds.in_room(sounds.vowel(0.8, pitch_hz)))
    assert (start_s, end_s) == pytest.approx((0.8, 1.6), abs=0.08)
    assert at_s - 1.6 < 0.4


@pytest.mark.parametrize("delay_s", [0, 0.025, 0.05, 0.075])
def test_the_shortest_vowel_is_found_wherever_the_hops_fall(delay_s):
    assert len(found_in(sounds.in_room(sounds.quiet(delay_s), sounds.vowel(0.38)))) == 1


def test_a_hoarse_vowel_with_a_break_is_one_vowel():
    broken = sounds.in_room(sounds.hoarse_vowel(), sounds.quiet(0.15), sounds.hoarse_vowel())
    [(start_s, end_s, _)] = found_in(broken)
    assert end_s - start_s == pytest.approx(2.15, abs=0.15)


@pytest.mark.parametrize(("before_s", "after_s"), [(2, 2), (2, 0), (0, 2)])
def test_a_syllable_beside_talk_is_no_vowel(before_s, after_s):
    pause = sounds.quiet(0.2)
    before, after = (sounds.talk()[: seconds * RATE] for seconds in (before_s, after_s))
    assert not found_in(sounds.in_room(before, pause, sounds.vowel(0.5), pause, after))


def test_a_breath_parts_two_vowels():
    assert len(found_in(sounds.in_room(sounds.vowel(), sounds.quiet(0.6), sounds.vowel()))) == 2


def test_a_vowel_is_found_in_the_middle_of_talk():
    pause = sounds.quiet(0.1)
    [(start_s, end_s, _)] = found_in(
        sounds.in_room(sounds.talk(), pause, sounds.vowel(), pause, sounds.talk())
    )
    assert (start_s, end_s) == pytest.approx((3.9, 4.9), abs=0.15)


def test_a_stream_that_is_all_vowel_ends_with_it():
    [(start_s, end_s, _)] = found_in(sounds.vowel())
    assert (start_s, end_s) == pytest.approx((0, 1), abs=0.06)


def test_holding_lasts_until_the_vowel_is_reported():
    finder, held_s, now = VowelFinder(), [], 0
    for hop in hops_of([sounds.in_room(sounds.vowel())]):
        if finder.process(hop):
            break
        now += len(hop)
        held_s.append((now - finder.start_sample) / RATE if finder.holding else 0)
    first = np.flatnonzero(held_s)[0]
    assert held_s[first] < 0.5
    np.testing.assert_allclose(np.diff(held_s[first:]), HOP_S)
    assert not finder.holding


@pytest.mark.native
@pytest.mark.parametrize(("seconds", "count"), [(30, 1), (45, 0)])
def test_thirty_seconds_is_a_vowel_and_much_more_is_a_machine(seconds, count):
    found = found_in(sounds.in_room(sounds.vowel(seconds)))
    assert [round(end_s - start_s) for start_s, end_s, _ in found] == [seconds] * count


@pytest.mark.parametrize(
    "sound",
    [sounds.talk, lambda: sounds.hum(50), lambda: sounds.hum(120), lambda: sounds.tone(700),
     lambda: sounds.hiss(2 * RATE, 0)],
)  # fmt: skip
def test_other_sounds_are_no_vowel(sound):
    assert not found_in(sounds.in_room(sound()))


@pytest.mark.native
def test_real_conversation_has_no_vowel(corpus):
    assert not any(found_in(read_mono(path)) for path in corpus.glob("speech/arctic/*/*.flac"))
