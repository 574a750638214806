"""List, export or correct the stored results.

With no number, it lists the results that match. With a number, it shows that
result and its takes; there it can also give the result a subject, an age or
symptoms, or discard a take.

examples:
  voxpost results --day today --verdict refer
  voxpost results --since 2027-03-01 --csv march.csv
  voxpost results --takes --csv takes.csv
  voxpost results 12 --assign S-014 --age 54
"""

import argparse
import sqlite3
import sys
from itertools import chain
from pathlib import Path

from voxpost.base.errors import VoxpostError
from voxpost.base.garbage import without_collecting
from voxpost.base.tables import batches_of, json_lines
from voxpost.cli import console, options, periods, person_options
from voxpost.cli.views import results as result_view
from voxpost.cli.views.terminal import counted, paragraph
from voxpost.report.exports import (
    STANDARD_OUTPUT,
    refuse_two_on_standard_output,
    write_csv,
    write_json_lines,
)
from voxpost.report.take_table import TAKE_COLUMNS, take_rows
from voxpost.store import queries
from voxpost.store.changes import comparison_of
from voxpost.store.database import open_database, scrub, transaction
from voxpost.store.queries import BRIEF_FIELDS, FIELDS, Selection

SCREENFUL = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", metavar="NUMBER", type=int, nargs="?", help="one result")
    console.add_json_option(parser)
    listing = parser.add_argument_group("listing and exporting")
    option = listing.add_argument
    option("--subject", metavar="CODE", help="this subject's")
    periods.add_period_options(listing)
    option("--verdict", type=str.lower, choices=queries.VERDICTS, help="with this verdict")
    option("--last", metavar="N", type=options.number_from(1, 999_999), help="only the newest N")
    option("--all", action="store_true", help=f"on a terminal, list more than {SCREENFUL}")
    target = listing.add_mutually_exclusive_group().add_argument
    target(
        "--csv", metavar="FILE", type=Path, help="export for a spreadsheet; - is standard output"
    )
    target("--jsonl", metavar="FILE", type=Path, help="export as JSON Lines")
    option("--takes", action="store_true", help="export a row for each take, not for each result")
    replacing = "replace an existing output file, or a result's subject"
    parser.add_argument("--force", action="store_true", help=replacing)
    changing = parser.add_argument_group("correcting one result")
    changing.add_argument("--assign", metavar="CODE", help="give it this subject")
    person_options.add_person_options(changing)
    changing.add_argument("--discard", metavar="TAKE", type=int, help="leave this take out")


def run(args: argparse.Namespace) -> int:
    selection = periods.selection(args, args.verdict)
    changing = person_options.person(args, args.assign) or args.discard is not None
    if args.result is None and changing:
        raise VoxpostError("say which result to change, as in `voxpost results 12 --assign S-014`")
    if args.result is not None and (selection != Selection() or args.csv or args.jsonl):
        raise VoxpostError("give either a result's number or filters; --assign sets its subject")
    if args.takes and not (args.csv or args.jsonl):
        raise VoxpostError("--takes needs --csv FILE or --jsonl FILE")
    with open_database() as database, without_collecting():
        if changing:
            _amend(database, args)
        if args.result is not None:
            result = queries.load_result(database, args.result)
            page = result_view.result_page(result, comparison_of(database, result))
            console.show(result, page, as_json=args.json)
        elif args.csv or args.jsonl:
            _export(database, selection, args)
        else:
            _list(database, selection, args)
    return 0


def _export(database: sqlite3.Connection, selection: Selection, args: argparse.Namespace) -> None:
    path = args.csv or args.jsonl
    refuse_two_on_standard_output(args.csv, as_json=args.json)
    last = args.last and int(args.last)
    noun, columns = ("take", TAKE_COLUMNS) if args.takes else ("result", FIELDS)
    if args.takes:
        results = queries.find_results(database, selection, last)
        batches = batches_of(take_rows(database, results), columns)
    else:
        batches = queries.find_batches(database, selection, last)
    if args.csv:
        count = write_csv(batches, columns, path, overwrite=args.force)
    else:
        count = write_json_lines(batches, path, overwrite=args.force)
    if path != STANDARD_OUTPUT:
        text = f"Wrote {counted(count, noun)} to {path}"
        console.emit({"file": str(path), f"{noun}s": count}, text, as_json=args.json)


def _list(database: sqlite3.Connection, selection: Selection, args: argparse.Namespace) -> None:
    brief = sys.stdout.isatty() and not (args.all or args.json)
    last = int(args.last) if args.last else SCREENFUL if brief else None
    batches = queries.find_batches(database, selection, last, FIELDS if args.json else BRIEF_FIELDS)
    if args.json:
        sys.stdout.writelines(chain.from_iterable(map(json_lines, batches)))
    elif total := queries.count_results(database, selection):
        several = queries.count_devices(database, selection) > 1
        sys.stdout.writelines(result_view.result_table(batches, with_devices=several))
        if last and total > last:
            print(f"The newest {last} of {total}." + " --all lists them all." * (not args.last))
    else:
        print(paragraph("No result matches." if selection != Selection() else "No results yet."))


def _amend(database: sqlite3.Connection, args: argparse.Namespace) -> None:
    # Imported here, so that a listing does not wait for numpy and the model.
    from voxpost.service.client import service_status
    from voxpost.settings.schema import load_settings
    from voxpost.store import amending
    from voxpost.voice.screener import Screener

    person, session = (
        person_options.person(args, args.assign),
        (service_status() or {}).get("session"),
    )
    if session and session["result"] == args.result:
        raise VoxpostError(f"result {args.result} is under way; finish or stop its session first")
    with transaction(database):
        before = queries.load_result(database, args.result)
        amending.set_person(database, before, person, reassign=args.force)
        if args.discard is not None:
            amending.discard_take(database, args.result, args.discard)
            amending.settle(database, args.result, Screener(load_settings().screening.voice_model))
    if (args.assign and before["subject"]) or (args.notes is not None and before["notes"]):
        # The old words would stay in the file's free space, where `forget` finds no result.
        scrub(database)
