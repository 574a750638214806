"""Compare the clinical measures with Praat's, and screen the same vowels saved in many ways.

example:
  voxpost-tools evaluate measures
"""

from argparse import ArgumentParser, Namespace

from voxpost_tools import corpus
from voxpost_tools.commands import _shared as shared
from voxpost_tools.voice import agreement


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--count", type=int, default=60, help="recordings of voice/svd to use")
    shared.add_job_options(parser)


@shared.job(count=1)
def run(args: Namespace) -> None:
    paths = [recording.path for recording in corpus.recordings(args.data, "voice/svd")]
    paths = paths[:: max(len(paths) // args.count, 1)][: args.count]
    print(agreement.praat_table(paths), end="\n\n", flush=True)
    print(agreement.copies_table(paths))
