"""`screen --manifest`: every listed recording scored, and a result for each subject and date.

Without --store the results are made in a store that is never saved, so they are the same.
"""

import argparse
import os
import sqlite3
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from functools import partial
from typing import cast

from voxpost.base.errors import VoxpostError, describe
from voxpost.base.outputs import check_target
from voxpost.cli import console
from voxpost.cli.batch import parallel_outcomes
from voxpost.cli.listed_files import Scored, score_listed
from voxpost.cli.views.screening import manifest_summary, visit_text
from voxpost.cli.views.terminal import counted, paragraph
from voxpost.report.exports import (
    STANDARD_OUTPUT,
    check_output,
    export_csv,
    refuse_two_on_standard_output,
)
from voxpost.settings.schema import load_settings
from voxpost.store import migrations, recorder
from voxpost.store.connection import connect_to
from voxpost.store.database import StoreError, open_database
from voxpost.store.importing import Importer, Plan, lend_details, source_digest
from voxpost.store.manifest import Manifest, Recording, read_manifest
from voxpost.store.queries import FIELDS, Record, load_result
from voxpost.voice.screener import Screener

#: They would name a result that no store holds.
OF_THE_STORE = ("id", "uuid", "device", "device_number")


def run_manifest(args: argparse.Namespace) -> int:
    """Returns the exit status: 1 if any row was left out."""
    if args.csv:
        _check_table(args)
    manifest, settings = read_manifest(args.manifest, args.dates), load_settings()
    screener = Screener(args.model or settings.screening.voice_model)
    keep_audio = args.store and settings.screening.keep_vowels
    with _database(manifest, store=args.store) as database:
        provenance = recorder.file_provenance(settings, screener)
        run = _Run(args, Importer(database, screener, provenance, keep_audio=keep_audio))
        run.name_faults(manifest)
        job = partial(score_listed, screener, keep_audio)
        records = [_record(database, plan, run) for plan in run.stored_plans(manifest, job)]
    if args.csv:
        export_csv(records, FIELDS, args.csv, overwrite=args.force)
    run.sum_up(records)
    return int(run.faults > 0)


class _Run:
    """Carries on past a bad row, and counts it."""

    def __init__(self, args: argparse.Namespace, importer: Importer) -> None:
        self.args, self._importer = args, importer
        self.faults = 0

    def name_faults(self, manifest: Manifest) -> None:
        if manifest.unused_columns:
            self._remark(f"these columns are not used: {', '.join(manifest.unused_columns)[:300]}")
        for fault in manifest.faults:
            self._fault(fault)

    def stored_plans(
        self, manifest: Manifest, job: Callable[[Recording], Scored]
    ) -> Iterator[Plan]:
        """Each visit that has a result, once that is committed."""
        digests = dict(self._digests(manifest))
        subjects = [self._importer.plan(visits, digests) for visits in manifest.subjects]
        wanted = [each for plans in subjects for plan in plans for each in plan.new.values()]
        outcomes = iter(console.with_progress(parallel_outcomes(job, wanted), len(wanted), "file"))
        for plans in subjects:
            scored = {each: next(outcomes) for plan in plans for each in plan.new.values()}
            if self._store(plans, scored):
                yield from filter(self._has_result, plans)
        next(outcomes, None)  # ends the bar and the pool

    def sum_up(self, records: Sequence[Record]) -> None:
        if self.faults:
            self._remark(f"{counted(self.faults, 'fault')}; the other rows are done")
        if not (self.args.json or self.args.csv == STANDARD_OUTPUT):
            print(paragraph(manifest_summary(records, self.args.csv, stored=self.args.store)))

    def _digests(self, manifest: Manifest) -> Iterator[tuple[Recording, str]]:
        listed = [each for visits in manifest.subjects for v in visits for each in v.recordings]
        first_lines: dict[str, int] = {}
        repeats = []
        for recording in console.with_progress(listed, len(listed), "file"):
            try:
                yield recording, (digest := source_digest(recording))
            except OSError as error:
                self._fault(f"line {recording.line}: {describe(error)}")
                continue
            if (first := first_lines.setdefault(digest, recording.line)) != recording.line:
                repeats.append(f"lines {first} and {recording.line} hold the same recording")
        if repeats:
            self._remark(repeats[0] + f", as do {len(repeats) - 1} more" * (len(repeats) > 1))

    def _store(self, plans: Sequence[Plan], scored: dict[Recording, Scored]) -> bool:
        for recording, outcome in scored.items():
            if outcome.fault:
                self._fault(f"line {recording.line}: {outcome.fault}")
        try:
            self._importer.store(plans, {each: s.takes for each, s in scored.items() if s.takes})
        except StoreError:
            raise
        except VoxpostError as error:
            self._fault(f"{plans[0].visit.subject} is left out: {error}")
            return False
        return True

    def _has_result(self, plan: Plan) -> bool:
        for remark in plan.remarks:
            self._remark(f"line {plan.visit.recordings[0].line}: {remark}")
        return plan.result_id is not None

    def _fault(self, words: str) -> None:
        self.faults += 1
        self._remark(words)

    def _remark(self, words: str) -> None:
        with _clear_of_the_bar():
            console.print_error(f"{self.args.manifest}: {words}")


def _check_table(args: argparse.Namespace) -> None:
    refuse_two_on_standard_output(args.csv, as_json=args.json)
    if args.csv != STANDARD_OUTPUT:
        check_target(args.csv, overwrite=True, inputs=[args.manifest])
        if not os.access(args.csv.absolute().parent, os.W_OK):
            raise VoxpostError(f"{args.csv}: its folder is missing, or cannot be written")
    check_output(args.csv, overwrite=args.force)


@contextmanager
def _database(manifest: Manifest, *, store: bool) -> Iterator[sqlite3.Connection]:
    if store:
        with open_database(create=True) as database:
            yield database
        return
    with suppress(StoreError), open_database() as stored:
        lend_details(stored, manifest.subjects)
    with closing(connect_to(":memory:")) as database:
        migrations.create(database)
        yield database


def _record(database: sqlite3.Connection, plan: Plan, run: _Run) -> Record:
    """Prints it too."""
    args, record = run.args, load_result(database, plan.result_id or 0)
    record["rejected"] = _rejected_files(record.pop("takes"))
    record["stored"] = plan.outcome if args.store else None
    if not args.store:
        record |= dict.fromkeys(OF_THE_STORE)
    if args.csv != STANDARD_OUTPUT:
        with _clear_of_the_bar():
            console.emit(record, visit_text(record), as_json=args.json)
    return record


def _rejected_files(takes: Sequence[Record]) -> list[Record]:
    """Those with no usable take, each with its last reason."""
    used = {(take["task"], take["file"]) for take in takes if take["verdict"] != "rejected"}
    last = {(take["task"], take["file"]): take for take in takes if not take["discarded"]}
    keys = ("task", "file", "cause", "reason")
    return [{key: take[key] for key in keys} for file, take in last.items() if file not in used]


def _clear_of_the_bar() -> AbstractContextManager[object]:
    """A line that is printed meanwhile would be written over the progress bar."""
    if not sys.stderr.isatty():
        return nullcontext()
    from tqdm import tqdm

    return cast(AbstractContextManager[object], tqdm.external_write_mode())
