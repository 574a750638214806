"""Write a one-page HTML report of a result, or a summary of a day or the site.

The page needs nothing else, opens in any browser, and prints on one sheet.
With no arguments it is of the newest result.

examples:
  voxpost report 12
  voxpost report --day today --site "Hill Clinic"
  ssh clinic-pi voxpost report --subject S-014 -o - > report.html
"""

import argparse
import sqlite3
from pathlib import Path

from voxpost.base.errors import VoxpostError
from voxpost.cli import console, periods
from voxpost.report.exports import STANDARD_OUTPUT, private_file
from voxpost.report.result_page import result_page
from voxpost.report.summary_page import Tally, summary_page
from voxpost.settings.schema import load_settings
from voxpost.store.database import open_database
from voxpost.store.queries import Selection, find_results, load_result
from voxpost.store.subjects import clean_text
from voxpost.voice.screener import Screener

MAX_SITE_CHARACTERS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group().add_argument
    which("result", metavar="NUMBER", type=int, nargs="?", help="this result")
    which("--subject", metavar="CODE", help="this subject's newest result")
    which("--all", action="store_true", help="a summary of every result at this site")
    periods.add_period_options(parser.add_argument_group("a summary of some days"))
    parser.add_argument("--site", metavar="NAME", default="", help="printed at the top")
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, help="- is standard output")
    console.add_force_option(parser)
    console.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    selection = periods.selection(args)
    summary = bool(args.all or selection.since or selection.until)
    if summary and (args.result is not None or args.subject is not None):
        raise VoxpostError("ask either for one result, or for a summary of some days")
    if args.json and args.output == STANDARD_OUTPUT:
        raise VoxpostError("standard output can carry either the page or --json")
    site = clean_text(args.site, "the site's name", MAX_SITE_CHARACTERS)
    with open_database() as database:
        if summary:
            name, page = _summary(database, selection, site)
        else:
            name, page = _one_result(database, args.result, selection, site)
    path = args.output or Path(f"{name}.html")
    with private_file(path, overwrite=args.force) as file:
        file.write(page)
    if path != STANDARD_OUTPUT:
        console.emit({"file": str(path)}, f"Wrote {path}", as_json=args.json)
    return 0


def _summary(database: sqlite3.Connection, selection: Selection, site: str) -> tuple[str, str]:
    if not (tally := Tally(find_results(database, selection))).verdicts:
        raise VoxpostError("there is no result to summarise; `voxpost results` lists them")
    return f"summary-{'-to-'.join(tally.days)}", summary_page(tally, site)


def _one_result(
    database: sqlite3.Connection, result_id: int | None, selection: Selection, site: str
) -> tuple[str, str]:
    """The file's name has no subject code in it, so that it tells nothing in a listing."""
    if result_id is None:
        if not (newest := next(find_results(database, selection, last=1), None)):
            raise VoxpostError("there is no such result; `voxpost results` lists them")
        result_id = newest["id"]
    result = load_result(database, result_id)
    subject = result["subject"]
    history = list(find_results(database, Selection(subject))) if subject else []
    screener = Screener(load_settings().screening.voice_model)
    return f"report-{result_id}", result_page(result, history, screener, site)
