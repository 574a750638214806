"""Child processes that cannot outlive their test."""

import subprocess
from contextlib import contextmanager


@contextmanager
def running(command, **options):
    """Like Popen, which would wait for ever for a child that a failed test has left running."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        except BaseException:
            process.kill()
            raise
