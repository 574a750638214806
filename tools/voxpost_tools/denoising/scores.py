"""Measures of restored speech, and the pairs that they are taken on."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats, decibels
from voxpost.base.timing import RATE
from voxpost.sparse.denoiser import denoise, load_model
from voxpost_tools.corpus import recordings
from voxpost_tools.denoising.mixtures import babble
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.editing import excerpt
from voxpost_tools.simulation.levels import amplitude, unit_rms
from voxpost_tools.simulation.noises import fan
from voxpost_tools.simulation.sources import Sources, load
from voxpost_tools.tables import markdown_table

Pair = tuple[Floats, Floats]
Method = Callable[[Floats], Floats]

#: Which of the held-out noises the pairs have.
TEST_NOISES = ("copy_machine", "neighbour", "exercise_bike")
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
    """(clean, noisy) of speakers and noises that are held out: 4 clips of each speaker."""
    rng, sources = np.random.default_rng(0), Sources(data, held_out=True)
    noises = [load(sources.noises()[kind]) for kind in TEST_NOISES]
    noises += [babble(rng, sources, 10 * RATE, 6), fan(rng, 10 * RATE)]
    pairs: list[Pair] = []
    for turn, ratio_db in enumerate(HELD_OUT_SNRS_DB):
        for talker, utterances in enumerate(sources.talkers()):
            talk = np.concatenate([load(row.path) for row in utterances])
            noise = noises[(talker + turn) % len(noises)]
            start = turn * (len(talk) - CLIP_SAMPLES) // len(HELD_OUT_SNRS_DB)
            clean = np.pad(talk[start : start + CLIP_SAMPLES], (LEAD_SAMPLES, 0))
            noise = unit_rms(excerpt(rng, noise, len(clean))) * clean.std() * amplitude(-ratio_db)
            pairs.append((0.03 * clean, 0.03 * (clean + noise)))
    return pairs


def denoiser(model: Path | None) -> Method:
    """It loads its model in each call, so that it can be sent to a worker."""
    return lambda samples: denoise(samples, model=load_model(model))


def score_table(methods: Mapping[str, Method], pairs: Sequence[Pair]) -> str:
    header = ("method", "SI-SDR dB", "PESQ", "STOI", "clean in: SI-SDR dB")
    return markdown_table(header, (_row(name, method, pairs) for name, method in methods.items()))


def _row(name: str, method: Method, pairs: Sequence[Pair]) -> list[str]:
    sdr_db, pesq, stoi, clean_db = np.mean(parallel_map(partial(_scores, method), pairs, "pair"), 0)
    passed = f"{clean_db:.1f}" if clean_db < 100 else ""
    return [name, f"{sdr_db:.1f}", f"{pesq:.2f}", f"{stoi:.3f}", passed]


def _scores(method: Method, pair: Pair) -> list[float]:
    clean, restored = pair[0], method(pair[1])
    measures = [of(clean, restored) for of in (si_sdr_db, wideband_pesq, intelligibility)]
    return [*measures, si_sdr_db(clean, method(clean))]
