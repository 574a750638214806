"""Measure Voxpost beside its peers, in one run and on one thread.

Each peer's answer is checked before it is timed.

example:
  voxpost-tools bench omp
"""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

from voxpost.base.errors import VoxpostError
from voxpost.cli import console
from voxpost_tools.bench import suites
from voxpost_tools.bench.measure import Options, Row
from voxpost_tools.commands._shared import add_data_option
from voxpost_tools.tables import markdown_table

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]
HEADER = ("work", "unit", "Voxpost", "beside", "its figure", "ratio", "note")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suites", nargs="*", help=f"of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="small sizes and few repeats")
    parser.add_argument("--scenes", type=Path, metavar="FOLDER", help="scenes of known bearing")
    add_data_option(parser)
    console.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    if unknown := sorted(set(args.suites) - set(SUITES)):
        raise VoxpostError(f"there is no benchmark `{unknown[0]}`; choose from {', '.join(SUITES)}")
    options = Options(args.data, args.quick, args.scenes)
    return max(_report(name, options, args.json) for name in args.suites or SUITES)


def _report(name: str, options: Options, as_json: bool) -> int:
    from threadpoolctl import threadpool_limits

    suite = import_module(f"{suites.__name__}.{name}")
    try:
        with threadpool_limits(1):
            rows = list(suite.run(options))
    except VoxpostError as error:
        console.print_error(f"{name}: {error}")
        return 1
    if as_json:
        for row in rows:
            console.emit({"suite": name, **row._asdict()}, "", as_json=True)
    else:
        print(f"## {name}\n\n{markdown_table(HEADER, map(_cells, rows))}\n", flush=True)
    return 0


def _cells(row: Row) -> tuple[str, ...]:
    theirs = "" if row.theirs is None else _figure(row.theirs)
    ratio = f"{row.theirs / row.ours:.2f}x" if row.theirs is not None and row.ours else ""
    return row.work, row.unit, _figure(row.ours), row.peer, theirs, ratio, row.note


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
