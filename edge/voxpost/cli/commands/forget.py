"""Remove a subject's, or one result's, records and audio for good.

It shows what it found and asks before it removes anything. Then it names each
place that may hold a copy which it cannot clean. The exit status is 1 if it
found nothing or you said no, and 3 if it named such a place.

examples:
  voxpost forget --subject S-014
  voxpost forget --result 12 --yes
"""

import argparse
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import suppress

from voxpost.base.errors import VoxpostError
from voxpost.cli import console
from voxpost.cli.views.results import whose_and_when
from voxpost.cli.views.terminal import YELLOW, counted, labelled, paragraph, typed
from voxpost.service.client import Client, NotRunningError
from voxpost.store import forgetting
from voxpost.store.database import open_database, scrub
from voxpost.store.forgetting import RemainingCopy, SubjectData
from voxpost.store.queries import load_result

COPIES_REMAIN = 3
LISTED_RESULTS = 10
COLUMN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    whose = parser.add_mutually_exclusive_group(required=True)
    whose.add_argument("--subject", metavar="CODE", help="everything under this code")
    whose.add_argument("--result", metavar="NUMBER", type=int, help="this result alone")
    parser.add_argument("--yes", action="store_true", help="do not ask first")
    console.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    with open_database() as database:
        if data := _find(database, args):
            _confirm(database, data, args)
            _stop_session(data)
            data = _find(database, args)  # a take may have come while the question stood
            forgetting.erase(database, data)
        copies = [*forgetting.other_copies(), *forgetting.stray_vowels(database)]
    record = {
        "results": data.result_ids,
        "vowel_files": len(data.vowels),
        "fixtures": [path.stem for path in data.fixtures],
        "copies": [{"path": str(copy.path), "reason": copy.reason} for copy in copies],
    }
    console.show(record, _outcome(data, copies), as_json=args.json)
    return 1 if not data else COPIES_REMAIN if copies else 0


def _find(database: sqlite3.Connection, args: argparse.Namespace) -> SubjectData:
    if args.subject is None:
        data = forgetting.data_of_result(database, args.result)
    else:
        data = forgetting.data_of_subject(database, args.subject)
    if not data:
        scrub(database)  # an earlier run may have been stopped between deleting and scrubbing
    return data


def _confirm(database: sqlite3.Connection, data: SubjectData, args: argparse.Namespace) -> None:
    if args.yes:
        return
    if not sys.stdin.isatty():
        raise VoxpostError(f"this would remove {_inventory(data)}; add --yes to go ahead")
    question = paragraph(f"Remove {_inventory(data)} for good? Type yes:")
    print(*_found(database, data), question, sep="\n", end=" ", file=sys.stderr, flush=True)
    with suppress(EOFError):
        if typed(None) in ("y", "yes"):
            return
    raise VoxpostError("nothing was removed")


def _found(database: sqlite3.Connection, data: SubjectData) -> Iterator[str]:
    """Whose they are, so that a mistyped number shows in time."""
    for result_id in data.result_ids[-LISTED_RESULTS:]:
        yield labelled("Result", whose_and_when(load_result(database, result_id)), COLUMN)
    for path in data.fixtures:
        yield labelled("Fixture", path.stem, COLUMN)


def _stop_session(data: SubjectData) -> None:
    with suppress(NotRunningError):
        session = Client().status()["session"]
        if session and session["result"] in data.result_ids:
            Client().request("session", action="stop")


def _inventory(data: SubjectData) -> str:
    results, vowels = counted(len(data.result_ids), "result"), len(data.vowels)
    return (
        f"{results}, {counted(vowels, 'kept vowel')} and {counted(len(data.fixtures), 'fixture')}"
    )


def _outcome(data: SubjectData, copies: list[RemainingCopy]) -> str:
    done = f"Removed {_inventory(data)}." if data else "Found nothing to remove."
    lines = [paragraph(done)]
    if copies:
        lines.append(paragraph("These may hold a copy. Look, and delete them yourself:", YELLOW))
        lines += [labelled("", f"{copy.path}: {copy.reason}", 2) for copy in copies]
    if data:
        lines.append("Reports, exports and backups that you made are yours to delete.")
    return "\n".join(lines)
