"""Backing up devices of 4,000 sessions each, and gathering 5 and 25 of them in one store."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from voxpost.base.errors import VoxpostError
from voxpost.store.database import open_database
from voxpost_tools.bench.measure import Options, Row, command_cost
from voxpost_tools.simulation.stores import fill_store


def run(options: Options) -> Iterator[Row]:
    devices, each = (5, 200) if options.quick else (25, 4000)
    with tempfile.TemporaryDirectory() as folder:
        backups = [Path(folder, f"{device}.backup") for device in range(devices)]
        for device, backup in enumerate(backups):
            with (
                tempfile.TemporaryDirectory() as state,
                patch.dict(os.environ, VOXPOST_STATE=state),
            ):
                fill_store(each, f"D{device}", seed=device)
                rows = _measure("`backup`", f"{each:,} results", "backup", backup)
            yield from rows if device == 0 else ()
        for count in (devices // 5, devices):
            with (
                tempfile.TemporaryDirectory() as state,
                patch.dict(os.environ, VOXPOST_STATE=state),
            ):
                note = f"{count} devices, {count * each:,} results"
                yield from _measure("`restore`", note, "restore", *backups[:count])
                if count == devices:
                    yield from _measure("`restore` again", note, "restore", *backups)
                with open_database() as database:
                    if (
                        database.execute("SELECT count(*) FROM results").fetchone()[0]
                        != count * each
                    ):
                        raise VoxpostError("the gathered store is not whole")


def _measure(work: str, note: str, *arguments: object) -> list[Row]:
    cost = command_cost(*arguments)
    return [
        Row(work, "s of CPU", cost.cpu_s, note=note),
        Row(work, "MiB at its peak", cost.peak_mib, note=note),
    ]
