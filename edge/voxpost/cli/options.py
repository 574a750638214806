"""Options that several of the operator's commands share."""

import argparse
import math
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from voxpost.base.errors import VoxpostError
from voxpost.store.queries import Selection

DAYS_AGO = {"today": 0, "yesterday": 1}
YEARS = range(1970, 3000)


def add_card_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("with no service running")
    choice = group.add_mutually_exclusive_group()
    choice.add_argument("--board", metavar="NAME", help="a shipped board")
    choice.add_argument("--array", metavar="FILE", type=Path, help="a TOML file of positions")
    group.add_argument("--device", metavar="PCM", help="an ALSA device, in place of the board's")


def add_person_options(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument("--age", metavar="YEARS", type=float, dest="age_years", help="their age")
    parser.add_argument("--sex", metavar="f|m", help="chooses the report's healthy ranges")
    parser.add_argument("--notes", metavar="TEXT", help="printed on the report")


def person(args: argparse.Namespace, subject: str | None) -> dict[str, Any]:
    given = {"subject": subject, "age_years": args.age_years, "sex": args.sex, "notes": args.notes}
    return {key: value for key, value in given.items() if value is not None}


def add_period_options(parser: "argparse._ActionsContainer") -> None:
    option = parser.add_argument
    option("--day", metavar="DAY", type=_day, help="today, yesterday, or a date like 2027-03-14")
    option("--since", metavar="DAY", type=_day, help="from this day on")
    option("--until", metavar="DAY", type=_day, help="up to and including this day")


def selection(args: argparse.Namespace, verdict: str | None = None) -> Selection:
    if args.day and (args.since or args.until):
        raise VoxpostError("give either --day, or --since and --until")
    since, until = args.day or args.since, args.day or args.until
    if since and until and since > until:
        raise VoxpostError(f"--since {since} is after --until {until}")
    return Selection(args.subject, since, until, verdict)


def number_from(lowest: float, highest: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not lowest <= (value := float(text)) <= highest:
            raise argparse.ArgumentTypeError(f"must be from {lowest:g} to {highest:g}")
        return value

    return number


def bearing(text: str) -> float:
    return number_from(-360, 360)(text) % 360


def _day(text: str) -> date:
    if (word := text.strip().lower()) in DAYS_AGO:
        return date.today() - timedelta(days=DAYS_AGO[word])
    try:
        if (day := date.fromisoformat(word)).year in YEARS:
            return day
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is no day; write year-month-day, like 2027-03-14")
