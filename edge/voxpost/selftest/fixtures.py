"""Recordings whose truth is known, and how the pipeline's events compare with it.

A fixture is NAME.flac, of the microphones alone, beside NAME.toml. The TOML is also an array file.
"""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

from voxpost.audio.files import AudioFile
from voxpost.audio.geometry import MicrophoneArray, degrees_apart, load_array
from voxpost.audio.writing import audio_writer
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import new_file
from voxpost.base.schemas import from_table
from voxpost.base.textfiles import read_toml, toml_text
from voxpost.base.timing import RATE
from voxpost.direction.calibration import Calibration
from voxpost.pipeline import Pipeline, PipelineOptions, Prompt
from voxpost.pipeline.events import DirectionEvent, Event, ScreeningEvent
from voxpost.voice.protocol import SPEECH

FORMAT_VERSION = 1
TOLERANCE_DEG = 15.0
LATENCY_S = 0.6
PROMPT_LEAD_S = 0.3

Verdict = Literal["typical", "refer", "unsure", "rejected"]


@dataclass(frozen=True)
class Sound:
    """One sound in a fixture. What is None is not checked. `speech` is talk that was asked for."""

    kind: Literal["machine", "talker", "vowel", "speech"]
    label: str
    start_s: float
    end_s: float
    azimuth_deg: float | None = None
    verdict: Verdict | None = None


@dataclass(frozen=True)
class Recording:
    """How the device stood. The fixture's bearings hold under this calibration alone."""

    board: str | None = None
    time: str | None = None
    voxpost_version: str | None = None
    mixer: tuple[tuple[str, int | bool], ...] = ()
    offset_deg: float = 0.0
    mirror: bool = False
    excluded_sectors_deg: tuple[tuple[float, float], ...] = ()
    fixed_bearing_deg: float | None = None


@dataclass(frozen=True)
class Truth:
    """`subject` and `result` say whose voice it is, for `voxpost forget`.

    Running numbers start again after a damaged database is set aside, hence `result_time`.
    """

    format: int
    title: str
    synthetic: bool = False
    sounds: tuple[Sound, ...] = ()
    subject: str | None = None
    result: int | None = None
    result_time: str | None = None
    recording: Recording = field(default_factory=Recording)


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
    try:
        sounds = tuple(from_table(Sound, sound, path) for sound in table.pop("sounds"))
        truth = replace(from_table(Truth, table, path), sounds=sounds)
    except (AttributeError, KeyError, TypeError):
        needs = "a title, and [[sounds]] with kind, label, start_s and end_s"
        raise VoxpostError(f"{path}: a fixture needs {needs}") from None
    if not sounds:
        raise VoxpostError(f"{path}: lists no [[sounds]], so there is nothing to check")
    return Fixture(path.with_suffix(".flac"), load_array(path), truth)


def write_fixture(
    fixture: Fixture, samples: Floats, *, subtype: str = "PCM_24", overwrite: bool = False
) -> None:
    """The TOML takes its place first, so that no voice is left without its subject's code."""
    path, channels = fixture.audio_path, len(fixture.array)
    with (
        audio_writer(path, RATE, channels, subtype=subtype, overwrite=overwrite) as audio,
        new_file(path.with_suffix(".toml"), overwrite=overwrite) as draft,
    ):
        audio.write(samples)
        draft.write_text(_as_toml(fixture), encoding="utf-8")


def replay_options(fixture: Fixture, models: PipelineOptions | None = None) -> PipelineOptions:
    """The settings that the fixture was recorded under, with the models that `models` names."""
    models, then = models or PipelineOptions(), fixture.truth.recording
    direction = replace(
        models.direction,
        excluded_sectors_deg=then.excluded_sectors_deg,
        fixed_bearing_deg=then.fixed_bearing_deg,
        calibration=Calibration(then.offset_deg, then.mirror),
    )
    return replace(models, screen_all=True, direction=direction)


def replay(fixture: Fixture, pipeline: Pipeline) -> list[Event]:
    with AudioFile(fixture.audio_path) as audio:
        if audio.channels != len(pipeline.array):
            counts = f"{audio.channels} channels, for {len(pipeline.array)} microphones"
            raise VoxpostError(f"{audio.path}: has {counts}")
        for sound in fixture.truth.sounds:
            if sound.kind == SPEECH and pipeline.screener.classifier.hears_speech:
                prompt_sample = round(max(sound.start_s - PROMPT_LEAD_S, 0) * RATE)
                pipeline.command(Prompt(task=SPEECH), prompt_sample)
        return list(pipeline.replay(audio.blocks()))


def compare(truth: Truth, events: list[Event]) -> list[Finding]:
    return [_finding(sound, events) for sound in truth.sounds]


def _as_toml(fixture: Fixture) -> str:
    # TOML has no null, so what is None is left out.
    truth = asdict(
        fixture.truth, dict_factory=lambda items: {k: v for k, v in items if v is not None}
    )
    if fixture.truth.recording == Recording():
        del truth["recording"]
    return toml_text(truth | {"microphones": fixture.array.positions_m.tolist()})


def _finding(sound: Sound, events: list[Event]) -> Finding:
    during = [e for e in events if sound.start_s <= e.time_s <= sound.end_s + LATENCY_S]
    bearings = [e.bearing.azimuth_deg for e in during if isinstance(e, DirectionEvent)]
    screenings = [e for e in events if isinstance(e, ScreeningEvent) and _lies_in(e, sound)]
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


def _lies_in(event: ScreeningEvent, sound: Sound) -> bool:
    return sound.start_s <= event.start_s + event.take.duration_s() / 2 <= sound.end_s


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
