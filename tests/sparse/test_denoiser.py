import numpy as np
import pytest

from tests.support.rates import resample
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.sparse.denoiser import Denoiser, denoise, denoise_channels, load_model
from voxpost.sparse.denoiser.features import FEATURES_VERSION
from voxpost.sparse.denoiser.spectra import CELLS, FINE_BINS, HOP_FRAMES, TAPS, Stft, deep_filtered
from voxpost_tools.simulation.noises import NOISES


@pytest.fixture(scope="module")
def clean(talk):
    return talk[: 2 * RATE]


@pytest.fixture(scope="module")
def noisy(clean):
    return clean + 0.03 * np.random.default_rng(2).standard_normal(len(clean), np.float32)


@pytest.fixture(scope="module")
def denoised(noisy):
    return denoise(noisy)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100])
def test_spectra_with_no_gain_change_come_back_one_step_late(rate):
    spectra = Stft(rate)
    tone = np.sin(0.7 * np.arange(2 * spectra.hop_samples), dtype=np.float32)
    ones = np.ones((HOP_FRAMES, CELLS), np.float32)
    back = np.concatenate([spectra.synthesise(spectra.analyse(h), ones) for h in np.split(tone, 2)])
    assert back[spectra.step :] == pytest.approx(tone[: -spectra.step], abs=1e-4)


def test_a_deep_filter_cancels_one_of_two_tones_that_share_a_bin():
    frames = np.arange(8)[:, None] * np.ones(FINE_BINS + 3)
    wanted, other = np.exp(0.4j * frames), np.exp(2.1j * frames)
    taps = np.zeros((6, FINE_BINS, 2 * TAPS), np.float32)
    taps[..., :2] = -np.cos(2.1), -np.sin(2.1)
    filtered = deep_filtered((wanted + other).astype(np.complex64), taps)
    expected = wanted[1:-1] * (1 - np.exp(1.7j))
    assert filtered[:, :FINE_BINS] == pytest.approx(expected[:, :FINE_BINS], abs=1e-5)
    assert filtered[:, FINE_BINS:] == pytest.approx((wanted + other)[1:-1, FINE_BINS:], abs=1e-5)


@pytest.mark.parametrize(
    ("metadata", "advice"), [({}, "; retrain it"), ({"features": FEATURES_VERSION + 1}, "upgrade")]
)
def test_a_network_for_other_features_is_refused_by_name(metadata, advice):
    model = load_model()
    model.metadata = metadata
    with pytest.raises(VoxpostError, match=f"denoiser.tflite: is a denoiser for .*{advice}"):
        Denoiser(model=model)


@pytest.mark.parametrize("kind", ["coloured", "fan", "hum", "motor"])
def test_noise_is_taken_out(clean, rng, snr_db, kind):
    mixed = clean + clean.std() * NOISES[kind](rng, len(clean))
    assert snr_db(clean, denoise(mixed)) > snr_db(clean, mixed) + 4


def test_clean_speech_passes(clean, snr_db):
    assert snr_db(clean, denoise(clean)) > 25


def test_any_cutting_gives_the_same_samples_promptly_and_a_flush_starts_afresh(
    noisy, denoised, rng
):
    denoiser, parts, taken = Denoiser(), [], 0
    denoiser.process(noisy[::-7])
    denoiser.flush()
    for piece in np.split(noisy, np.sort([0, 1, *rng.integers(len(noisy), size=30)])):
        parts.append(denoiser.process(piece))
        taken += len(piece)
        assert 0 <= taken - sum(map(len, parts)) <= 0.15 * RATE
    assert np.array_equal(np.concatenate([*parts, denoiser.flush()]), denoised)


@pytest.mark.parametrize("length", [0, 1, 767, 768, 1535, 1536, 1537])
def test_the_output_is_as_long_as_the_input(noisy, length):
    assert denoise(noisy[:length]).shape == (length,)


@pytest.mark.parametrize(("gain", "offset"), [(1e-4, 0), (3e4, 0), (-1, 0.3)])
def test_level_offset_and_polarity_do_not_matter(noisy, denoised, snr_db, gain, offset):
    assert snr_db(denoised, denoise(gain * noisy + offset) / gain) > 40


def test_digital_silence_stays_silent_and_changes_nothing(noisy, denoised):
    assert np.array_equal(denoise(np.pad(noisy, (5000, 0))), np.pad(denoised, (5000, 0)))


def test_it_goes_on_at_once_after_a_long_mute(clean, noisy, snr_db):
    again = denoise(np.concatenate([noisy, np.zeros(10 * RATE), noisy]))
    assert not again[3 * RATE : 11 * RATE].any()
    assert snr_db(clean, again[-len(clean) :]) > snr_db(clean, noisy) + 4


@pytest.mark.parametrize("rate", [8000, 44100, 48000])
def test_other_rates_are_denoised_as_well(clean, noisy, denoised, snr_db, rate):
    truth, mixed, expected = (resample(each, RATE, rate) for each in (clean, noisy, denoised))
    assert snr_db(truth, denoise(mixed, rate)) > snr_db(truth, expected) - 1


def test_channels_are_denoised_apart_and_stay_aligned(noisy, denoised):
    blocks = np.array_split(np.stack([0 * noisy, noisy], axis=1), 7)
    both = np.concatenate(list(denoise_channels(blocks, 2, RATE, load_model())))
    assert np.array_equal(both, np.stack([0 * noisy, denoised], axis=1))


@pytest.mark.parametrize("samples", [np.zeros((9, 2)), np.array([0, np.nan]), np.array([np.inf])])
def test_bad_samples_are_refused(samples):
    with pytest.raises(VoxpostError):
        Denoiser().process(samples)
