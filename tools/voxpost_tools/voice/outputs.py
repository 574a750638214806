"""Refusing, before a long job, an output that could not be written after it."""

from pathlib import Path

from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import check_target


def check_output(path: Path, suffix: str, *, overwrite: bool) -> None:
    if path.suffix != suffix or not path.parent.is_dir():
        raise VoxpostError(f"{path}: must end in {suffix}, in a folder that exists")
    check_target(path, overwrite=overwrite)


def check_model_output(path: Path, *, overwrite: bool) -> None:
    check_output(path, ".tflite", overwrite=overwrite)
    check_target(path.with_suffix(".md"), overwrite=overwrite)
