"""Write the whole store to one file, also while the service runs.

It holds the results, kept audio, fixtures, settings and calibration. The file
is read back and checked before it takes its name. `voxpost restore` merges it
into another store.

examples:
  voxpost backup /media/stick/hill-1.backup
  ssh hill-1 voxpost backup - > hill-1.backup
  voxpost backup --new-key clinic.key
  voxpost backup hill-1.backup --encrypt age1...
"""

import argparse
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from voxpost.base.errors import VoxpostError
from voxpost.base.outputs import new_file, sync
from voxpost.cli import console
from voxpost.cli.views.terminal import counted
from voxpost.report.exports import STANDARD_OUTPUT
from voxpost.settings.paths import database_path
from voxpost.store.backup import encryption, writing
from voxpost.store.backup.encryption import Encrypter
from voxpost.store.database import open_database
from voxpost.store.tally import tally_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    job = parser.add_mutually_exclusive_group(required=True).add_argument
    job("file", metavar="FILE", nargs="?", type=Path, help="the backup; - is standard output")
    job("--new-key", metavar="FILE", type=Path, help="make a secret key, and print its public key")
    keys = "to this public key of age or SSH, or to those in this file; may be repeated"
    parser.add_argument("--encrypt", metavar="KEY", action="append", help=keys)
    console.add_force_option(parser)
    console.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.new_key:
        public = encryption.make_key(args.new_key)
        console.emit({"file": str(args.new_key), "public_key": public}, public, as_json=args.json)
        return 0
    is_piped = args.file == STANDARD_OUTPUT
    if is_piped and args.json:
        raise VoxpostError("standard output can carry either the backup or --json")
    if is_piped and sys.stdout.isatty():
        raise VoxpostError("a backup is not text: send it to a file, and run ssh without -t")
    encrypter = Encrypter(args.encrypt) if args.encrypt else None
    with open_database(thorough=True) as database:
        head = writing.begin_snapshot(database)
        chunks = writing.chunks(database, head, writing.store_files(database))
        if is_piped:
            _write(chunks, sys.stdout.buffer, encrypter)
        else:
            _write_and_check(chunks, args.file, encrypter, overwrite=args.force)
        database.rollback()
    if not is_piped:
        record = {"file": str(args.file), "results": head.results, "device": head.device}
        text = f"Wrote {counted(head.results, 'result')} to {args.file}"
        text += ", encrypted, and read it back." if encrypter else ", and read it back."
        console.emit(record | {"encrypted": bool(encrypter)}, text, as_json=args.json)
    return 0


def _write(chunks: Iterable[bytes], file: IO[bytes], encrypter: Encrypter | None) -> None:
    if encrypter:
        encrypter.write(chunks, file)
    else:
        file.writelines(chunks)


def _write_and_check(
    chunks: Iterable[bytes], path: Path, encrypter: Encrypter | None, *, overwrite: bool
) -> None:
    from voxpost.store.backup.reading import Backup

    database = database_path()
    with new_file(path, overwrite=overwrite, inputs=[database, tally_path(database)]) as draft:
        with suppress(PermissionError):  # a USB stick's FAT has no modes
            draft.chmod(0o600)
        with draft.open("wb") as file:
            _write(chunks, file, encrypter)
        sync(draft)
        with draft.open("rb") as file:
            # Or it would be read from memory, and a failing stick would pass.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            if encrypter:
                encrypter.check(file, str(path))
            else:
                Backup(file, str(path)).check()
