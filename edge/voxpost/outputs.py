"""Writing a file so that it is whole or absent, and replaces nothing by accident."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from voxpost.errors import VoxpostError


@contextmanager
def new_file(path: Path, *, overwrite: bool = False, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place only if the block ends well."""
    check_target(path, overwrite=overwrite, inputs=inputs)
    target = path.resolve()
    draft = target.with_name(f".voxpost-{os.urandom(6).hex()}{path.suffix}")
    try:
        # A replaced file keeps its mode: someone may have made it private.
        draft.touch(mode=target.stat().st_mode & 0o777 if target.exists() else 0o666)
    except OSError as error:
        raise VoxpostError(f"{path}: cannot be written: {error.strerror}") from error
    try:
        yield draft
        _sync(draft)
        check_target(path, overwrite=overwrite)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_target(path: Path, *, overwrite: bool = False, inputs: Iterable[Path] = ()) -> None:
    """Refuse what `new_file` would refuse, so that a long job can fail before it starts."""
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise VoxpostError(f"{path}: is also the input; choose another name")
    if not path.is_file():
        raise VoxpostError(f"{path}: is not a plain file; give the name of a file to write")
    if not overwrite:
        raise VoxpostError(f"{path}: exists; choose another name, or pass --force to replace it")


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
