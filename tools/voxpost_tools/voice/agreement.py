"""How far the measures are from Praat's, and how far a sound's result moves with its file."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from voxpost.audio.files import read_mono
from voxpost.base.timing import RATE
from voxpost.voice.recording import screen_blocks
from voxpost.voice.screener import Screener
from voxpost.voice.screening import MEASURES
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.codecs import Codec
from voxpost_tools.tables import markdown_table
from voxpost_tools.voice.reference import praat_measures

#: Leaves room for a resampler's overshoot and for an offset.
HEADROOM = 0.7


class Copy(NamedTuple):
    """A way to store a recording."""

    codec: Codec = Codec()
    gain: float = 1.0
    offset: float = 0.0
    silence_s: float = 0.0


COPIES = {
    "gain of -30 dB, 16 bit": Copy(gain=10**-1.5),
    "22.05 kHz": Copy(Codec(rate=22050)),
    "44.1 kHz": Copy(Codec(rate=44100)),
    "offset of 0.2": Copy(offset=0.2),
    "digital silence around": Copy(silence_s=1.013),
    "mu-law": Copy(Codec("ULAW")),
    "8 bit": Copy(Codec("PCM_U8")),
    "IMA ADPCM": Copy(Codec("IMA_ADPCM")),
} | {
    f"{name}, {rate / 1000:g} kHz, level {level}": Copy(Codec(subtype, rate, level))
    for name, subtype, rate, levels in (
        ("MP3", "MPEG_LAYER_III", 44100, (0.3, 0.6, 0.8)),
        ("MP3", "MPEG_LAYER_III", RATE, (0.1, 0.4, 0.7)),
        ("Vorbis", "VORBIS", 44100, (0.3, 0.6, 0.9)),
        ("Vorbis", "VORBIS", RATE, (0.2, 0.6)),
        ("Opus", "OPUS", 48000, (0.8, 0.87, 0.95)),
    )
    for level in levels
}


def praat_table(paths: Sequence[Path]) -> str:
    """Praat is given the whole file, at 16 kHz."""
    pairs, rows = np.array(parallel_map(_beside_praat, paths, "file"), float), []
    for name, (ours, theirs) in zip(MEASURES, pairs.transpose(1, 2, 0), strict=True):
        in_db = name.endswith("_db")
        gaps, unit = (ours - theirs, " dB") if in_db else (100 * (ours / theirs - 1), "%")
        figures = [*np.nanpercentile(np.abs(gaps), [50, 90]), np.nanmedian(gaps)]
        rows.append([f"`{name}`", *(f"{figure:.2f}{unit}" for figure in figures)])
    return markdown_table(["beside Praat", "median difference", "90% within", "bias"], rows)


def copies_table(paths: Sequence[Path]) -> str:
    """The change in probability, with the refusal of low bit rates taken away."""
    results, rows = np.array(parallel_map(_screen_copies, paths, "file"), float), []
    for name, (before, after, kbit_s) in zip(COPIES, results.transpose(1, 2, 0), strict=True):
        changes = after - before
        figures = [*np.nanpercentile(np.abs(changes), [50, 95, 100]), np.nanmean(changes)]
        rejected = (np.isnan(after) & ~np.isnan(before)).sum()
        rows.append([name, f"{np.median(kbit_s):.0f}", *(f"{x:.3f}" for x in figures), rejected])
    header = ["saved as", "kbit/s", "median change", "95% within", "most", "bias", "rejected"]
    return markdown_table(header, rows)


def _beside_praat(path: Path) -> list[tuple[float, float]]:
    samples = read_mono(path)
    ours, theirs = screen_blocks(Screener(), [samples]), praat_measures(samples, RATE)
    return [(getattr(ours, name), theirs[name]) for name in MEASURES]


def _screen_copies(path: Path) -> list[list[float | None]]:
    """For each copy: the original's probability, the copy's, and its bit rate."""
    screener, (samples, rate), rows = Screener(), soundfile.read(path), []
    before = screen_blocks(screener, [read_mono(path)]).probability
    for codec, gain, offset, silence_s in COPIES.values():
        padded = np.pad(soxr.resample(samples, rate, codec.rate), round(silence_s * codec.rate))
        stored, kbit_s = codec.round_trip(HEADROOM * gain * padded + offset)
        rows.append([before, screen_blocks(screener, [stored]).probability, kbit_s])
    return rows
