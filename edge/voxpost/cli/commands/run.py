"""Run the pipeline here and now, on a recording or on the microphones.

It prints who talks from where, and screens every held vowel. It stores nothing
unless asked. A live run ends at Ctrl-C.

A TARGET is a file, a FIFO, - for standard output, or tcp://HOST:PORT. A run that feeds another
program screens only with --screening or --store. If standard output is taken, events go to
standard error.

examples:
  voxpost run --input visit.wav --board respeaker-4mic --json
  voxpost run --board respeaker-4mic --seconds 60 --beam - | aplay
  voxpost run --input meeting.wav --array odas.cfg --odas-tracks tracks.txt
"""

import argparse
import math
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from voxpost.audio.capture import Gap
from voxpost.audio.detection import choose_board
from voxpost.audio.files import AudioFile
from voxpost.base.errors import VoxpostError
from voxpost.cli import console, sinks, sources, targets
from voxpost.cli.arrays import microphone_blocks
from voxpost.cli.options import add_array_options, add_bearing_option, add_once, number_from
from voxpost.cli.outlets import Pace
from voxpost.cli.raw_options import add_raw_options, raw_format
from voxpost.cli.views.events import narrate
from voxpost.direction.calibration import Calibration
from voxpost.pipeline import Pipeline, PipelineOptions
from voxpost.pipeline.events import Event, OnRequest, ScreeningEvent
from voxpost.settings.schema import Settings
from voxpost.settings.setup import Setup, load_setup
from voxpost.voice.source import SourceJudge

