"""Wang, Li, Chen and Zhuang: is K-SVD on principal components faster, and no worse?

As in the paper, each dictionary is learned on the one signal that it then codes.
"""

import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from skimage import data as pictures
from skimage.util import view_as_windows

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats, decibels
from voxpost.base.timing import RATE
from voxpost.sparse.coder import SparseCoder
from voxpost_tools.corpus import recordings
from voxpost_tools.denoising.scores import snr_db
from voxpost_tools.dictionaries.codes import code
from voxpost_tools.dictionaries.learners import Plan, learn
from voxpost_tools.figures import panels
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.levels import amplitude, unit_rms
from voxpost_tools.studies import Findings, claims_table
from voxpost_tools.tables import grid_table, markdown_table, pair

HOP = 32
NOISE_SNRS_DB = (0, 5, 10, 15)
NOISE_MARGIN = 1.15  # coding stops at this many times the noise's RMS
FAST_METHODS = {"vowels": "subspace", "words": "joined", "textures": "subspace"}


class Size(NamedTuple):
    signals: int
    rounds: int
    shrink: int = 1  # divides the number of atoms
    patch_stride: int = 8


SIZES = {"quick": Size(1, 2, 8, 24), "small": Size(3, 8), "paper": Size(10, 50, 1, 4)}


def study(data: Path, scale: str) -> Findings:
    size = SIZES[scale]
    healthy = [row for row in recordings(data, "voice/svd") if row.columns["label"] == "healthy"]
    vowels, words = (
        [unit_rms(read_mono(row.path)[: 2 * RATE]) for row in rows[: size.signals]]
        for rows in (healthy, recordings(data, "speech/emodb"))
    )
    textures = [load() for load in (pictures.brick, pictures.grass, pictures.gravel)]
    vowel_plan, word_plan, texture_plan = (
        Plan(atoms // size.shrink, length, sparsity, size.rounds)
        for atoms, length, sparsity in ((256, 128, 4), (256, 64, 4), (1024, 256, 8))
    )
    patches = [_patches(texture, size.patch_stride) for texture in textures[: size.signals]]
    costs = {
        "vowels": _costs("vowels", [_frames(vowel, 128) for vowel in vowels], vowel_plan),
        "words": _costs("words", [_frames(word, 64) for word in words], word_plan),
        "textures": _costs("textures", patches, texture_plan),
    }
    tasks = [(vowel, ratio_db, vowel_plan) for ratio_db in NOISE_SNRS_DB for vowel in vowels]
    denoised = np.reshape(parallel_map(_denoise, tasks), (len(NOISE_SNRS_DB), -1, 2, 2)).mean(1)
    report = [*_tables(costs, denoised), claims_table(_claims(costs, denoised))]
    return Findings(report, _figure(costs, denoised))


def _costs(kind: str, signals: list[Floats], plan: Plan) -> Floats:
    measure = partial(_time_and_error, FAST_METHODS[kind], plan)
    return np.asarray(np.mean(parallel_map(measure, signals), 0))


def _time_and_error(fast_method: str, plan: Plan, frames: Floats) -> list[tuple[float, float]]:
    """(seconds, RMSE) of K-SVD, then of the fast method."""
    results = []
    for method in ("ksvd", fast_method):
        began = time.process_time()
        _, residuals = code(learn(method, frames, plan), frames, plan.sparsity)
        results.append((time.process_time() - began, float(np.sqrt(np.mean(residuals**2)))))
    return results


def _denoise(task: tuple[Floats, float, Plan]) -> list[tuple[float, float]]:
    """(SNR, log-spectral distance) of K-SVD, then of subspace learning, in white noise."""
    clean, ratio_db, plan = task
    spread, length = amplitude(-ratio_db), plan.frame_samples
    frames = _frames(clean + np.random.default_rng(0).normal(0, spread, len(clean)), length)
    places = (HOP * np.arange(len(frames))[:, None] + np.arange(length)).ravel()
    results = []
    for method in ("ksvd", "subspace"):
        coder = SparseCoder(learn(method, frames, plan))
        codes = coder.encode(frames, residual_energy=length * (NOISE_MARGIN * spread) ** 2)
        restored = np.bincount(places, coder.decode(*codes).ravel()) / np.bincount(places)
        truth = clean[: len(restored)]
        results.append((snr_db(truth, restored), _spectral_distance_db(truth, restored)))
    return results


def _spectral_distance_db(truth: Floats, restored: Floats) -> float:
    frames = np.array([_frames(truth, 256), _frames(restored, 256)])
    spectra = np.abs(np.fft.rfft(frames * np.hanning(256))) ** 2
    first, second = (decibels(each + 1e-5 * spectra[0].max()) for each in spectra)
    return float(np.sqrt(np.mean((first - second) ** 2, axis=1)).mean())


def _frames(samples: Floats, length: int) -> Floats:
    return np.array(view_as_windows(samples, length, HOP), np.float32)


def _patches(picture: Floats, stride: int) -> Floats:
    patches = view_as_windows(picture.astype(np.float32), 16, stride).reshape(-1, 256)
    return unit_rms(patches - patches.mean(axis=1, keepdims=True))


def _tables(costs: Mapping[str, Floats], denoised: Floats) -> list[str]:
    learning = ([k, FAST_METHODS[k], pair(c[:, 0], 2), pair(c[:, 1], 3)] for k, c in costs.items())
    denoising = dict(zip(NOISE_SNRS_DB, denoised.swapaxes(1, 2), strict=True))
    cost_header = ["K-SVD / fast method", "fast method", "seconds", "RMSE at unit RMS"]
    snr_header = ["K-SVD / subspace, input SNR dB", "SNR dB", "log-spectral distance dB"]
    return [markdown_table(cost_header, learning), grid_table(snr_header, denoising, pair)]


def _claims(costs: Mapping[str, Floats], denoised: Floats) -> list[tuple[str, str]]:
    def shares(kind: str) -> str:
        return "{:.0%} of the time, {:.2f} times the RMSE".format(*costs[kind][1] / costs[kind][0])

    changes = "{:+.2f} dB, {:+.2f} dB".format(*(denoised[:, 1] - denoised[:, 0]).mean(axis=0))
    return [
        ("Vowels: half of K-SVD's time, at an RMSE of the same order", shares("vowels")),
        ("Words: two thirds of the time", shares("words")),
        ("Textures: 53% faster", shares("textures")),
        ("Denoising: higher SNR, lower spectral distance", changes),
    ]


def _figure(costs: Mapping[str, Floats], denoised: Floats) -> Any:
    figure, ((learning, *denoising),) = panels(1, 3)
    shares = np.array([cost[1] / cost[0] for cost in costs.values()])
    for place, name in enumerate(("time", "RMSE")):
        learning.bar(np.arange(len(costs)) + (place - 0.5) / 3, shares[:, place], 1 / 3, label=name)
    learning.set(xticks=range(len(costs)), xticklabels=list(costs), ylabel="fast method / K-SVD")
    learning.axhline(1, color="grey")
    names = ("SNR", "log-spectral distance")
    for axes, name, scores in zip(denoising, names, denoised.T, strict=True):
        axes.plot(NOISE_SNRS_DB, scores.T, ".-", label=["K-SVD", "subspace"])
        axes.set(xlabel="input SNR, dB", ylabel=f"{name}, dB")
    for axes in (learning, denoising[0]):
        axes.legend()
    return figure
