"""How well a dictionary codes speech that it has not seen."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost_tools.corpus import Recording, recordings
from voxpost_tools.dictionaries.codes import mean_snr_db
from voxpost_tools.dictionaries.excerpts import loud_frames
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.sources import SPEECH_CORPORA, Sources
from voxpost_tools.tables import markdown_table


def frames_of(rows: Iterable[Recording], length: int, hop: int | None = None) -> Floats:
    paths = [row.path for row in rows]
    return np.concatenate(parallel_map(lambda p: loud_frames(read_mono(p), length, hop), paths))


def held_out_sets(data: Path, length: int) -> dict[str, Floats]:
    rows = Sources(data, held_out=True).speech()
    return {
        f"held-out {Path(name).name}": frames_of((r for r in rows if r.corpus == name), length)
        for name in SPEECH_CORPORA
    }


def arctic_sets(data: Path, length: int) -> dict[str, Floats]:
    """Test data: never choose a dictionary by it."""
    rows = recordings(data, "speech/arctic")
    return {
        f"arctic {speaker}": frames_of((row for row in rows if row.speaker == speaker), length)
        for speaker in ("bdl", "slt")
    }


def snr_table(dictionaries: Mapping[str, Floats], sets: Mapping[str, Floats], sparsity: int) -> str:
    rows = (
        [name, *(f"{mean_snr_db(atoms, frames, sparsity):.2f}" for frames in sets.values())]
        for name, atoms in dictionaries.items()
    )
    return markdown_table([f"mean SNR of a frame, dB, {sparsity} atoms", *sets], rows)
