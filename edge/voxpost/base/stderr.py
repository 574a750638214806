"""Silences C libraries that write to standard error and have no switch for that."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Otherwise a second thread could take the null device for the usual stream, and restore that.
_redirecting = threading.RLock()


@contextmanager
def quiet_stderr() -> Iterator[None]:
    """It affects the whole process, so keep the block short."""
    with _redirecting, Path(os.devnull).open("wb") as nowhere, os.fdopen(os.dup(2), "wb") as usual:
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(usual.fileno(), 2)
