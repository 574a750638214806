"""Score the finder and the gate on held-out speakers, noises and instruments, end to end.

example:
  voxpost-tools evaluate gate --noise ESC-50 --speech VoiceBank/clean DNS/clean
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from voxpost.voice.protocol import SPEECH
from voxpost_tools.commands import _shared as shared
from voxpost_tools.commands._voice import add_folders_option
from voxpost_tools.corpus import recordings
from voxpost_tools.simulation import folders, held_out, instruments
from voxpost_tools.simulation.draws import Source
from voxpost_tools.simulation.sources import Sources
from voxpost_tools.voice import gate_scores
from voxpost_tools.voice.finder_scores import talk_table
from voxpost_tools.voice.gate_trials import Intruders
from voxpost_tools.voice.held_sounds import letter, voice_rows

SYNTHETIC: dict[str, Source] = {
    "synthetic instruments, drawn anew": instruments.instrument,
    "synthetic power tools, drawn anew": instruments.power_tool,
    "a kind of synthesiser that was never trained on": instruments.synthesiser,
}


def add_arguments(parser: ArgumentParser) -> None:
    add_folders_option(parser, "--noise", "sounds with no voice; of ESC-50, the reporting classes")
    add_folders_option(parser, "--speech", "talk that no model was trained on")
    shared.add_job_options(parser)


@shared.job()
def run(args: Namespace) -> None:
    for table in _tables(args):
        print(table, end="\n\n", flush=True)


def _tables(args: Namespace) -> Iterator[str]:
    rows = list(filter(held_out.is_held_out, voice_rows(args.data)))
    vowels = [row for row in rows if letter(row) != "s"]
    results = gate_scores.screened(gate_scores.as_recorded, [row.path for row in vowels])
    yield gate_scores.vowel_table(vowels, results)
    healthy = [row for row in rows if row.columns["label"] == "healthy"]
    aahs, readings = ([row.path for row in healthy if letter(row) == x] for x in "as")
    machines = Sources(args.data, held_out=True).noises(with_speech=False).values()
    named = (path for folder in args.noise for path in folders.audio_files(folder))
    sounds = [p for p in named if folders.esc50_class(p) in (None, *held_out.REPORTING_CLASSES)]
    talks = [row.path for row in recordings(args.data, "speech/arctic")]
    intruders = Intruders(talks, aahs, [*machines] * (len(sounds) // 10 + 1) + sounds)
    yield gate_scores.intrusion_table(aahs, intruders)
    yield gate_scores.intrusion_table(readings, intruders, SPEECH)
    yield gate_scores.no_voice_table({"recorded sounds": [*machines, *sounds]}, SYNTHETIC)
    yield gate_scores.sung_and_short_table(aahs)
    yield talk_table(None, args.data, args.speech)
