"""Measures of restored speech, and the pairs that they are taken on."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats, decibels
from voxpost.base.timing import RATE
from voxpost_tools.corpus import recordings
from voxpost_tools.denoising.mixtures import Sources, babble
from voxpost_tools.simulation.noises import fan
from voxpost_tools.tables import markdown_table

Pair = tuple[Floats, Floats]
Method = Callable[[Floats], Floats]

HELD_OUT_SNRS_DB = (0, 5, 10, 15)
CLIP_SAMPLES, LEAD_SAMPLES = 4 * RATE, RATE // 4


def snr_db(truth: Floats, estimate: Floats) -> float:
    return float(decibels(np.sum(truth**2)) - decibels(np.sum((truth - estimate) ** 2)))


def si_sdr_db(truth: Floats, estimate: Floats) -> float:
    truth, estimate = truth - truth.mean(), estimate - estimate.mean()
    return snr_db(truth * (estimate @ truth) / (truth @ truth), estimate)


def wideband_pesq(truth: Floats, estimate: Floats) -> float:
    from pesq import pesq

    return float(pesq(RATE, truth, estimate, "wb"))


def intelligibility(truth: Floats, estimate: Floats) -> float:
    from pystoi import stoi

    return float(stoi(truth, estimate, RATE))


def voicebank_pairs(data: Path) -> list[Pair]:
    """(clean, noisy). Test data: never choose a model by it."""
    paths = {
        (row.columns["pair"], row.columns["kind"]): row.path
        for row in recordings(data, "enhance/voicebank_demand")
    }
    names = sorted({name for name, _ in paths})
    return [(read_mono(paths[name, "clean"]), read_mono(paths[name, "noisy"])) for name in names]


def held_out_pairs(data: Path) -> list[Pair]:
    """(clean, noisy) of speakers and noises that training never hears: 4 clips of each speaker."""
    rng, sources = np.random.default_rng(0), Sources.read(data, held_out=True)
    noises = [*sources.noises, babble(rng, sources, 10 * RATE, 6), fan(rng, 10 * RATE)]
    pairs: list[Pair] = []
    for turn, ratio_db in enumerate(HELD_OUT_SNRS_DB):
        for talker, utterances in enumerate(sources.talkers):
            talk, noise = np.concatenate(utterances), noises[(talker + turn) % len(noises)]
            start = turn * (len(talk) - CLIP_SAMPLES) // len(HELD_OUT_SNRS_DB)
            clean = np.pad(talk[start : start + CLIP_SAMPLES], (LEAD_SAMPLES, 0))
            noise = noise[rng.integers(len(noise) - len(clean)) :][: len(clean)]
            noise = noise * (clean.std() / noise.std() * 10 ** (-ratio_db / 20))
            pairs.append((0.03 * clean, 0.03 * (clean + noise)))
    return pairs


def score_table(methods: Mapping[str, Method], pairs: Sequence[Pair]) -> str:
    header = ("method", "SI-SDR dB", "PESQ", "STOI", "clean in: SI-SDR dB")
    return markdown_table(header, (_row(name, method, pairs) for name, method in methods.items()))


def _row(name: str, method: Method, pairs: Sequence[Pair]) -> list[str]:
    restored = [(clean, method(noisy)) for clean, noisy in pairs]
    measures = ((si_sdr_db, ".1f"), (wideband_pesq, ".2f"), (intelligibility, ".3f"))
    cells = [format(np.mean([of(*pair) for pair in restored]), style) for of, style in measures]
    untouched_db = np.mean([si_sdr_db(clean, method(clean)) for clean, _ in pairs])
    return [name, *cells, f"{untouched_db:.1f}" if untouched_db < 100 else ""]
