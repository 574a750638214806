"""Python's search for cycles, which a job that makes millions of tuples pays for."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collecting() -> Iterator[None]:
    """For a job that makes no cycles. It saves up to a fifth of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
