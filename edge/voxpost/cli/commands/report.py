"""Write a one-page HTML report of a result, or a summary of a day or the site.

The page needs nothing else, opens in any browser, and prints on one sheet.
For a PDF, print it from the browser. With no arguments it is of the newest
result.

examples:
  voxpost report 12
  voxpost report --day today --site "Hill Clinic"
  voxpost report --day today --each -o reports
  ssh clinic-pi voxpost report --subject S-014 -o - > report.html
"""

import argparse
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from voxpost.base.errors import VoxpostError
from voxpost.base.garbage import without_collecting
from voxpost.cli import console, periods
from voxpost.report.exports import STANDARD_OUTPUT, check_output, private_file
from voxpost.report.measures import EARLIER_COLUMNS
from voxpost.report.result_page import Case, result_page
from voxpost.report.summary_page import SUMMARY_FIELDS, Tally, summary_page
from voxpost.settings.schema import load_settings
from voxpost.store import changes, queries
from voxpost.store.database import open_database
from voxpost.store.queries import Selection
from voxpost.store.subjects import clean_text
from voxpost.voice.screener import Screener

MAX_SITE_CHARACTERS = 60
NONE_MATCHES = "there is no such result; `voxpost results` lists them"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group().add_argument
    which("result", metavar="NUMBER", type=int, nargs="?", help="this result")
    which("--subject", metavar="CODE", help="this subject's newest result")
    which("--all", action="store_true", help="a summary of every result at this site")
    periods.add_period_options(parser.add_argument_group("a summary of some days"))
    option = parser.add_argument
    option("--each", action="store_true", help="in place of a summary, each result's own report")
    option("--technical", action="store_true", help="add a sheet with GSTS, echo and bearings")
    option(
        "--site", metavar="NAME", default="", help="printed at the top, in place of the device's"
    )
    where = "- is standard output; with --each, a folder"
    option("-o", "--output", metavar="FILE", type=Path, help=where)
    console.add_force_option(parser)
    console.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    selection = periods.selection(args)
    several = bool(args.all or selection.since or selection.until)
    if several and (args.result is not None or args.subject is not None):
        raise VoxpostError("ask either for one result, or for a summary of some days")
    if args.each and not (several or args.subject):
        raise VoxpostError("--each needs --day, --since, --until, --subject or --all")
    if args.output == STANDARD_OUTPUT and (args.json or args.each):
        raise VoxpostError("standard output can carry one page, and then no --json")
    args.site = clean_text(args.site, "the site's name", MAX_SITE_CHARACTERS)
    with open_database() as database:
        if args.each:
            return _write_each(database, selection, args)
        name, page = (_summary if several else _one_result)(database, selection, args)
    _write(args.output or Path(name), page, args)
    return 0


def _write(path: Path, page: str, args: argparse.Namespace) -> None:
    with private_file(path, overwrite=args.force) as file:
        file.write(page)
    if path != STANDARD_OUTPUT:
        console.emit({"file": str(path)}, f"Wrote {path}", as_json=args.json)


def _write_each(
    database: sqlite3.Connection, selection: Selection, args: argparse.Namespace
) -> int:
    """A report that exists is named and left, and the others are written."""
    results = queries.find_results(database, selection, fields=queries.BRIEF_FIELDS)
    if not (result_ids := [result["id"] for result in results]):
        raise VoxpostError(NONE_MATCHES)
    folder, screener, status = _folder(args.output or Path()), _screener(), 0
    for result_id in console.with_progress(result_ids, len(result_ids), "report"):
        try:
            check_output(path := folder / _name(result_id), overwrite=args.force)
        except VoxpostError as error:
            console.print_error(str(error))
            status = 1
        else:
            _write(path, _page(database, result_id, screener, args), args)
    return status


def _folder(path: Path) -> Path:
    if not path.is_dir() and (path.exists() or path.suffix.lower() in (".html", ".pdf")):
        raise VoxpostError(f"{path}: with --each, give the name of a folder")
    path.mkdir(0o700, parents=True, exist_ok=True)
    return path


@without_collecting()
def _summary(
    database: sqlite3.Connection, selection: Selection, args: argparse.Namespace
) -> tuple[str, str]:
    tally = Tally(queries.find_results(database, selection, fields=SUMMARY_FIELDS))
    if not tally.verdicts:
        raise VoxpostError("there is no result to summarise; `voxpost results` lists them")
    page = summary_page(tally, list(_comparisons(database, tally)), args.site)
    return f"summary-{'-to-'.join(tally.days)}.html", page


def _comparisons(database: sqlite3.Connection, tally: Tally) -> Iterator[changes.Comparison]:
    for subject, entry in tally.latest.items():
        yield changes.compare(changes.visits_up_to(database, subject, entry.id))


def _one_result(
    database: sqlite3.Connection, selection: Selection, args: argparse.Namespace
) -> tuple[str, str]:
    if (result_id := args.result) is None:
        result_id = queries.newest_result_id(database, selection)
    if result_id is None:
        raise VoxpostError(NONE_MATCHES)
    return _name(result_id), _page(database, result_id, _screener(), args)


def _name(result_id: int) -> str:
    """It has no subject code in it, so that it tells nothing in a listing."""
    return f"report-{result_id}.html"


def _page(
    database: sqlite3.Connection, result_id: int, screener: Screener, args: argparse.Namespace
) -> str:
    result = queries.load_result(database, result_id)
    visits = changes.visits_up_to(database, result["subject"], result_id)
    trusted = [visit.id for visit in visits[:-1] if visit.is_trusted][-EARLIER_COLUMNS:]
    case = Case(result, visits, [queries.load_result(database, each) for each in trusted])
    return result_page(case, screener, args.site or result["site"], technical=args.technical)


def _screener() -> Screener:
    return Screener(load_settings().screening.voice_model)
