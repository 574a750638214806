"""Only one person's "aah" gets a verdict, and a good one is not misread."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

from tests.support.rates import resample
from tests.voice import sounds
from voxpost.audio.files import AudioFile, read_mono
from voxpost.base.timing import RATE
from voxpost.voice import vowel_gate
from voxpost.voice.aah import Stretch
from voxpost.voice.perturbation import find_cycles
from voxpost.voice.recording import screen_audio, screen_blocks
from voxpost.voice.screening import Screening
from voxpost_tools.corpus import recordings
from voxpost_tools.simulation import editing, filters, instruments, voices
from voxpost_tools.simulation.levels import amplitude, unit_rms

AAH = sounds.vowel(2.0)


def screen(screener, *parts, **options):
    return screen_blocks(screener, [sounds.in_room(*parts, snr_db=45)], **options)


def beside(voice, other, down_db):
    return voice + sounds.LEVEL * amplitude(-down_db) * unit_rms(other[: len(voice)])


@pytest.mark.parametrize("down_db", [4, 10])
@pytest.mark.parametrize(
    ("cause", "other"),
    [
        ("other_voice", lambda: voices.speech(np.random.default_rng(5), 2, 200)),
        ("other_voice", lambda: sounds.vowel(2.0, 205.0)),
        ("too_noisy", lambda: sounds.hiss(2 * RATE, 0)),
    ],
)
def test_what_sounds_only_during_the_vowel_rejects_it(screener, cause, other, down_db):
    result = screen(screener, beside(AAH, other(), down_db))
    assert (result.cause, result.probability, result.pitch_hz) == (cause, None, None)
    assert result.snr_db > 30


def test_a_far_off_talker_does_not(screener):
    assert screen(screener, beside(AAH, sounds.talk(), 30)).verdict != "rejected"


def test_an_array_tips_a_doubtful_take_and_never_a_clear_one():
    def causes(odds):
        stretch = Stretch(
            None, None, find_cycles(AAH), vowel_gate.Odds(*np.array([[-9.0], [-9], [odds], [3]]))
        )
        return [stretch.intrusion(None, share) for share in (None, 0.1, 0.9)]

    assert causes(-1) == [None, None, "other_voice"]
    assert causes(-3) == [None, None, None]


@pytest.mark.native
@pytest.mark.parametrize("source", [instruments.instrument, instruments.power_tool])
def test_instruments_and_motors_get_no_verdict(screener, source):
    played = [source(np.random.default_rng([seed, 3]), 2 * RATE) for seed in range(25)]
    verdicts = [screen(screener, sounds.LEVEL * sound).verdict for sound in played]
    assert verdicts.count("rejected") >= 24


@pytest.mark.parametrize("letter", "iu")
@pytest.mark.parametrize("pitch_hz", [110.0, 220.0])
def test_another_vowel_is_told_to_say_aah(screener, letter, pitch_hz):
    result = screen(screener, sounds.vowel(1.0, pitch_hz, letter=letter))
    assert result.cause == "wrong_vowel"
    assert '"aah"' in result.reason


@pytest.mark.parametrize("pause_s", [0, 0.2, 1])
@pytest.mark.parametrize("order", [1, -1])
def test_a_file_with_two_vowels_is_scored_on_its_aah(screener, pause_s, order):
    aah, eee = sounds.vowel(1.6), sounds.vowel(2.0, letter="i", jitter=0.02, breath_db=-12.0)
    both, alone = (
        screen(screener, *[aah, sounds.quiet(pause_s), eee][::order]),
        screen(screener, aah),
    )
    assert both.probability == pytest.approx(alone.probability, abs=0.1)
    assert both.duration_s < 1.7


@pytest.mark.native
@pytest.mark.parametrize("order", [1, -1])
def test_an_aah_is_found_at_either_end_of_a_long_breath(screener, order):
    both = screen(screener, *[AAH, sounds.vowel(6.0, letter="i")][::order])
    assert both.probability == pytest.approx(screen(screener, AAH).probability, abs=0.05)
    assert 1 < both.duration_s < 2.1


def test_a_spoiled_aah_is_not_called_the_wrong_vowel_for_what_follows(screener):
    spoiled, eee = beside(AAH, sounds.vowel(2.0, 205.0), 4), sounds.vowel(letter="i")
    assert screen(screener, spoiled, sounds.quiet(1), eee).cause == "other_voice"


@pytest.mark.native
def test_talk_over_the_end_of_a_long_vowel_does_not_reach_its_avqi(screener):
    voice, read = sounds.vowel(6.0), screen(screener, sounds.talk(), task="speech")
    end = beside(voice[-3 * RATE // 2 :], voices.speech(np.random.default_rng(5), 2, 200), 6)
    alone, overheard = (
        screener.combine([screen(screener, *parts), read]).avqi
        for parts in ([voice], [voice[: -len(end)], end])
    )
    assert overheard == pytest.approx(alone, abs=0.2)


def test_a_short_vowel_is_less_sure_than_a_long_one(screener):
    voice = sounds.hoarse_vowel(2.0)
    short, long = (screen(screener, voice[: round(s * RATE)]).probability for s in (0.45, 2))
    assert 0.5 < short < long - 0.03


@pytest.mark.parametrize(("rate_hz", "cents"), [(4.5, 40), (6, 100)])
def test_a_waver_is_measured_and_is_no_ground_for_referral(screener, rate_hz, cents):
    plain, sung = (screen(screener, x) for x in (AAH, editing.with_vibrato(AAH, rate_hz, cents)))
    assert (plain.verdict, plain.waver_hz) == ("typical", None)
    assert (sung.waver_hz, sung.waver_cents) == pytest.approx((rate_hz, cents), rel=0.1)
    assert sung.cause in ("typical", "waver")


def test_a_hoarse_voice_is_referred_even_if_it_wavers(screener):
    hoarse = sounds.vowel(2.0, 150.0, jitter=0.012, shimmer=0.15, breath_db=-6.0)
    result = screen(screener, editing.with_vibrato(hoarse, 5, 100))
    assert (result.verdict, round(result.waver_hz)) == ("refer", 5)


def test_a_waver_is_allowed_for_whenever_the_takes_are_combined(screener):
    sung = Screening.because("borderline", 0.9, task="vowel", steadied_odds=-2.0)
    once = screener.combine([sung, sung, replace(sung, steadied_odds=None)])
    assert (once.verdict, once.cause, once.probability) == ("unsure", "waver", 0.9)
    assert screener.combine([once]).cause == "waver"
    assert screener.combine([replace(sung, steadied_odds=2.0)]).cause == "refer"


@pytest.mark.parametrize(
    ("probabilities", "steadied_odds", "cause"),
    [((0.1, 0.9, 0.95), 2.0, "contradiction"), ((0.1, 0.1, 0.9), -2.0, "waver")],
)
def test_vowels_that_disagree_stay_unsure_and_blame_a_waver_only_if_it_is_why(
    screener, probabilities, steadied_odds, cause
):
    *plain, sung = (Screening.because("borderline", p, task="vowel") for p in probabilities)
    result = screener.combine([*plain, replace(sung, steadied_odds=steadied_odds)])
    unread = Screening.because("no_speech", task="speech")
    assert (result.cause, screener.combine([result, unread]).cause) == (cause, cause)


@pytest.mark.parametrize(("gain", "corner_hz"), [(1, 1300), (0.25, 8000)])
def test_a_dull_or_soft_start_is_not_the_room(screener, gain, corner_hz):
    start = gain * filters.filtered(AAH, lambda hertz: filters.high_cut(hertz, corner_hz, 6))
    opened = np.interp(np.arange(len(AAH)) / RATE, [0.55, 0.65], [0, 1])
    voice = (opened * AAH + (1 - opened) * start)[RATE // 20 :].astype(np.float32)
    result = screen_blocks(screener, [voice])
    assert result.verdict != "rejected"
    assert result.snr_db is None


@pytest.mark.native
@pytest.mark.parametrize("dip_db", [10, 20])
def test_a_dip_neither_shortens_a_vowel_nor_spoils_it(screener, dip_db):
    voice = sounds.vowel(8.0)
    dip = 10 ** (-dip_db / 20 * np.exp(-(((np.arange(len(voice)) / RATE - 2.8) / 0.15) ** 2)))
    dipped, steady = screen(screener, voice * dip), screen(screener, voice)
    assert dipped.duration_s == pytest.approx(8, abs=0.15)
    assert dipped.probability == pytest.approx(steady.probability, abs=0.06)
    assert screen(screener, voice * dip, task="phonation").duration_s == pytest.approx(8, abs=0.15)


@pytest.mark.parametrize("pitch_hz", [38.0, 45.0, 55.0])
def test_a_very_low_voice_is_a_voice(screener, pitch_hz):
    result = screen(screener, sounds.vowel(1.5, pitch_hz))
    assert result.verdict != "rejected"
    assert result.pitch_hz == pytest.approx(pitch_hz, rel=0.02)


@pytest.mark.parametrize(
    ("rate", "subtype", "cause", "has_cycles"),
    [(8000, "PCM_16", "narrow_band", True), (8000, "GSM610", "narrow_band", False),
     (8000, "ULAW", "narrow_band", True), (RATE, "IMA_ADPCM", "lossy", False)],
)  # fmt: skip
def test_a_poor_file_keeps_the_measures_that_hold(
    screener, tmp_path, rate, subtype, cause, has_cycles
):
    heard = 4 * sounds.in_room(sounds.vowel(), snr_db=45)
    soundfile.write(tmp_path / "a.wav", resample(heard, RATE, rate), rate, subtype)
    with AudioFile(tmp_path / "a.wav") as audio:
        poor = screen_audio(screener, audio, audio.mono_blocks(rate))
    good = screen_blocks(screener, [heard])
    assert (poor.verdict, poor.cause, poor.measures_limited_by) == ("rejected", cause, cause)
    assert (poor.probability, poor.cpps_db, good.measures_limited_by) == (None, None, None)
    assert poor.pitch_hz == pytest.approx(good.pitch_hz, rel=0.01)
    assert poor.hnr_db == (pytest.approx(good.hnr_db, abs=1.5) if has_cycles else None)


@pytest.mark.parametrize(
    ("task", "sound"), [("vowel", sounds.hoarse_vowel), ("speech", sounds.talk)]
)
def test_no_measure_holds_in_a_poor_file_that_is_too_noisy_as_well(screener, task, sound):
    heard = resample(sounds.in_room(sound(2.0), snr_db=4), RATE, 8000).astype(np.float32)
    result = screen_blocks(screener, [heard], 8000, task=task)
    assert result.cause in ("narrow_band", "too_noisy")
    assert (result.measures_limited_by, result.hnr_db, result.speech_pitch_hz) == (None,) * 3


def test_a_poor_file_keeps_its_measures_beside_the_other_tasks_verdict(screener):
    poor = screen_blocks(screener, [resample(sounds.in_room(AAH), RATE, 8000)], 8000)
    read = screen(screener, sounds.talk(), task="speech")
    both = screener.combine([poor, read])
    assert (both.probability, both.speech_pitch_hz) == (read.probability, read.speech_pitch_hz)
    assert (both.measures_limited_by, round(both.pitch_hz)) == ("narrow_band", 130)
    assert screener.combine([poor, read, screen(screener, AAH)]).measures_limited_by is None


@pytest.mark.native
def test_real_voices_are_findings_however_hoarse_and_their_other_vowels_are_not(screener, corpus):
    """The shipped gate has heard these voices. Its card has the figures for unheard ones."""
    rows = recordings(corpus, "voice/pvqd")
    severe = [r for r in rows if r.columns["task"] == "a" and float(r.columns["grbas_grade"]) > 2.6]
    other = [row for row in rows if row.columns["task"] == "i"][::8]
    verdicts = [screen_blocks(screener, [read_mono(row.path)]).verdict for row in severe]
    assert verdicts.count("rejected") <= 1
    assert verdicts.count("refer") > 0.8 * len(verdicts) > 10
    assert {screen_blocks(screener, [read_mono(r.path)]).cause for r in other} == {"wrong_vowel"}


@pytest.mark.native
@pytest.mark.parametrize(("session", "praat_hz"), [(1073, 171), (948, 150), (740, 124)])
def test_a_faint_subharmonic_does_not_halve_the_pitch(screener, corpus, session, praat_hz):
    result = screen_blocks(screener, [read_mono(corpus / f"voice/svd/{session}-a_n.flac")])
    assert result.pitch_hz == pytest.approx(praat_hz, rel=0.05)
