import keras
import numpy as np
import pytest

from voxpost.base.timing import RATE
from voxpost.sparse.denoiser import LEAST_GAIN, LOOKAHEAD_FRAMES, denoise, learned_atoms, load_model
from voxpost.sparse.denoiser.spectra import STEP_SAMPLES, sine_window
from voxpost_tools.denoising import examples, losses, scores, training
from voxpost_tools.denoising.mixtures import Mixture
from voxpost_tools.simulation import noises, voices

pytestmark = pytest.mark.native


@pytest.fixture
def mixed(rng):
    samples = examples.WINDOW_FRAMES * STEP_SAMPLES
    clean = voices.speech(rng, samples / RATE)
    return Mixture(clean, clean + 0.5 * noises.fan(rng, samples), np.ones(samples, np.float32))


def as_spectra(samples):
    spectra = np.complex64(examples.SPECTRUM_SCALE * examples.spectra_of(samples)[None])
    return spectra.real, spectra.imag


@pytest.mark.parametrize(
    "loss",
    [losses.spectral_error, losses.disturbance, lambda *pair: losses.waveform_error(*pair, 0)],
)
def test_each_loss_grows_with_the_noise(mixed, loss):
    noisier = (mixed.clean + gain * (mixed.noisy - mixed.clean) for gain in (0, 0.03, 0.2, 1))
    errors = [float(np.mean(loss(as_spectra(each), as_spectra(mixed.clean)))) for each in noisier]
    assert (np.diff(errors) > 0).all()


def test_training_lowers_the_loss_and_the_runtime_streams_what_was_trained(
    mixed, tmp_path, monkeypatch
):
    monkeypatch.setattr(training, "BATCH_SCENES", 1)
    keras.utils.set_random_seed(0)
    atoms = learned_atoms(load_model())
    scene, trainer = examples.example(mixed, atoms), training.Trainer(atoms)
    inputs, truths = (
        tuple(np.array([part]) for part in side)
        for side in examples.window(scene, 0, carried=False)
    )
    first, last = (trainer.train_round(iter([(inputs, truths)] * 99), 6, 0.1) for _ in range(2))
    assert last < first - 1

    training.save_denoiser(tmp_path / "new.tflite", trainer.network, atoms)
    streamed = denoise(mixed.noisy, model=load_model(tmp_path / "new.tflite"))

    gains, taps = trainer(inputs)
    gains = LEAST_GAIN + (1 - LEAST_GAIN) * gains
    real, imaginary = np.array(losses.filtered(np.float32(truths[0]), gains, taps))[:, 0]
    spectra = (real + 1j * imaginary)[LOOKAHEAD_FRAMES:] / examples.SPECTRUM_SCALE
    frames = np.fft.irfft(spectra, norm="forward") * sine_window(2 * STEP_SAMPLES)
    trained = (frames[:-1, STEP_SAMPLES:] + frames[1:, :STEP_SAMPLES]).ravel()
    assert scores.snr_db(trained, streamed[: len(trained)]) > 40
