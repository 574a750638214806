"""The one parallel map: on every core, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits

from voxpost.base.errors import VoxpostError
from voxpost.cli.console import with_progress

Task = TypeVar("Task")
Result = TypeVar("Result")

CONNECT_TIMEOUT_S = 10


@contextmanager
def workers(jobs: int = -1, dask_address: str | None = None) -> Iterator[None]:
    """Choose where `parallel_map` runs inside this block. Outside one it runs in this process."""
    if jobs < 1 and jobs != -1:
        raise VoxpostError("--jobs must be at least 1")
    with ExitStack() as stack:
        if dask_address:
            from distributed import Client

            try:
                stack.enter_context(Client(dask_address, timeout=CONNECT_TIMEOUT_S))
            except (OSError, ValueError) as error:
                raise VoxpostError(f"no Dask scheduler answers at {dask_address}") from error
        backend, options = ("dask", {}) if dask_address else ("loky", {"inner_max_num_threads": 1})
        stack.enter_context(joblib.parallel_config(backend, n_jobs=jobs, **options))
        yield


def parallel_map(
    function: Callable[[Task], Result], tasks: Sequence[Task], unit: str = "task"
) -> list[Result]:
    """Results in order. Give each task its own seed, so that they do not depend on the workers.

    Let each task load its own TFLite model: a Dask worker may run several tasks on threads.
    """
    calls = (joblib.delayed(function)(task) for task in tasks)
    with threadpool_limits(1):  # as in a worker, because BLAS rounds differently on more threads
        results: Iterator[Result] = joblib.Parallel(return_as="generator")(calls)
        return list(with_progress(results, len(tasks), unit))
