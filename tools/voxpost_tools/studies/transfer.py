"""Gao and Sun: does a dictionary carry over to another speaker, emotion, corpus or kind of voice?

Corpora differ in difficulty, so each drop is taken on one test set, between a dictionary trained
in its domain and one trained outside it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from voxpost.base.arrays import Floats
from voxpost_tools.corpus import Recording, recordings
from voxpost_tools.dictionaries.codes import mean_snr_db
from voxpost_tools.dictionaries.learners import Plan, learn
from voxpost_tools.dictionaries.scores import frames_of
from voxpost_tools.figures import panels
from voxpost_tools.parallel import parallel_map
from voxpost_tools.studies import Findings, claims_table
from voxpost_tools.tables import grid_table, pair

COMPARED = ("tsrd", "ksvd", "odl-lasso")
ALL_METHODS = (*COMPARED, "odl", "mod", "annealed", "dct", "gabor", "fourier")
BATCHED_ROUNDS = {"odl": 4, "odl-lasso": 4, "annealed": 4}  # a round of these is only a batch
CORPORA = ("speech/librispeech", "speech/emodb", "voice/svd")
MOST_RECORDINGS = 100


class Size(NamedTuple):
    training_frames: int
    test_frames: int
    plan: Plan
    atom_counts: tuple[int, ...] = (512, 768, 1024)


SIZES = {
    "quick": Size(300, 100, Plan(48, 32, 3, 2), (48, 96)),
    "small": Size(6000, 3000, Plan(512, 256, 11, 12)),
    "paper": Size(20000, 5000, Plan(1024, 256, 21, 100)),
}


def study(data: Path, scale: str) -> Findings:
    size = SIZES[scale]
    frames = {name: _frames(parts, size) for name, parts in _domains(data).items()}
    trials = [
        (method, size.plan, train, test)
        for inside, outside, test in frames.values()
        for method in COMPARED
        for train in (inside, outside)
    ]
    snrs = np.reshape(parallel_map(_score, trials, "dictionary"), (len(frames), len(COMPARED), 2))
    by_domain = dict(zip(frames, snrs, strict=True))
    by_method = _by_size(frames["corpus"][0], frames["corpus"][2], size)
    report = [
        grid_table(["SNR dB, trained inside / outside", *COMPARED], by_domain, pair),
        grid_table(["SNR dB, by atoms", *map(str, size.atom_counts)], by_method, "{:.1f}".format),
        claims_table(_claims(by_domain, by_method, size)),
    ]
    return Findings(report, _figure(by_domain, by_method, size))


def _domains(data: Path) -> dict[str, Sequence[list[Recording]]]:
    """Training recordings inside the domain, those outside it, and the test's."""
    read, acted, voices = (recordings(data, name) for name in CORPORA)
    long, (actors, other_actors) = _having(read, "role", "long"), _by_speaker(acted)
    own = [row for row in long if row.speaker == long[0].speaker]
    alike = [row for row in _having(long, "sex", own[0].columns["sex"]) if row not in own]
    angry = partial(_having, column="emotion", value="anger")
    well = _having(voices, "label", "healthy")
    known = {row.speaker for row in well}
    ill, other_ill = _by_speaker([row for row in voices if row.speaker not in known])
    return {
        "speaker": (own[len(own) // 3 :], alike, own[: len(own) // 3]),
        "emotion": (angry(actors), _having(actors, "emotion", "neutral"), angry(other_actors)),
        "corpus": (actors, _having(read, "role", "short"), other_actors),
        "healthy to disordered": (ill, well, other_ill),
    }


def _having(rows: list[Recording], column: str, value: str) -> list[Recording]:
    return [row for row in rows if row.columns[column] == value]


def _by_speaker(rows: list[Recording]) -> tuple[list[Recording], list[Recording]]:
    tested = sorted({row.speaker for row in rows})[::3]
    training = [row for row in rows if row.speaker not in tested]
    return training, [row for row in rows if row.speaker in tested]


def _frames(parts: Sequence[list[Recording]], size: Size) -> list[Floats]:
    rng, length = np.random.default_rng(0), size.plan.frame_samples
    inside, outside, test = (
        rng.permutation(frames_of(rows[:: len(rows) // MOST_RECORDINGS + 1], length, length // 2))
        for rows in parts
    )
    count = min(size.training_frames, len(inside), len(outside))
    return [inside[:count], outside[:count], test[: size.test_frames]]


def _score(trial: tuple[str, Plan, Floats, Floats]) -> float:
    method, plan, train, test = trial
    plan = replace(plan, rounds=plan.rounds * BATCHED_ROUNDS.get(method, 1))
    return mean_snr_db(learn(method, train, plan), test, plan.sparsity)


def _by_size(train: Floats, test: Floats, size: Size) -> dict[str, Floats]:
    # The paper's rule: one atom in fifty.
    plans = [replace(size.plan, atoms=n, sparsity=-(-n // 50)) for n in size.atom_counts]
    trials = [(method, plan, train, test) for method in ALL_METHODS for plan in plans]
    snrs = np.reshape(parallel_map(_score, trials, "dictionary"), (len(ALL_METHODS), -1))
    return dict(zip(ALL_METHODS, snrs, strict=True))


def _claims(
    by_domain: Mapping[str, Floats], by_method: Mapping[str, Floats], size: Size
) -> list[tuple[str, str]]:
    def drops(domain: str) -> str:
        return "{:.1f} dB ({:.1f}, {:.1f})".format(*-np.diff(by_domain[domain]).ravel())

    leads_db = (np.mean(by_method["tsrd"] - by_method[other]) for other in COMPARED[1:])
    leads = "{:+.1f} and {:+.1f} dB".format(*leads_db)
    reached = f"{by_method['tsrd'][1]:.1f} dB with {size.atom_counts[1]}"
    return [
        ("Another speaker costs TSRD 0.5 dB (K-SVD 2.8, ODL 3.2)", drops("speaker")),
        ("Another corpus costs it 0.8 dB (3.4, 3.6)", drops("corpus")),
        ("TSRD is 2.1 dB above K-SVD, and 6.2 dB above ODL", leads),
        ("It reaches 20 dB with 768 atoms", reached),
    ]


def _figure(by_domain: Mapping[str, Floats], by_method: Mapping[str, Floats], size: Size) -> Any:
    figure, ((left, right),) = panels(1, 2)
    drops = -np.diff(np.array(list(by_domain.values())))[..., 0]
    for place, method in enumerate(COMPARED):
        left.bar(np.arange(len(drops)) + (place - 1) / 4, drops[:, place], 1 / 4, label=method)
    left.set_xticks(range(len(drops)), [name.replace(" to ", " to\n") for name in by_domain])
    left.set_ylabel("SNR lost outside the domain, dB")
    for method, snrs in by_method.items():
        right.plot(size.atom_counts, snrs, ".-", label=method)
    right.set(xlabel="atoms", ylabel="SNR, dB", xticks=size.atom_counts)
    figure.legend(*right.get_legend_handles_labels(), loc="outside right center")
    return figure
