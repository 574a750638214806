"""What the shipped denoiser must not harm, and the passing noises that it must remove."""

import numpy as np
import pytest
from scipy import signal

from voxpost.audio.files import read_mono
from voxpost.base.timing import RATE
from voxpost.sparse.denoiser import denoise
from voxpost_tools.denoising import pairs, scores
from voxpost_tools.denoising.soundscapes import babble
from voxpost_tools.denoising.talkers import whispered
from voxpost_tools.simulation import noises, voices
from voxpost_tools.simulation.levels import amplitude, unit_rms
from voxpost_tools.simulation.sources import Sources, load_voice

pytestmark = pytest.mark.native


@pytest.fixture
def talks(corpus):
    """The start of a reading by each of six held-out speakers, from its first loud moment."""
    readings = [load_voice(rows[0].path) for rows in Sources(corpus, held_out=True).talkers()[:6]]
    return [unit_rms(each[np.argmax(np.abs(each) > 1.5) :][: 3 * RATE]) for each in readings]


def kept_db(voice, restored):
    """The level of the voice in what is restored, whatever noise comes with it."""
    return 20 * np.log10(restored @ voice / (voice @ voice))


def test_the_first_words_are_kept_without_a_lead_in(talks, rng):
    first = slice(RATE // 2)
    for talk in talks:
        noise = amplitude(-10) * babble(rng, 2 * talks, RATE + len(talk))
        noisy = np.pad(talk, (RATE, 0)) + noise
        led_in, abrupt = denoise(noisy)[RATE:], denoise(noisy[RATE:])
        assert kept_db(talk[first], abrupt[first]) > kept_db(talk[first], led_in[first]) - 2


@pytest.mark.parametrize("noise_too", [True, False])
def test_telephone_speech_is_no_worse_for_it(talks, rng, noise_too):
    line = signal.butter(8, (300, 3400), "bandpass", fs=RATE, output="sos")
    for talk in talks:
        clean, noise = unit_rms(signal.sosfilt(line, talk)), noises.fan(rng, len(talk))
        noisy = clean + amplitude(-10) * unit_rms(
            signal.sosfilt(line, noise) if noise_too else noise
        )
        assert scores.si_sdr_db(clean, denoise(noisy)) > scores.si_sdr_db(clean, noisy)


def test_key_clicks_are_removed(talks, rng):
    gains_db = []
    for talk in talks:
        noisy = talk + amplitude(-5) * noises.typing(rng, len(talk))
        gains_db.append(scores.snr_db(talk, denoise(noisy)) - scores.snr_db(talk, noisy))
    assert np.mean(gains_db) > 10


def test_a_soft_voice_is_kept_after_a_loud_one(talks, rng):
    levels_db = []
    for loud, other in zip(talks, talks[::-1], strict=True):
        soft = amplitude(-30) * other
        both = np.concatenate([loud, np.zeros(RATE // 4), soft])
        restored = denoise(both + amplitude(-50) * noises.fan(rng, len(both)))
        levels_db.append(kept_db(soft[:RATE], restored[-len(soft) :][:RATE]))
    assert np.mean(levels_db) > -1
    assert min(levels_db) > -3


def test_a_whisper_is_kept(talks, rng):
    for talk in talks:
        whisper = np.pad(whispered(rng, talk), (RATE // 2, 0))
        assert (
            kept_db(whisper, denoise(whisper + amplitude(-20) * noises.fan(rng, len(whisper)))) > -2
        )


@pytest.mark.parametrize(
    ("pitch_hz", "roughness", "breath_db"),
    [(660, 1, -30), (880, 1, -30), (440, 1, -30), (110, 1, -30), (130, 10, -10), (220, 3, 0)],
)
def test_a_held_note_is_kept_to_its_end(rng, pitch_hz, roughness, breath_db):
    note = np.pad(voices.rough_vowel(rng, 10, pitch_hz, roughness, breath_db), (RATE, 0))
    restored = denoise(note + amplitude(-25) * noises.coloured(rng, len(note)))
    seconds = zip(*(each[RATE:].reshape(-1, RATE) for each in (note, restored)), strict=True)
    assert min(kept_db(*second) for second in seconds) > -2


def test_the_hoarsest_voices_pass(corpus):
    for paths in pairs.hoarse_recordings(corpus).values():
        recorded = map(read_mono, paths)
        assert np.mean([scores.si_sdr_db(voice, denoise(voice)) for voice in recorded]) > 20
