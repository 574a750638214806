"""Recordings whose truth is known, and how the pipeline's events compare with it.

A fixture is NAME.flac, of the microphones alone, beside NAME.toml. The TOML is also an array file.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from voxpost.audio.geometry import MicrophoneArray, degrees_apart, load_array
from voxpost.errors import VoxpostError
from voxpost.events import DirectionEvent, Event, ScreeningEvent
from voxpost.tables import from_table
from voxpost.textfiles import read_toml

FORMAT_VERSION = 1
TOLERANCE_DEG = 15.0
LATENCY_S = 0.6


@dataclass(frozen=True)
class Sound:
    """One sound in a fixture. What is None is not checked."""

    kind: Literal["machine", "talker", "vowel"]
    label: str
    start_s: float
    end_s: float
    azimuth_deg: float | None = None
    verdict: Literal["typical", "refer", "unsure", "rejected"] | None = None


@dataclass(frozen=True)
class Truth:
    format: int
    title: str
    synthetic: bool = False
    sounds: tuple[Sound, ...] = ()


@dataclass(frozen=True)
class Fixture:
    audio_path: Path
    array: MicrophoneArray
    truth: Truth


@dataclass(frozen=True)
class Finding:
    """What the pipeline made of a sound. `fault` says how that differs from the truth."""

    sound: Sound
    azimuth_deg: float | None
    verdict: str | None
    fault: str | None


def load_fixture(path: Path) -> Fixture:
    table = read_toml(path)
    if table.get("format") != FORMAT_VERSION:
        raise VoxpostError(f"{path}: is not a fixture of format {FORMAT_VERSION}")
    table.pop("microphones", None)
    sounds = tuple(from_table(Sound, sound, path) for sound in table.pop("sounds", ()))
    truth = replace(from_table(Truth, table, path), sounds=sounds)
    return Fixture(path.with_suffix(".flac"), load_array(path), truth)


def compare(truth: Truth, events: list[Event]) -> list[Finding]:
    return [_finding(sound, events) for sound in truth.sounds]


def _finding(sound: Sound, events: list[Event]) -> Finding:
    during = [e for e in events if sound.start_s <= e.time_s <= sound.end_s + LATENCY_S]
    bearings = [e.bearing.azimuth_deg for e in during if isinstance(e, DirectionEvent)]
    screenings = [e for e in during if isinstance(e, ScreeningEvent)]
    if sound.kind == "machine":
        followed = next((found for found in bearings if _near(found, sound)), None)
        fault = None if followed is None else "was taken for a talker"
        return Finding(sound, followed, None, fault)
    if sound.kind == "talker":
        found = bearings[-1] if bearings else None
        fault = "was screened as a vowel" if screenings else _bearing_fault(found, sound)
        return Finding(sound, found, None, fault)
    if len(screenings) != 1:
        return Finding(sound, None, None, f"gave {len(screenings)} screenings, not one")
    found, verdict = screenings[0].azimuth_deg, screenings[0].screening.verdict
    return Finding(
        sound, found, verdict, _bearing_fault(found, sound) or _verdict_fault(verdict, sound)
    )


def _near(found_deg: float, sound: Sound) -> bool:
    return sound.azimuth_deg is None or degrees_apart(found_deg, sound.azimuth_deg) <= TOLERANCE_DEG


def _bearing_fault(found_deg: float | None, sound: Sound) -> str | None:
    if found_deg is None:
        return "got no bearing"
    if _near(found_deg, sound):
        return None
    return f"was heard from {found_deg:.0f} degrees, not {sound.azimuth_deg:.0f}"


def _verdict_fault(verdict: str, sound: Sound) -> str | None:
    """Names neither verdict, so that the text can go into a log."""
    if sound.verdict is None:
        return "was rejected" if verdict == "rejected" else None
    return None if verdict == sound.verdict else "did not get the expected verdict"
