"""The streaming denoiser: STFT, sparse-coding features, a network's filters, and inverse STFT."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from voxpost.audio.files import MAX_RATE, MIN_RATE, checked_peak
from voxpost.base.arrays import Complexes, Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.resources import data_path
from voxpost.base.timing import RATE
from voxpost.inference.model import Model
from voxpost.sparse.denoiser.features import FEATURES_VERSION, PLANES, DenoiserFeatures
from voxpost.sparse.denoiser.separation import Atoms
from voxpost.sparse.denoiser.spectra import CELLS, Stft, deep_filtered

KIND = "denoiser"
SHIPPED_NAME = "denoiser.tflite"
ATOMS_NAME = "atoms.npz"
LOOKAHEAD_FRAMES = 2
LEAST_GAIN = 0.01  # a trace of the room sounds better than holes in the spectrum

_KEPT_FRAMES = LOOKAHEAD_FRAMES + 1  # the deep filter also reaches one frame back


def load_model(path: Path | None = None) -> Model:
    return Model(path or data_path("models", SHIPPED_NAME), KIND)


def learned_atoms(model: Model) -> Atoms:
    """Also refuses a network that was trained on other features."""
    if (version := model.metadata.get("features", 1)) != FEATURES_VERSION:
        step = "upgrade Voxpost, or " if version > FEATURES_VERSION else ""
        raise VoxpostError(
            f"{model.path}: is a denoiser for version {version} of the features, and this Voxpost "
            f"has version {FEATURES_VERSION}; {step}retrain it with `voxpost-tools train denoiser`"
        )
    with np.load(io.BytesIO(model.attachment(ATOMS_NAME))) as stored:
        return Atoms(stored["speech"], stored["noise"])


class Denoiser:
    """Denoises one channel. The outputs of `process` and `flush`, joined, are aligned with the
    input and as long, however it was cut up. They lag it by at most 0.15 s.

    Denoisers that run on one thread may share a `model`.
    """

    def __init__(self, rate: int = RATE, model: Model | None = None) -> None:
        if not MIN_RATE <= rate <= MAX_RATE:
            raise VoxpostError(f"the rate of {rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")
        self._rate = rate
        self._model = model or load_model()
        self._atoms = learned_atoms(self._model)
        self._start()

    def _start(self) -> None:
        self._stft, self._features = Stft(self._rate), DenoiserFeatures(self._atoms)
        self._pending: Floats = np.zeros(0, np.float32)
        self._early_samples, self._samples_due = (1 + LOOKAHEAD_FRAMES) * self._stft.step, 0
        self._begun, self._muted, self._last_sample = False, False, 0.0
        self._spectra: Complexes = np.zeros((_KEPT_FRAMES, self._stft.step + 1), np.complex64)
        self._planes: Floats = np.zeros((LOOKAHEAD_FRAMES, CELLS, len(PLANES)), np.float32)
        shapes = self._model.network.input_shapes[2:]
        self._states: list[Floats] = [np.zeros(shape, np.float32) for shape in shapes]

    def process(self, samples: Floats) -> Floats:
        """Take any number of samples, and return those that are ready."""
        samples = _checked(samples)
        if self._begun:
            return self._denoise(samples)
        # Leading digital silence says nothing of the room, so it bypasses the noise tracker.
        sounding = np.flatnonzero(samples)
        if not len(sounding):
            return samples.copy()
        self._begun = True
        return np.concatenate([samples[: sounding[0]], self._denoise(samples[sounding[0] :])])

    def flush(self) -> Floats:
        """The rest. The next sample starts a new recording."""
        due = self._samples_due
        # Holding the last sample, where zeros would turn a DC offset into a click.
        held = np.full(2 * self._stft.hop_samples, self._last_sample, np.float32)
        rest = self._denoise(held)[:due]
        self._start()
        return rest

    def _denoise(self, samples: Floats) -> Floats:
        self._last_sample = samples[-1] if len(samples) else self._last_sample
        pending, size = np.concatenate([self._pending, samples]), self._stft.hop_samples
        whole = len(pending) - len(pending) % size
        self._pending = pending[whole:]
        hops = [self._denoise_hop(hop) for hop in pending[:whole].reshape(-1, size)]
        ready = np.concatenate([samples[:0], *hops])
        early = min(self._early_samples, len(ready))
        self._early_samples -= early
        self._samples_due += len(samples) - len(ready) + early
        return ready[early:]

    def _denoise_hop(self, hop: Floats) -> Floats:
        was_muted, self._muted = self._muted, not hop.any()
        if was_muted and self._muted:
            # The first silent hop emptied the look-ahead. More would erase the noise estimate.
            return hop
        spectra = self._stft.analyse(hop)
        planes, codes = self._features.extract(spectra)
        self._planes = np.concatenate([self._planes[-LOOKAHEAD_FRAMES:], planes])
        gains, taps, *self._states = self._model(
            self._planes[:, None], codes[:, None], *self._states
        )
        self._spectra = np.concatenate([self._spectra[-_KEPT_FRAMES:], spectra])
        filtered = deep_filtered(self._spectra[: len(spectra) + 2], taps[:, 0])
        return self._stft.synthesise(filtered, LEAST_GAIN + (1 - LEAST_GAIN) * gains[:, 0])


def denoise(samples: Floats, rate: int = RATE, model: Model | None = None) -> Floats:
    """A whole clip at once."""
    denoiser = Denoiser(rate, model)
    return np.concatenate([denoiser.process(samples), denoiser.flush()])


def denoise_channels(
    blocks: Iterable[Floats], channels: int, rate: int, model: Model
) -> Iterator[Floats]:
    """A stream of (samples, channels) blocks, each channel by itself."""
    denoisers = [Denoiser(rate, model) for _ in range(channels)]
    waiting: list[Floats] = [np.zeros(0, np.float32)] * channels
    for block in chain(blocks, [None]):
        for channel, denoiser in enumerate(denoisers):
            ready = denoiser.flush() if block is None else denoiser.process(block[:, channel])
            waiting[channel] = np.concatenate([waiting[channel], ready])
        # A channel that starts with digital silence runs ahead of the others.
        common = min(map(len, waiting))
        yield np.stack([samples[:common] for samples in waiting], axis=1)
        waiting = [samples[common:] for samples in waiting]


def _checked(samples: Floats) -> Floats:
    samples = np.asarray(samples, np.float32)
    if samples.ndim != 1:
        raise VoxpostError(f"a denoiser takes one channel, not the shape {samples.shape}")
    checked_peak(samples, "the audio")
    return samples
