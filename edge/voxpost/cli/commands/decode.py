"""Turn an archive from `voxpost encode` back into audio.

A cut or damaged archive still gives all its intact parts, with silence for the rest. What is
missing is named, and the exit status is then 1.

example:
  voxpost decode talk.vxp talk.wav
"""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

from voxpost.audio.writing import audio_writer
from voxpost.cli import console
from voxpost.sparse.codec.decoder import Decoder
from voxpost.sparse.codec.packets import valid_packets

MOST_ERRORS_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, help="the archive")
    parser.add_argument("output", type=Path, help="its suffix chooses the format")
    console.add_force_option(parser)
    console.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    with args.input.open("rb") as archive:
        decoder = Decoder(archive, str(args.input))
        seconds = _write(decoder, archive, args)
    for loss in decoder.losses[:MOST_ERRORS_SHOWN]:
        console.print_error(f"{args.input}: {loss}")
    if (more := len(decoder.losses) - MOST_ERRORS_SHOWN) > 0:
        console.print_error(f"{args.input}: {more} more parts are missing; --json lists them all")
    record = {"file": str(args.input), "output": str(args.output), "seconds": round(seconds, 3)}
    missing = {"missing": [asdict(loss) for loss in decoder.losses]}
    console.emit(record | missing, f"{args.output}: {seconds:.1f} s", as_json=args.json)
    return int(bool(decoder.losses))


def _write(decoder: Decoder, archive: BinaryIO, args: argparse.Namespace) -> float:
    samples = 0
    with audio_writer(
        args.output, decoder.rate, subtype="FLOAT" if decoder.fine else None,
        processed=True, overwrite=args.force, inputs=[args.input],
    ) as writer:  # fmt: skip
        count = _count_packets(args.input) if archive.seekable() and sys.stderr.isatty() else None
        for block in console.with_progress(decoder.blocks(), count, "packet"):
            writer.write(block)
            samples += len(block)
    return samples / decoder.rate


def _count_packets(path: Path) -> int:
    """For the progress bar. It takes a hundredth of the time that decoding them does."""
    with path.open("rb") as archive:
        return sum(1 for _ in valid_packets(archive, str(path)))
