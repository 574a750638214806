"""The clean and noisy recordings that denoisers are scored on."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost_tools.corpus import Recording, recordings
from voxpost_tools.denoising.soundscapes import babble
from voxpost_tools.simulation import held_out
from voxpost_tools.simulation.draws import Random, choose
from voxpost_tools.simulation.editing import excerpt
from voxpost_tools.simulation.folders import audio_files, esc50_class
from voxpost_tools.simulation.levels import amplitude, unit_rms
from voxpost_tools.simulation.noises import fan
from voxpost_tools.simulation.sources import Sources, load, load_voice

#: Gives (clean, noisy) when it is called, so that a large set need not fit in memory.
Pair = Callable[[], tuple[Floats, Floats]]

CHOOSING_NOISES = ("copy_machine", "neighbour", "exercise_bike")
CHOOSING_SNRS_DB = (0, 5, 10, 15)
EVERYDAY_SNR_DB, EVERYDAY_CLIPS = 5, 12
CLIP_SAMPLES, LEAD_SAMPLES, CLIP_RMS = 5 * RATE, RATE // 4, 0.03
HOARSEST_SPEAKERS = 20
LEAST_SAMPLES = RATE // 2
MOST_EXCESS_SAMPLES = RATE // 20
DNS_NUMBER = re.compile(r"fileid_\d+$")


def folder_pairs(folder: Path) -> list[Pair]:
    """From its two folders whose names start with `clean` and `noisy`. Files pair by their names,
    or by the `fileid_N` that ends them in the DNS Challenge.
    """
    clean, noisy = (_by_name(_side(folder, side)) for side in ("clean", "noisy"))
    for name in sorted(clean.keys() ^ noisy.keys()):
        path, lacking = (clean[name], "noisy") if name in clean else (noisy[name], "clean")
        raise VoxpostError(f"{path}: has no {lacking} partner")
    return [partial(_read_pair, clean[name], noisy[name]) for name in clean]


def voicebank_pairs(data: Path) -> list[Pair]:
    """A hard sample of the test set. Never choose a model by it."""
    rows = recordings(data, "enhance/voicebank_demand")
    paths = {(row.columns["pair"], row.columns["kind"]): row.path for row in rows}
    names = sorted({name for name, _ in paths})
    return [partial(_read_pair, paths[name, "clean"], paths[name, "noisy"]) for name in names]


def held_out_pairs(data: Path, folders: Sequence[Path] = ()) -> list[Pair]:
    """The speakers and noises to choose a model on. `folders` may have ESC-50."""
    rng, sources = np.random.default_rng(0), Sources(data, held_out=True)
    talks = _talks([row for row in sources.speech() if row.speaker in held_out.CHOOSING_SPEAKERS])
    kinds = [[load(sources.noises()[kind])] for kind in CHOOSING_NOISES]
    kinds += [[babble(rng, 2 * talks, 10 * RATE)], [fan(rng, 10 * RATE)]]
    kinds += [list(map(load, paths)) for paths in _classes(folders, held_out.CHOOSING_CLASSES)]
    return [
        _mixed(rng, talks[(kind + turn) % len(talks)], choose(rng, noises), snr_db)
        for turn, snr_db in enumerate(CHOOSING_SNRS_DB)
        for kind, noises in enumerate(kinds)
    ]


def everyday_pairs(data: Path, folders: Sequence[Path]) -> list[Pair]:
    """Speakers and classes of ESC-50 that no model was trained or chosen on."""
    if not (classes := _classes(folders, held_out.REPORTING_CLASSES)):
        raise VoxpostError("the everyday noises are ESC-50's; name its folder with --noise")
    rng, rows = np.random.default_rng(0), Sources(data, held_out=True).speech()
    unseen = [row for row in rows if row.speaker not in held_out.CHOOSING_SPEAKERS]
    talks = _talks([*unseen, *recordings(data, "speech/arctic")])
    clips = [paths[k] for paths in classes for k in rng.permutation(len(paths))[:EVERYDAY_CLIPS]]
    return [
        _mixed(rng, talks[turn % len(talks)], load(clip), EVERYDAY_SNR_DB)
        for turn, clip in enumerate(clips)
    ]


def hoarse_recordings(data: Path) -> dict[str, list[Path]]:
    """By task, of the speakers whom PVQD's clinicians rated most severe."""
    rows = [row for row in recordings(data, "voice/pvqd") if row.columns["cape_v_severity"]]
    rows.sort(key=lambda row: -float(row.columns["cape_v_severity"]))
    return {
        name: [row.path for row in rows if row.columns["task"] == task][:HOARSEST_SPEAKERS]
        for name, task in (("sentences", "speech"), ("held /a/", "a"))
    }


def _side(folder: Path, side: str) -> Path:
    found = [path for path in folder.glob("*/") if path.name.lower().startswith(side)]
    if len(found) != 1:
        raise VoxpostError(
            f"{folder}: must hold one folder whose name starts with `{side}`, and has {len(found)}"
        )
    return found[0]


def _by_name(folder: Path) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for path in audio_files(folder):
        name = str(path.relative_to(folder).with_suffix(""))
        name = number[0] if (number := DNS_NUMBER.search(name)) else name
        if named.setdefault(name, path) != path:
            raise VoxpostError(f"{path}: would pair with the same file as {named[name]}")
    return named


def _read_pair(clean_path: Path, noisy_path: Path) -> tuple[Floats, Floats]:
    clean, noisy = read_mono(clean_path), read_mono(noisy_path)
    if abs(len(clean) - len(noisy)) > MOST_EXCESS_SAMPLES:
        lengths = f"{len(noisy) / RATE:.2f} s, and its clean partner {len(clean) / RATE:.2f} s"
        raise VoxpostError(f"{noisy_path}: lasts {lengths}; a pair must be aligned")
    for path, samples in ((clean_path, clean), (noisy_path, noisy)):
        if len(samples) < LEAST_SAMPLES or not np.ptp(samples):
            raise VoxpostError(f"{path}: is silent or under half a second, so it cannot be scored")
    return clean[: len(noisy)], noisy[: len(clean)]


def _talks(rows: Sequence[Recording]) -> list[Floats]:
    """All that each speaker says."""
    speakers = sorted({row.speaker for row in rows})
    return [np.concatenate([load_voice(r.path) for r in rows if r.speaker == s]) for s in speakers]


def _classes(folders: Sequence[Path], numbers: Collection[int]) -> list[list[Path]]:
    paths = [path for folder in folders for path in audio_files(folder)]
    classes = ([path for path in paths if esc50_class(path) == number] for number in numbers)
    return [clips for clips in classes if clips]


def _mixed(rng: Random, talk: Floats, noise: Floats, snr_db: float) -> Pair:
    clean = unit_rms(np.pad(excerpt(rng, talk, CLIP_SAMPLES - LEAD_SAMPLES), (LEAD_SAMPLES, 0)))
    noisy = clean + amplitude(-snr_db) * unit_rms(excerpt(rng, noise, CLIP_SAMPLES))
    return partial(_given, CLIP_RMS * clean, CLIP_RMS * noisy)


def _given(clean: Floats, noisy: Floats) -> tuple[Floats, Floats]:
    return clean, noisy
