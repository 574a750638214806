"""Zhao, Zhao, Zou, Liu and Cai: what shapes a dictionary of faces, or of speech?

The people tested are never among those trained on.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from skimage import metrics
from skimage.util import view_as_blocks, view_as_windows

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.kernels.lasso import lasso
from voxpost_tools.dictionaries.codes import mean_snr_db
from voxpost_tools.dictionaries.excerpts import loud_frames
from voxpost_tools.dictionaries.learners import Plan, learn
from voxpost_tools.figures import panels
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.sources import Sources, load
from voxpost_tools.studies import Findings, claims_table
from voxpost_tools.tables import markdown_table

Factors = Mapping[str, Any]
Scorer = Callable[[Factors], Sequence[float]]
Sweep = dict[str, dict[float, Sequence[float]]]  # factor, value, scores

FACE_FACTORS = {
    "images": (10, 50, 100, 500, 2000),
    "patch": (3, 4, 5, 6, 8),
    "atoms": (128, 256, 512, 1024),
    "stride": (1, 2, 4, 6, 8),
}
FACE_BASE = {"images": 500, "patch": 6, "atoms": 512, "stride": 2}
SPEECH_FACTORS = {
    "minutes": (0.25, 1, 4, 16),
    "frame": (64, 128, 256, 512),
    "atoms": (256, 512, 1024),
    "hop": (32, 128, 256, 1024),
}
SPEECH_BASE = {"minutes": 4, "frame": 256, "atoms": 512, "hop": 128}
CLAIMS = {
    "images": "500 images are enough",
    "patch": "Patch 4 is best (3 scored higher, and was set aside)",
    "atoms": "512 atoms are enough",
    "stride": "Stride 2 is best",
}
TESTED_PEOPLE = 10
PIXEL_PENALTY = 0.05  # of the LASSO that rebuilds a face, whose pixels run from 0 to 1
SAMPLES_PER_ATOM = 16  # every frame length gets the same number of atoms a second


class Size(NamedTuple):
    batches: int
    test_faces: int
    test_s: int
    values: slice  # which of each factor's values


SIZES = {
    "quick": Size(1, 2, 2, slice(2)),
    "small": Size(30, 40, 40, slice(None)),
    "paper": Size(400, 400, 120, slice(None)),
}


def study(data: Path, scale: str) -> Findings:
    size = SIZES[scale]
    faces = _sweep(partial(_score_faces, *_faces(data, size), size), FACE_FACTORS, FACE_BASE, size)
    score_speech = partial(_score_speech, *_speech(data, size), size)
    speech = _sweep(score_speech, SPEECH_FACTORS, SPEECH_BASE, size)
    tables = [
        _table(faces, "faces", "PSNR dB / SSIM", "{:.1f} / {:.3f}"),
        _table(speech, "speech", "SNR dB", "{:.1f}"),
        claims_table((claim, _best_and_range(faces[name])) for name, claim in CLAIMS.items()),
    ]
    return Findings(tables, _figure(faces, speech))


def _sweep(
    score: Scorer, factors: Mapping[str, Sequence[float]], base: Factors, size: Size
) -> Sweep:
    points = [(name, value) for name, values in factors.items() for value in values[size.values]]
    scores = parallel_map(score, [{**base, name: value} for name, value in points], "dictionary")
    sweep: Sweep = {name: {} for name in factors}
    for (name, value), found in zip(points, scores, strict=True):
        sweep[name][value] = found
    return sweep


def _faces(data: Path, size: Size) -> tuple[Floats, Floats]:
    with np.load(data / "images/pie/pie_pose27.npz") as pie:
        order = np.random.default_rng(0).permutation(len(pie["labels"]))
        faces, people = pie["images"][order].astype(np.float32) / 255, pie["labels"][order]
    return faces[people > TESTED_PEOPLE], faces[people <= TESTED_PEOPLE][: size.test_faces]


def _score_faces(train: Floats, test: Floats, size: Size, factors: Factors) -> Sequence[float]:
    side, stride = factors["patch"], factors["stride"]
    windows = view_as_windows(train[: factors["images"]], (1, side, side), (1, stride, stride))
    patches = windows.reshape(-1, side**2)
    plan = Plan(factors["atoms"], side**2, rounds=size.batches, penalty=0.15)
    atoms = learn("odl-lasso", patches - patches.mean(axis=1, keepdims=True), plan)
    measures = (metrics.peak_signal_noise_ratio, metrics.structural_similarity)
    pairs = [(face, _rebuilt(face, atoms, side)) for face in test]
    return [float(np.mean([of(*pair, data_range=1) for pair in pairs])) for of in measures]


def _rebuilt(face: Floats, atoms: Floats, side: int) -> Floats:
    """From patches that do not overlap, each about its own mean."""
    padded = np.pad(face, (0, -len(face) % side), "edge")
    blocks = view_as_blocks(padded, (side, side))
    patches = blocks.reshape(-1, side**2)
    means = patches.mean(axis=1, keepdims=True)
    blocks[:] = (lasso(atoms, patches - means, PIXEL_PENALTY) @ atoms + means).reshape(blocks.shape)
    return padded[: len(face), : len(face)]


def _speech(data: Path, size: Size) -> tuple[Floats, Floats]:
    """Each as one run of shuffled seconds, so that a short stretch has many speakers."""
    runs = []
    for held_out in (False, True):
        paths = [row.path for row in Sources(data, held_out).speech()]
        talk = np.concatenate(parallel_map(load, paths, "file"))
        seconds = talk[: len(talk) - len(talk) % RATE].reshape(-1, RATE)
        runs.append(np.random.default_rng(0).permutation(seconds).ravel())
    return runs[0], runs[1][: size.test_s * RATE]


def _score_speech(train: Floats, test: Floats, size: Size, factors: Factors) -> Sequence[float]:
    length = factors["frame"]
    frames = loud_frames(train[: int(factors["minutes"] * 60 * RATE)], length, factors["hop"])
    plan = Plan(factors["atoms"], length, length // SAMPLES_PER_ATOM, 2 * size.batches)
    return [mean_snr_db(learn("odl", frames, plan), loud_frames(test, length), plan.sparsity)]


def _table(sweep: Sweep, subject: str, measure: str, style: str) -> str:
    rows = (
        [name, ", ".join(f"{value}: {style.format(*scores)}" for value, scores in curve.items())]
        for name, curve in sweep.items()
    )
    return markdown_table([subject, f"value: {measure}"], rows)


def _best_and_range(curve: Mapping[float, Sequence[float]]) -> str:
    psnrs = {value: scores[0] for value, scores in curve.items()}
    best = max(psnrs, key=psnrs.__getitem__)
    return f"best at {best}; PSNR spans {psnrs[best] - min(psnrs.values()):.2f} dB"


def _figure(faces: Sweep, speech: Sweep) -> Any:
    figure, grid = panels(3, len(faces))
    rows = (
        (faces, 0, "faces: PSNR, dB"),
        (faces, 1, "faces: SSIM"),
        (speech, 0, "speech: SNR, dB"),
    )
    for row, (sweep, measure, label) in zip(grid, rows, strict=True):
        row[0].set_ylabel(label)
        for axes, (name, curve) in zip(row, sweep.items(), strict=True):
            axes.plot(list(map(str, curve)), [scores[measure] for scores in curve.values()], ".-")
            axes.set_xlabel(name)
            axes.sharey(row[0])
    return figure
