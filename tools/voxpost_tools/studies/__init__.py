"""The three papers' studies, and the options and report that they share."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voxpost.base.outputs import check_target, new_file
from voxpost.cli import console
from voxpost_tools import corpus, parallel
from voxpost_tools.tables import markdown_table

SCALES = ("quick", "small", "paper")


@dataclass(frozen=True)
class Findings:
    """`claims` pairs each claim of the paper with what was measured. `figure` is matplotlib's."""

    tables: Sequence[str]
    claims: Sequence[tuple[str, str]]
    figure: Any


def add_study_options(parser: argparse.ArgumentParser, figure_name: str) -> None:
    parser.add_argument("--scale", choices=SCALES, default="small", help="default: small")
    parser.add_argument(
        "--figure", type=Path, default=Path(figure_name), help="default: %(default)s"
    )
    corpus.add_data_option(parser)
    parallel.add_worker_options(parser)
    console.add_force_option(parser)


def run_study(study: Callable[[Path, str], Findings], args: argparse.Namespace) -> int:
    check_target(args.figure, overwrite=args.force)
    with parallel.workers(args.jobs, args.dask):
        findings = study(args.data, args.scale)
    claims = markdown_table(("the paper's claim", "measured"), findings.claims)
    print(*findings.tables, claims, sep="\n\n")
    with new_file(args.figure, overwrite=args.force) as draft:
        findings.figure.savefig(draft, dpi=80)
    print(f"\nwrote {args.figure}")
    return 0


def panels(rows: int, columns: int) -> tuple[Any, Any]:
    """A figure and its (rows, columns) axes."""
    from matplotlib.figure import Figure

    figure = Figure((max(10, 3 * columns), 1 + 2.3 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)
