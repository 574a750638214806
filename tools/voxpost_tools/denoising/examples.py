"""What the denoiser learns from: an endless run of scenes, seen through the runtime's own code."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from voxpost.base.arrays import Complexes, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.sparse.denoiser import LOOKAHEAD_FRAMES
from voxpost.sparse.denoiser.features import DenoiserFeatures
from voxpost.sparse.denoiser.separation import Atoms
from voxpost.sparse.denoiser.spectra import BINS, HOP_FRAMES, STEP_SAMPLES, TAPS, Stft
from voxpost_tools.denoising.corpora import Material
from voxpost_tools.denoising.mixtures import Mixture, mixture, opening
from voxpost_tools.denoising.soundscapes import made_noise
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.draws import Random

WINDOW_FRAMES, SCENE_WINDOWS = 48, 8
SCENE_SAMPLES = SCENE_WINDOWS * WINDOW_FRAMES * STEP_SAMPLES
#: Scenes go through the network a few at a time, which fits a core's cache and doubles the speed.
BATCH_SCENES, STEP_BATCHES = 6, 4
BATCH_S = BATCH_SCENES * WINDOW_FRAMES * STEP_SAMPLES / RATE
#: Making a scene costs nearly as much as learning from it, so each is used several times.
SCENE_USES, POOL_SCENES = 5, 1500
TASK_SCENES, ROUND_TASKS, TASK_NOISES = 24, 4, 10
TASK_OPENINGS, OPENING_SAMPLES = 8, 2 * WINDOW_FRAMES * STEP_SAMPLES
CARRIED_SHARE = 0.25
#: Gives a sound of unit RMS a mean power of about 1 in each bin.
SPECTRUM_SCALE = 32

#: The network's inputs, and what its outputs are judged by.
Window = tuple[tuple[Floats, ...], tuple[Floats, ...]]


class Example(NamedTuple):
    """Delayed as the runtime delays them. Spectra are (frames, 2, BINS), real and imaginary.

    `least_error` is the mean power that an ideal Wiener filter would get wrong in the scene.
    """

    planes: Floats
    codes: Floats
    noisy: Floats
    clean: Floats
    least_error: Floats


def example(mixed: Mixture, atoms: Atoms) -> Example:
    clean, noisy = spectra_of(mixed.clean), spectra_of(mixed.noisy)
    hops = map(DenoiserFeatures(atoms).extract, noisy.reshape(-1, HOP_FRAMES, BINS))
    planes, codes = (np.concatenate(parts, dtype=np.float16) for parts in zip(*hops, strict=True))
    # A frame that spans a jump in level counts as loud.
    scales = SPECTRUM_SCALE / ndimage.maximum_filter1d(mixed.level[::STEP_SAMPLES], 7)[:, None]
    clean, noisy = clean * scales, noisy * scales
    speech, noise = np.abs(clean) ** 2, np.abs(noisy - clean) ** 2
    return Example(
        _delayed(planes, LOOKAHEAD_FRAMES),
        codes,
        _delayed(_as_pairs(noisy), LOOKAHEAD_FRAMES + 1),
        _delayed(_as_pairs(clean), LOOKAHEAD_FRAMES),
        np.mean(speech * noise / (speech + noise + 1e-12)),
    )


def examples(material: Material, atoms: Atoms, rng: Random) -> list[Example]:
    bank = [made_noise(rng, material, SCENE_SAMPLES * 5 // 4) for _ in range(TASK_NOISES)]
    mixed = [mixture(rng, material, bank, SCENE_SAMPLES) for _ in range(TASK_SCENES)]
    mixed += [opening(rng, material, bank, OPENING_SAMPLES) for _ in range(TASK_OPENINGS)]
    return [example(each, atoms) for each in mixed]


def endless_scenes(material: Material, atoms: Atoms, rng: Random) -> Iterator[Example]:
    pool: list[Example] = []
    for rounds in count(1):
        tasks = rng.spawn(min(rounds, ROUND_TASKS))
        made = parallel_map(partial(examples, material, atoms), tasks, "batch")
        fresh = [scene for scenes in made for scene in scenes]
        pool = (pool + fresh)[-POOL_SCENES:]
        again = [pool[k] for k in rng.integers(len(pool), size=(SCENE_USES - 1) * len(fresh))]
        turn = fresh + again
        yield from (turn[k] for k in rng.permutation(len(turn)))


def batches(scenes: Iterator[Example], rng: Random) -> Iterator[Window]:
    """A window of each of BATCH_SCENES scenes. The batch that comes
    STEP_BATCHES later has their next window, and goes on from the network's states.
    """
    lanes = [_windows(scenes, rng, k % SCENE_WINDOWS) for k in range(STEP_BATCHES * BATCH_SCENES)]
    while True:
        for first in range(0, len(lanes), BATCH_SCENES):
            inputs, truths = zip(*map(next, lanes[first : first + BATCH_SCENES]), strict=True)
            yield _stacked(inputs), _stacked(truths)


def window(scene: Example, start: int, *, carried: bool) -> Window:
    stop, flag = start + WINDOW_FRAMES, np.array([carried], np.float32)
    return (
        (scene.planes[start : stop + LOOKAHEAD_FRAMES], scene.codes[start:stop], flag),
        (scene.noisy[start : stop + TAPS - 1], scene.clean[start:stop], scene.least_error),
    )


def spectra_of(samples: Floats) -> Complexes:
    hops = np.asarray(samples, np.float32).reshape(-1, HOP_SAMPLES)
    return np.concatenate(list(map(Stft().analyse, hops)))


def _windows(scenes: Iterator[Example], rng: Random, skipped: int) -> Iterator[Window]:
    """Some scenes start from the states that the last one ended in. So the network meets the
    states of a long recording, and learns to recover when the room or the talker changes.
    """
    for scene in scenes:
        for start in range(skipped * WINDOW_FRAMES, len(scene.codes), WINDOW_FRAMES):
            yield window(scene, start, carried=start > 0 or rng.random() < CARRIED_SHARE)
        skipped = 0


def _stacked(rows: Sequence[tuple[Floats, ...]]) -> tuple[Floats, ...]:
    return tuple(np.stack(part) for part in zip(*rows, strict=True))


def _as_pairs(spectra: Complexes) -> Floats:
    return np.stack([spectra.real, spectra.imag], axis=1).astype(np.float16)


def _delayed(frames: Floats, delay: int) -> Floats:
    return np.concatenate([np.zeros_like(frames[:delay]), frames])
