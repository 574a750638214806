"""How well a dictionary codes speech that it has not seen."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost_tools.corpus import Recording, recordings
from voxpost_tools.dictionaries.codes import mean_snr_db
from voxpost_tools.dictionaries.excerpts import loud_frames
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.sources import Sources
from voxpost_tools.tables import markdown_table


def frames_of(rows: Iterable[Recording], length: int, hop: int | None = None) -> Floats:
    paths = [row.path for row in rows]
    return np.concatenate(parallel_map(lambda p: loud_frames(read_mono(p), length, hop), paths))


def held_out_sets(data: Path, length: int) -> dict[str, Floats]:
    groups = groupby(Sources(data, held_out=True).speech(), lambda row: Path(row.corpus).name)
    return {f"held-out {name}": frames_of(rows, length) for name, rows in groups}


def arctic_sets(data: Path, length: int) -> dict[str, Floats]:
    """Test data: never choose a dictionary by it."""
    rows = sorted(recordings(data, "speech/arctic"), key=(speaker := attrgetter("speaker")))
    return {f"arctic {name}": frames_of(own, length) for name, own in groupby(rows, speaker)}


def snr_table(dictionaries: Mapping[str, Floats], sets: Mapping[str, Floats], sparsity: int) -> str:
    rows = (
        [name, *(f"{mean_snr_db(atoms, frames, sparsity):.2f}" for frames in sets.values())]
        for name, atoms in dictionaries.items()
    )
    return markdown_table([f"mean SNR of a frame, dB, {sparsity} atoms", *sets], rows)
