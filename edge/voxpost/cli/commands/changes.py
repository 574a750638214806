"""List who is worse or better than at their earlier visits, and who is overdue.

Each subject's latest result is compared with their own earlier ones, and the
worst come first. A change counts only if it is larger than a change of room
and take can cause. The voice's own variation from day to day is not allowed
for.

examples:
  voxpost changes
  voxpost changes --since 2027-03-01 --csv changes.csv
  voxpost changes --overdue --every 120
"""

import argparse
import sqlite3
import sys
from collections.abc import Iterable
from pathlib import Path

from voxpost.base.garbage import without_collecting
from voxpost.base.tables import batches_of, json_lines
from voxpost.cli import console, options, periods
from voxpost.cli.views.changes import changes_text
from voxpost.cli.views.terminal import counted
from voxpost.report.exports import STANDARD_OUTPUT, export_csv, refuse_two_on_standard_output
from voxpost.settings import clock
from voxpost.store import changes
from voxpost.store.changes import Comparison, Schedule
from voxpost.store.database import open_database
from voxpost.store.queries import midnight_s
from voxpost.store.subjects import known_spelling

EVERY_DAYS = 183


def add_arguments(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("--subject", metavar="CODE", help="only this subject")
    option(
        "--since", metavar="DAY", type=periods.parse_day, help="only those seen from this day on"
    )
    every = f"a subject is overdue after so many days (default {EVERY_DAYS})"
    option("--every", metavar="DAYS", type=options.number_from(1), default=EVERY_DAYS, help=every)
    option("--overdue", action="store_true", help="only the overdue, even after a single visit")
    option("--all", action="store_true", help="also name those who are the same")
    option("--csv", metavar="FILE", type=Path, help="write a table; - is standard output")
    console.add_force_option(parser)
    console.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    refuse_two_on_standard_output(args.csv, as_json=args.json)
    with without_collecting():
        return _list(args)


def _list(args: argparse.Namespace) -> int:
    schedule = Schedule(clock.now(), args.every)
    with open_database() as database:
        comparisons = _comparisons(database, args, schedule)
    if not (args.csv or args.json):
        everyone = args.all or args.subject is not None
        _write_at_once(changes_text(comparisons, schedule, everyone, args.overdue))
        return 0
    listed = (each for each in comparisons if each.change or args.overdue)
    records = (changes.as_record(each, schedule) for each in listed)
    if not args.csv:
        for batch in batches_of(records, changes.COLUMNS):
            _write_at_once(json_lines(batch))
        return 0
    count = export_csv(records, changes.COLUMNS, args.csv, overwrite=args.force)
    if args.csv != STANDARD_OUTPUT:
        text = f"Wrote {counted(count, 'subject')} to {args.csv}"
        console.emit({"file": str(args.csv), "subjects": count}, text, as_json=args.json)
    return 0


def _write_at_once(lines: Iterable[str]) -> None:
    """A terminal, or an unbuffered pipe, would cost a system call for each line."""
    sys.stdout.write("".join(lines))


def _comparisons(
    database: sqlite3.Connection, args: argparse.Namespace, schedule: Schedule
) -> list[Comparison]:
    subject = None if args.subject is None else known_spelling(database, args.subject)
    subjects = changes.subjects_visits(database, subject)
    if args.since:
        since_s = midnight_s(args.since)
        subjects = (visits for visits in subjects if visits[-1].recorded_at >= since_s)
    comparisons = sorted(map(changes.compare, subjects), key=changes.worst_first)
    return [each for each in comparisons if not args.overdue or schedule.is_overdue(each)]
