"""Show a whole screening on a bundled synthetic scene, with no hardware.

A fan runs, someone talks, and someone else holds a vowel and then reads. It prints
the events, the result with its severity and measures, and each sound's bearing
beside the truth. The exit status is 1 if they differ.

example:
  voxpost demo
"""

import argparse
from dataclasses import asdict

from voxpost.base.resources import data_path
from voxpost.cli import console
from voxpost.cli.views.events import narrate
from voxpost.cli.views.screening import screening_text
from voxpost.cli.views.terminal import paragraph
from voxpost.pipeline import Pipeline
from voxpost.pipeline.events import Event, ScreeningEvent
from voxpost.selftest.fixtures import Finding, compare, load_fixture, replay, replay_options

ROW = "{:<14}{:<14}{:<14}{}"
#: As in a session, people see one verdict at the end, and not each take's or each pause.
JSON_ONLY_EVENTS = ("screening", "track")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    console.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    fixture = load_fixture(data_path("fixtures", "demo.toml"))
    pipeline = Pipeline(fixture.array, replay_options(fixture))
    events = replay(fixture, pipeline)
    if not args.json:
        print(paragraph(fixture.truth.title), end="\n\n")
    for event in events:
        if args.json or event.name not in JSON_ONLY_EVENTS:
            console.emit(event.as_dict(), narrate(event.as_dict()), as_json=args.json)
    _show_result(pipeline, events, as_json=args.json)
    if not args.json:
        print("\n" + ROW.format("sound", "when", "truth", "Voxpost"))
    findings = compare(fixture.truth, events)
    for finding in findings:
        record = {"event": "truth", "time_s": finding.sound.start_s, **asdict(finding)}
        console.emit(record, _row(finding), as_json=args.json)
    return int(any(finding.fault for finding in findings))


def _show_result(pipeline: Pipeline, events: list[Event], *, as_json: bool) -> None:
    if takes := [event.screening for event in events if isinstance(event, ScreeningEvent)]:
        result = pipeline.screener.combine(takes).as_dict()
        text = screening_text(result | {"file": "The vowel", "speech_file": "the reading"})
        record = {"event": "result", "time_s": round(pipeline.time_s, 3), **result}
        console.emit(record, f"\n{text}", as_json=as_json)


def _row(finding: Finding) -> str:
    sound = finding.sound
    found = "ignored" if finding.azimuth_deg is None else f"{finding.azimuth_deg:.0f} degrees"
    return ROW.format(
        sound.label,
        f"{sound.start_s:g} to {sound.end_s:g} s",
        f"{sound.azimuth_deg:.0f} degrees",
        finding.fault or found,
    )
