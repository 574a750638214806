"""How far the measures are from Praat's, and how far a sound's result moves with its file."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.voice.recording import screen_blocks
from voxpost.voice.screener import Screener
from voxpost.voice.screening import MEASURES
from voxpost_tools.tables import markdown_table
from voxpost_tools.voice.reference import praat_measures

#: Leaves room for a resampler's overshoot and for an offset.
HEADROOM = 0.7


class Saving(NamedTuple):
    """A way to store a recording. `compression` runs from 0, the best, to 1."""

    rate: int = RATE
    suffix: str = "wav"
    subtype: str = "PCM_16"
    compression: float | None = None
    gain: float = 1.0
    offset: float = 0.0
    silence_s: float = 0.0


SAVINGS = {
    "gain of -30 dB, 16 bit": Saving(gain=10**-1.5),
    "22.05 kHz": Saving(22050),
    "44.1 kHz": Saving(44100),
    "offset of 0.2": Saving(offset=0.2),
    "digital silence around": Saving(silence_s=1.013),
    "mu-law": Saving(subtype="ULAW"),
    "8 bit": Saving(subtype="PCM_U8"),
    "IMA ADPCM": Saving(subtype="IMA_ADPCM"),
}
CODINGS = {
    f"{name}, {rate / 1000:g} kHz, level {level}": Saving(rate, suffix, subtype, level)
    for name, suffix, subtype, rate, levels in (
        ("MP3", "mp3", "MPEG_LAYER_III", 44100, (0.3, 0.6, 0.8)),
        ("MP3", "mp3", "MPEG_LAYER_III", RATE, (0.1, 0.4, 0.7)),
        ("Vorbis", "ogg", "VORBIS", 44100, (0.3, 0.6, 0.9)),
        ("Vorbis", "ogg", "VORBIS", RATE, (0.2, 0.6)),
        ("Opus", "ogg", "OPUS", 48000, (0.8, 0.87, 0.95)),
    )
    for level in levels
}


def praat_table(paths: Sequence[Path]) -> str:
    """Praat is given the whole file, at 16 kHz."""
    screener, pairs = Screener(), []
    for samples in map(read_mono, paths):
        ours, theirs = screen_blocks(screener, [samples]), praat_measures(samples, RATE)
        pairs.append([[getattr(ours, name), theirs[name]] for name in MEASURES])
    rows = []
    for name, (ours, theirs) in zip(
        MEASURES, np.array(pairs, float).transpose(1, 2, 0), strict=True
    ):
        gaps, unit = (
            (ours - theirs, " dB") if name.endswith("_db") else (100 * (ours / theirs - 1), "%")
        )
        figures = [*np.nanpercentile(np.abs(gaps), [50, 90]), np.nanmedian(gaps)]
        rows.append([f"`{name}`", *(f"{figure:.2f}{unit}" for figure in figures)])
    return markdown_table(["beside Praat", "median difference", "90% within", "bias"], rows)


def saving_table(paths: Sequence[Path], savings: dict[str, Saving]) -> str:
    """The change in probability, with the refusal of low bit rates taken away."""
    screener = Screener()
    originals = np.array(
        [screen_blocks(screener, [read_mono(p)]).probability for p in paths], float
    )
    rows = []
    for name, saving in savings.items():
        stored, kbit_s = zip(*(_stored(path, saving) for path in paths), strict=True)
        changes = (
            np.array([screen_blocks(screener, [x]).probability for x in stored], float) - originals
        )
        figures = [*np.nanpercentile(np.abs(changes), [50, 95, 100]), np.nanmean(changes)]
        rejected = (np.isnan(changes) & ~np.isnan(originals)).sum()
        rows.append([name, f"{np.median(kbit_s):.0f}", *(f"{x:.3f}" for x in figures), rejected])
    header = ["saved as", "kbit/s", "median change", "95% within", "most", "bias", "rejected"]
    return markdown_table(header, rows)


def _stored(path: Path, saving: Saving) -> tuple[Floats, float]:
    """The samples as they are read back, and the file's bit rate."""
    samples, rate = soundfile.read(path)
    samples = np.pad(
        soxr.resample(samples, rate, saving.rate), round(saving.silence_s * saving.rate)
    )
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, f"copy.{saving.suffix}")
        soundfile.write(
            copy, HEADROOM * saving.gain * samples + saving.offset, saving.rate, saving.subtype,
            compression_level=saving.compression,
        )  # fmt: skip
        return read_mono(copy), copy.stat().st_size * 8 / 1000 / (len(samples) / saving.rate)
