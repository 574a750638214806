"""Figures, drawn without a display."""

from pathlib import Path
from typing import Any

from voxpost.base.outputs import new_file


def panels(rows: int, columns: int, **sharing: bool) -> tuple[Any, Any]:
    """A matplotlib figure and its (rows, columns) axes."""
    from matplotlib.figure import Figure

    figure = Figure((max(10, 3 * columns), 1 + 2.3 * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def save_figure(figure: Any, path: Path, *, overwrite: bool) -> None:
    with new_file(path, overwrite=overwrite) as draft:
        figure.savefig(draft, dpi=80)
