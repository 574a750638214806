"""Compare the clinical measures with Praat's, and screen the same vowels saved in many ways.

It also prints the healthy ranges of the measures of speech.

examples:
  voxpost-tools evaluate measures
  voxpost-tools evaluate measures --only speech --count 70
"""

from argparse import ArgumentParser, Namespace

from voxpost_tools import corpus
from voxpost_tools.commands import _shared as shared
from voxpost_tools.simulation.held_out import is_held_out
from voxpost_tools.voice import agreement
from voxpost_tools.voice.held_sounds import letter, voice_rows
from voxpost_tools.voice.people import pvqd_people, spread_over

TABLES = ("vowel", "speech", "ranges", "copies", "limited", "pitch")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--count", type=int, default=60, help="voices to compare")
    parser.add_argument("--only", choices=TABLES, help="one of the tables")
    shared.add_job_options(parser)


@shared.job(count=1)
def run(args: Namespace) -> None:
    paths = [recording.path for recording in corpus.recordings(args.data, "voice/svd")]
    paths = paths[:: max(len(paths) // args.count, 1)][: args.count]
    aahs = (row for row in voice_rows(args.data) if letter(row) == "a")
    tables = {
        "vowel": lambda: agreement.praat_table(paths),
        "speech": lambda: agreement.speech_table(spread_over(pvqd_people(args.data), args.count)),
        "ranges": lambda: agreement.ranges_table(pvqd_people(args.data), args.data),
        "copies": lambda: agreement.copies_table(paths),
        "limited": lambda: agreement.limited_table(paths),
        "pitch": lambda: agreement.pitch_table([row.path for row in aahs if is_held_out(row)]),
    }
    for name in [args.only] if args.only else TABLES:
        print(tables[name](), end="\n\n", flush=True)
