"""The denoiser's dictionaries: magnitude spectra, a few of which add up to any frame."""

from collections.abc import Callable
from functools import partial

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.sparse.denoiser.separation import ROOM_ATOMS, Atoms, magnitudes
from voxpost.sparse.denoiser.spectra import cell_powers
from voxpost.sparse.dictionary import unit_rows
from voxpost_tools.denoising.corpora import Material
from voxpost_tools.denoising.examples import SCENE_SAMPLES, spectra_of
from voxpost_tools.denoising.soundscapes import recorded_noise
from voxpost_tools.denoising.talkers import random_voice
from voxpost_tools.dictionaries.codes import code, descent, energies
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation import noises
from voxpost_tools.simulation.draws import Random, choose

NOISE_ATOMS = 112
SPEECH_ATOMS = 512 - ROOM_ATOMS - NOISE_ATOMS
# Several noise atoms together could pass for a voice, so each is made to stand nearly alone.
SPEECH_SPARSITY, NOISE_SPARSITY = 4, 2
FRAMES_PER_SCENE = 96
BATCH = 4096

Sound = Callable[[Random], Floats]


def learn_atoms(material: Material, scenes: int, seed: int) -> Atoms:
    rng = np.random.default_rng(seed)
    voice = partial(random_voice, material=material, samples=SCENE_SAMPLES)
    return Atoms(
        _learn(rng, voice, scenes, SPEECH_ATOMS, SPEECH_SPARSITY),
        _learn(rng, partial(_noise, material), scenes, NOISE_ATOMS, NOISE_SPARSITY),
    )


def _learn(rng: Random, sound: Sound, scenes: int, count: int, sparsity: int) -> Floats:
    frames = np.concatenate(parallel_map(partial(_frames, sound), rng.spawn(scenes), "scene"))
    atoms = frames[rng.integers(len(frames), size=count)]
    for rate in np.linspace(1, 0.05, scenes // 8 + 1):
        batch = frames[rng.integers(len(frames), size=BATCH)]
        codes, residuals = code(atoms, batch, sparsity, positive=True)
        slopes, curvatures = descent(codes, residuals, np.ones(BATCH), count)
        atoms = unit_rows(np.maximum(atoms + rate * slopes / (curvatures[:, None] + 0.1), 0))
    return atoms.astype(np.float16)


def _noise(material: Material, rng: Random) -> Floats:
    if rng.random() < 0.8:
        return recorded_noise(rng, material.noise, SCENE_SAMPLES)
    return choose(rng, (noises.typing, noises.clatter))(rng, SCENE_SAMPLES)


def _frames(sound: Sound, rng: Random) -> Floats:
    """Drawn by their loudness, so that the click counts and not the quiet that follows it."""
    frames = magnitudes(cell_powers(spectra_of(sound(rng))))
    weights = energies(frames).astype(float) + 1e-30
    return unit_rows(rng.choice(frames, FRAMES_PER_SCENE, p=weights / weights.sum()))