#: Each is an option, and the method of `sinks.Streams` that serves it.
STREAMS = {
    "beam": "the beam's audio",
    "separated": "each talker's audio, in four channels",
    "odas_tracks": "ODAS's JSON of tracked sources",
    "odas_potentials": "ODAS's JSON of potential sources",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--input", metavar="FILE", type=_name, help="a recording, or - for a pipe")
    source.add_argument("--device", metavar="PCM", help="an ALSA device (default: the board's)")
    add_array_options(parser)
    parser.add_argument(
        "--seconds", type=number_from(0.001), default=math.inf, help="stop after this long"
    )
    add_bearing_option(parser, "hold the beam there")
    parser.add_argument(
        "--exclude",
        metavar=("FROM", "TO"),
        type=number_from(-360, 360),
        nargs=2,
        action="append",
        default=[],
        help="ignore talkers in this sector, counter-clockwise in degrees",
    )
    parser.add_argument(
        "--screening", action=argparse.BooleanOptionalAction, help="screen held vowels, or do not"
    )
    parser.add_argument("--store", action="store_true", help="keep each verdict in the store")
    console.add_force_option(parser)
    console.add_json_option(parser)
    streams = parser.add_argument_group("streams")
    for name, meaning in STREAMS.items():
        add_once(streams, f"--{name.replace('_', '-')}", "TARGET", targets.target, meaning)
    add_raw_options(parser)


def run(args: argparse.Namespace) -> int:
    wanted = {name: getattr(args, name) for name in STREAMS if getattr(args, name)}
    targets.check_apart(wanted.values(), args.input and Path(args.input))
    screening = _screens(args, wanted)
    setup = _setup(args)
    pipeline = Pipeline(setup.board.array, _options(setup, args, screening))
    with ExitStack() as outputs, ExitStack() as inputs:  # the card is freed first
        source, pace, judge = _open_source(inputs, args, setup, screening)
        opened = _open_sinks(outputs, args, wanted, setup, pipeline, pace)
        outputs.enter_context(targets.printing_beside(wanted.values()))
        for events in _events(pipeline, sources.first_seconds(source, args.seconds), pace):
            judged = [_judged(event, judge) for event in events] if judge else events
            for sink in opened:
                sink(judged)
            try:
                _show(judged, args)
            except BrokenPipeError:
                pace.lose_stdout()
        pace.is_interrupted = pace.source == "card" and pace.stream_s < args.seconds
    if pace.lost_stdout:
        raise BrokenPipeError
    return 0


def _name(text: str) -> str:
    """An unset shell variable must not turn a replay into listening to the room."""
    if not text:
        raise argparse.ArgumentTypeError("the name is empty")
    return text


def _screens(args: argparse.Namespace, wanted: dict[str, targets.Target]) -> bool:
    """The people at a meeting have not asked for a verdict, and it must go nowhere public."""
    if args.store and args.screening is False:
        raise VoxpostError("--store keeps verdicts, so it cannot go with --no-screening")
    feeds_a_program = any(name != "beam" or to.kind != "file" for name, to in wanted.items())
    if not (args.store or (not feeds_a_program if args.screening is None else args.screening)):
        return False
    stream = targets.free_stream(wanted.values())
    if stream is None and not args.store:
        raise VoxpostError("verdicts would be mixed into the stream; send standard error elsewhere")
    if stream and targets.is_journal(stream):
        raise VoxpostError(
            "`run` would print verdicts into the journal; use --no-screening, or `voxpost serve`"
        )
    return True


def _setup(args: argparse.Namespace) -> Setup:
    if args.input and (args.board or args.array):
        # It may come from anywhere, so this device's settings and calibration do not apply.
        return Setup(Settings(), choose_board(args.board, args.array), Calibration())
    return load_setup(board=args.board, array=args.array, device=args.device)


def _options(setup: Setup, args: argparse.Namespace, screening: bool) -> PipelineOptions:
    options = setup.pipeline_options()
    sectors = (*options.direction.excluded_sectors_deg, *map(tuple, args.exclude))
    direction = replace(options.direction, excluded_sectors_deg=sectors)
    if args.bearing is not None:
        direction = replace(direction, fixed_bearing_deg=args.bearing)
    return replace(options, screen_all=True, screening=screening, direction=direction)


def _open_source(
    stack: ExitStack, args: argparse.Namespace, setup: Setup, screening: bool
) -> tuple[sources.Source, Pace, SourceJudge | None]:
    """With the samples of a file comes the judge of whether they are fit for screening."""
    raw = raw_format(args)
    if not args.input:
        if raw:
            raise VoxpostError("--raw describes --input; add `--input -` to read a pipe")
        live = sources.live_source(setup.board, setup.settings.microphone)
        return stack.enter_context(live), Pace("card"), None
    audio = stack.enter_context(AudioFile(Path(args.input), raw))
    judge = SourceJudge(audio) if screening else None
    blocks = microphone_blocks(setup.board, audio, judge.keep if judge else None)
    return blocks, Pace("pipe" if audio.is_pipe else "file"), judge


def _open_sinks(
    stack: ExitStack,
    args: argparse.Namespace,
    wanted: dict[str, targets.Target],
    setup: Setup,
    pipeline: Pipeline,
    pace: Pace,
) -> list[sinks.Sink]:
    inputs = [Path(args.input)] if args.input else []
    streams = sinks.Streams(pipeline, pace, args.raw_output, args.force, inputs)
    closed = [sinks.store_sink(setup, pipeline)] if args.store else []
    closed += [getattr(streams, name)(target) for name, target in wanted.items()]
    return [stack.enter_context(sink) for sink in closed]


def _events(pipeline: Pipeline, source: sources.Source, pace: Pace) -> Iterator[list[Event]]:
    for item in source:
        if isinstance(item, Gap):
            pace.advance(item.lost_samples)
            yield pipeline.gap(item.lost_samples)
        else:
            pace.advance(len(item))
            yield pipeline.feed(item)
        if pace.lost_stdout:
            break
    yield pipeline.flush()


def _judged(event: Event, judge: SourceJudge) -> Event:
    if not isinstance(event, ScreeningEvent):
        return event
    screening = judge.judged(event.screening, event.start_s, event.take.duration_s())
    return replace(event, screening=screening)


def _show(events: list[Event], args: argparse.Namespace) -> None:
    for event in events:
        if not isinstance(event, OnRequest):
            named = {"file": args.input} if isinstance(event, ScreeningEvent) else {}
            console.emit(event.as_dict() | named, narrate(event.as_dict()), as_json=args.json)
