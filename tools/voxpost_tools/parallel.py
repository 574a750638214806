"""The one parallel map: on every core, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import joblib

from voxpost.base.errors import VoxpostError
from voxpost.cli.console import with_progress

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_TIMEOUT_S = 10


@contextmanager
def workers(jobs: int = -1, dask_address: str | None = None) -> Iterator[None]:
    """Choose where `parallel_map` runs inside this block. Outside one it runs in this process."""
    if not jobs:
        raise VoxpostError("--jobs cannot be 0")
    with ExitStack() as stack:
        if dask_address:
            from distributed import Client

            try:
                client = stack.enter_context(Client(dask_address, timeout=CONNECT_TIMEOUT_S))
            except OSError as error:
                raise VoxpostError(f"no Dask scheduler answers at {dask_address}") from error
            client.run(_set_profiling, False)
            stack.callback(client.run, _set_profiling, True)
        stack.enter_context(joblib.parallel_config("dask" if dask_address else "loky", n_jobs=jobs))
        yield


def parallel_map(
    function: Callable[[Task], Result], tasks: Sequence[Task], unit: str = "task"
) -> list[Result]:
    """Results in order. Give each task its own seed, so that they do not depend on the workers.

    Let each task load its own TFLite model: a Dask worker may run several tasks on threads.
    """
    calls = (joblib.delayed(function)(task) for task in tasks)
    results: Iterator[Result] = joblib.Parallel(return_as="generator")(calls)
    return list(with_progress(results, len(tasks), unit))


def _set_profiling(on: bool, dask_worker: Any) -> None:
    """Dask's profiler briefly keeps a task's dead frames alive. LiteRT then finds a second
    reference to its interpreter, and refuses to run.
    """
    if profiler := dask_worker.periodic_callbacks.get("profile"):
        (profiler.start if on else profiler.stop)()
