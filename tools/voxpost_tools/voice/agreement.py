"""How far the measures are from Praat's, and how far a sound's result moves with its file."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import soundfile
import soxr

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.report.measures import SPEECH_RANGES
from voxpost.voice.recording import screen_blocks, screen_person
from voxpost.voice.screener import Screener
from voxpost.voice.screening import MEASURES, SPEECH_MEASURES
from voxpost.voice.tasks.vowel import measures as vowel_measures
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.codecs import Codec, through_phone_codec
from voxpost_tools.simulation.scenes import Clip
from voxpost_tools.tables import markdown_table
from voxpost_tools.voice.conditions import NEAR, in_test_rooms
from voxpost_tools.voice.examples import analyse_vowel
from voxpost_tools.voice.gate_scores import screened
from voxpost_tools.voice.held_sounds import held_part
from voxpost_tools.voice.people import Person
from voxpost_tools.voice.reference import (
    praat_avqi,
    praat_measures,
    praat_speech_measures,
    praat_steady_pitch_hz,
)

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
}
#: Files that get some measures and no verdict.
LIMITED: dict[str, Callable[[Floats], Floats]] = {
    "8 kHz": lambda voice: Codec(rate=8000).round_trip(soxr.resample(voice, RATE, 8000))[0],
    "AAC, 24 kbit/s": partial(through_phone_codec, codec="aac", kbit_s=24),
    "Opus, 16 kbit/s": partial(through_phone_codec, codec="libopus", kbit_s=16),
}
GROSS_ERROR = 0.2


def praat_table(paths: Sequence[Path]) -> str:
    """Praat is given the whole file, at 16 kHz."""
    return _gaps_table(MEASURES, parallel_map(_beside_praat, paths, "file"))


def speech_table(people: Sequence[Person]) -> str:
    """Praat is given both files whole, with the room before the vowel."""
    names = (*SPEECH_MEASURES, "avqi")
    return _gaps_table(names, parallel_map(_speech_beside_praat, people, "speaker"))


def ranges_table(people: Sequence[Person], data: Path) -> str:
    """Of the healthy among them, as recorded and near the microphone."""
    healthy = [person for person in people if person.is_healthy]
    figures = np.array(parallel_map(partial(_clean_and_near, data), healthy, "speaker"), float)
    rows = []
    for sex in ("f", "m", "fm"):
        group = figures[[person.sex in sex for person in healthy]]
        edges = np.nanpercentile(group, [5, 95], axis=(0, 1)).T
        rows.append([sex, len(group), *(f"{low:.1f} to {high:.1f}" for low, high in edges)])
    return markdown_table(["healthy range", "speakers", *SPEECH_RANGES[None]], rows)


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


def pitch_table(paths: Sequence[Path]) -> str:
    pairs = [pair for pair in screened(_pitch_beside_praat, paths) if all(pair)]
    ratios = np.divide(*np.transpose(pairs))
    errors = (ratios < 1 - GROSS_ERROR).sum(), (ratios > 1 + GROSS_ERROR).sum()
    header = ["vowels with a steady pitch in Praat", "ours over 20% lower", "over 20% higher"]
    return markdown_table(header, [[len(pairs), *errors]])


def limited_table(paths: Sequence[Path]) -> str:
    """How far each measure moves in a file that gets no verdict, for nine vowels in ten."""
    measured, rows = np.array(parallel_map(_measure_limited, paths, "file"), float), []
    in_db = np.array([name.endswith("_db") for name in MEASURES])
    for name, copy in zip(LIMITED, measured.transpose(1, 0, 2)[1:], strict=True):
        gaps = np.abs(np.where(in_db, copy - measured[:, 0], 100 * (copy / measured[:, 0] - 1)))
        limits = zip(np.nanpercentile(gaps, 90, axis=0), in_db, strict=True)
        rows.append([name, *(f"{x:.1f}{' dB' if is_db else '%'}" for x, is_db in limits)])
    return markdown_table(["90% within", *(f"`{name}`" for name in MEASURES)], rows)


def _pitch_beside_praat(screener: Screener, path: Path) -> tuple[float | None, float | None]:
    samples = read_mono(path)
    return screen_blocks(screener, [samples]).pitch_hz, praat_steady_pitch_hz(samples)


def _measure_limited(path: Path) -> list[list[float | None]]:
    voice = held_part(path)
    voice = voice * (HEADROOM / np.abs(voice).max())
    analysed = [
        analyse_vowel(Clip.whole(x)) for x in (voice, *(f(voice) for f in LIMITED.values()))
    ]
    return [[vowel_measures(*each)[name] for name in MEASURES] for each in analysed]


def _gaps_table(names: Sequence[str], pairs: Sequence[Sequence[tuple[float, float]]]) -> str:
    rows = []
    for name, (ours, theirs) in zip(names, np.array(pairs, float).transpose(1, 2, 0), strict=True):
        gaps, unit = ours - theirs, " dB" if name.endswith("_db") else ""
        if name.endswith(("_hz", "_percent")):
            gaps, unit = 100 * gaps / theirs, "%"
        figures = [*np.nanpercentile(np.abs(gaps), [50, 90]), np.nanmedian(gaps)]
        rows.append([f"`{name}`", np.isfinite(gaps).sum(), *(f"{x:.2f}{unit}" for x in figures)])
    header = ["beside Praat", "voices", "median difference", "90% within", "bias"]
    return markdown_table(header, rows)


def _speech_beside_praat(person: Person) -> list[tuple[Any, float]]:
    vowel, speech = read_mono(person.vowel), read_mono(person.speech)
    ours, theirs = screen_person(Screener(), [vowel], [speech]), praat_speech_measures(speech)
    pairs = [(getattr(ours, name), theirs[name]) for name in SPEECH_MEASURES]
    return [*pairs, (ours.avqi, praat_avqi(vowel, speech))]


def _clean_and_near(data: Path, person: Person) -> list[list[float | None]]:
    clean, seed = (
        [read_mono(person.vowel), read_mono(person.speech)],
        crc32(person.speaker.encode()),
    )
    near = [in_test_rooms(np.random.default_rng(seed), x, data, NEAR)[0].samples for x in clean]
    results = (screen_person(Screener(), [vowel], [speech]) for vowel, speech in (clean, near))
    return [[getattr(result, name) for name in SPEECH_RANGES[None]] for result in results]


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
