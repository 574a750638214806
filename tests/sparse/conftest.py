import numpy as np
import pytest

from voxpost_tools.simulation.voices import speech


@pytest.fixture(scope="session")
def talk():
    """Five seconds of synthetic speech, after 0.3 s of a very quiet room."""
    rng = np.random.default_rng(1)
    samples = np.pad(speech(rng, 4.7), (4800, 0))
    samples = 0.05 * (samples / samples.std() + rng.normal(0, 1e-3, len(samples)))
    return samples.astype(np.float32)


@pytest.fixture(scope="session")
def snr_db():
    return lambda truth, copy: 10 * np.log10(np.sum(truth**2.0) / np.sum((truth - copy) ** 2.0))
