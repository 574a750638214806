"""What the denoiser learns from: speech atoms, and scenes seen through the runtime's own code."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from voxpost.base.arrays import Complexes, Floats
from voxpost.base.timing import HOP_SAMPLES
from voxpost.sparse.denoiser.features import PLANES, DenoiserFeatures
from voxpost.sparse.denoiser.separation import NOISE_ATOMS, magnitudes
from voxpost.sparse.denoiser.spectra import CELLS, HOP_FRAMES, Stft, cell_powers, pooled
from voxpost.sparse.dictionary import unit_rows
from voxpost_tools.denoising.mixtures import mixture, random_noise, random_speech
from voxpost_tools.dictionaries.codes import code, descent, energies
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.draws import Random
from voxpost_tools.simulation.sources import Sources

SCENE_HOPS = 75
SCENE_SAMPLES = SCENE_HOPS * HOP_SAMPLES
SCENE_FRAMES = SCENE_HOPS * HOP_FRAMES
SCENES_PER_TASK = 400
SCENES_PER_NOISE = 4
RUMBLE_CELLS, CLEAN_SHARE = 2, 3e-3

SPEECH_ATOMS = 512 - NOISE_ATOMS
ATOM_SPARSITY = 5
ATOM_BATCH = 4096


def learn_speech_atoms(sources: Sources, scenes: int, seed: int) -> Floats:
    """Magnitude spectra, none negative, a few of which add up to any frame of speech."""
    rng = np.random.default_rng(seed)
    frames = np.concatenate(parallel_map(partial(_magnitudes, sources), rng.spawn(scenes), "scene"))
    frames = unit_rows(frames[energies(frames) > 0.01 * energies(frames).mean()])
    atoms = frames[rng.integers(len(frames), size=SPEECH_ATOMS)]
    for rate in np.linspace(1, 0.05, scenes // 2):
        batch = frames[rng.integers(len(frames), size=ATOM_BATCH)]
        codes, residuals = code(atoms, batch, ATOM_SPARSITY, positive=True)
        slopes, curvatures = descent(codes, residuals, np.ones(ATOM_BATCH), SPEECH_ATOMS)
        atoms = unit_rows(np.maximum(atoms + rate * slopes / (curvatures[:, None] + 0.1), 0))
    return atoms.astype(np.float16)


def simulate(sources: Sources, atoms: Floats, scenes: int, seed: int) -> list[Floats]:
    """Scenes of (SCENE_FRAMES, CELLS, planes + 3): see `example`."""
    starts = range(0, scenes, SCENES_PER_TASK)
    tasks = [(seed, start, min(SCENES_PER_TASK, scenes - start)) for start in starts]
    parts = parallel_map(partial(_simulate_some, sources, atoms), tasks, "batch")
    return [scene for part in parts for scene in part]


def example(pair: Floats, atoms: Floats) -> Floats:
    """From (clean, noisy): the features, then what the loss needs of each cell, which is the noisy
    magnitude, the clean magnitude, and the cosine of the phase between them.
    """
    truth, mixed = map(_spectra, pair)
    powers, clean_powers, features = cell_powers(mixed), cell_powers(truth), DenoiserFeatures(atoms)
    planes = [features.extract(hop) for hop in powers.reshape(-1, HOP_FRAMES, CELLS)]
    sizes = np.sqrt([powers, clean_powers])
    cosines = pooled((truth * mixed.conj()).real) / (sizes.prod(axis=0) + 1e-20)
    targets = np.stack([*sizes * 100, cosines], axis=-1)  # scaled into float16's range
    scene = np.concatenate([np.concatenate(planes), targets], axis=-1, dtype=np.float16)
    _count_rumble_as_noise(split_example(scene)[1])
    return scene


def _count_rumble_as_noise(targets: Floats) -> None:
    """What a voice's own recording has below 50 Hz is noise too, unless all else is clean."""
    noisy, clean, cosine = targets.astype(np.float32).T
    errors = noisy**2 + clean**2 - 2 * noisy * clean * cosine
    if errors.sum() > CLEAN_SHARE * (clean**2).sum():
        targets[:, :RUMBLE_CELLS, 1] = 0


def split_example(scenes: Floats) -> tuple[Floats, Floats]:
    return scenes[..., : len(PLANES)], scenes[..., len(PLANES) :]


def _spectra(samples: Floats) -> Complexes:
    return np.concatenate(list(map(Stft().analyse, samples.reshape(SCENE_HOPS, HOP_SAMPLES))))


def _magnitudes(sources: Sources, rng: Random) -> Floats:
    return magnitudes(cell_powers(_spectra(random_speech(rng, sources, SCENE_SAMPLES))))


def _simulate_some(sources: Sources, atoms: Floats, task: Sequence[int]) -> list[Floats]:
    rng, scenes = np.random.default_rng(task), task[-1]
    kinds = scenes // SCENES_PER_NOISE + 1
    noises = [random_noise(rng, sources, SCENE_SAMPLES * 5 // 4) for _ in range(kinds)]
    return [example(mixture(rng, sources, noises, SCENE_SAMPLES), atoms) for _ in range(scenes)]
