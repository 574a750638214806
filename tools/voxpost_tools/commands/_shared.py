"""The options and checks that the commands share."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import check_target
from voxpost.cli.console import add_force_option
from voxpost_tools.figures import save_figure
from voxpost_tools.parallel import workers
from voxpost_tools.studies import Findings

FIGURES = (".png", ".svg", ".pdf")


def add_data_option(parser: ArgumentParser) -> None:
    default = Path(os.environ.get("VOXPOST_DATA", "../shared/data"))
    about = "the folder of corpora (default: $VOXPOST_DATA, or ../shared/data)"
    parser.add_argument("--data", type=Path, default=default, metavar="FOLDER", help=about)


def add_job_options(parser: ArgumentParser) -> None:
    """For a command whose `run` is a `job`."""
    add_data_option(parser)
    parser.add_argument("--jobs", type=int, default=-1, help="processes (default: one a core)")
    parser.add_argument("--dask", metavar="ADDRESS", help="run on the Dask scheduler there")


def job(**least: int) -> Callable[[Callable[[Namespace], None]], Callable[[Namespace], int]]:
    """Decorates a command's `run`: checks the `least` value of options and any model's `--out`,
    then runs it on the workers.
    """

    def checked(run: Callable[[Namespace], None], args: Namespace) -> int:
        for name, limit in least.items():
            if getattr(args, name) < limit:
                raise VoxpostError(f"{flag(name)} must be at least {limit}")
        if "out" in args:
            check_output(args.out, args, (".tflite",))
            check_target(args.out.with_suffix(".md"), overwrite=args.force)
        # A cluster's workers have working folders of their own. A card shows what was typed.
        typed = Namespace(**vars(args))
        vars(args).update(
            {key: _absolute(value) for key, value in vars(typed).items()}, typed=typed
        )
        with workers(args.jobs, args.dask):
            run(args)
        return 0

    return lambda run: partial(checked, run)


def _absolute(value: object) -> object:
    if isinstance(value, list):
        return list(map(_absolute, value))
    return value.absolute() if isinstance(value, Path) else value


def add_training_options(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.tflite")
    add_job_options(parser)
    add_force_option(parser)


def add_study_options(
    parser: ArgumentParser, figure: str | None = None, *, scaled: bool = True
) -> None:
    if scaled:
        scales = ("quick", "small", "paper")
        parser.add_argument("--scale", choices=scales, default="small", help="default: small")
    about = f"where to draw the figure (default: {figure or 'nowhere'})"
    parser.add_argument("--figure", type=Path, default=figure, metavar="FILE.png", help=about)
    add_job_options(parser)
    add_force_option(parser)


def study_command(study: Callable[[Namespace], Findings]) -> Callable[[Namespace], int]:
    @job()
    def run(args: Namespace) -> None:
        check_output(args.figure, args)
        findings = study(args)
        print(*findings.report, sep="\n\n", flush=True)
        if args.figure:
            save_figure(findings.figure, args.figure, overwrite=args.force)
            print(f"\nwrote {args.figure}")

    return run


def check_output(path: Path | None, args: Namespace, suffixes: Sequence[str] = FIGURES) -> None:
    """Refuse, before a long job, an output that could not be written after it."""
    if path:
        if path.suffix not in suffixes or not path.parent.is_dir():
            endings = " or ".join(suffixes)
            raise VoxpostError(f"{path}: must end in {endings}, in a folder that exists")
        check_target(path, overwrite=args.force)


def corpora_if_present(args: Namespace) -> Path | None:
    return args.data if (args.data / "rooms").is_dir() else None


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
