"""The options for audio that has no header."""

import argparse

from voxpost.audio.files import MAX_CHANNELS, MAX_RATE, MIN_RATE
from voxpost.audio.raw import CODINGS, Coding, RawFormat
from voxpost.base.errors import VoxpostError

#: ALSA's S24_LE has four bytes and FFmpeg's s24le three, so neither name is taken.
_BY_SPELLING = {name.replace("_", ""): coding for name, coding in CODINGS.items()} | {
    "F32LE": CODINGS["FLOAT_LE"]
}


def add_raw_options(parser: argparse.ArgumentParser, *, output: bool = True) -> None:
    names = ", ".join(CODINGS)
    option = parser.add_argument_group("raw PCM", f"FORMAT is one of {names}.").add_argument
    option("--raw", metavar="FORMAT", type=_coding, help="the input has no header")
    option("--rate", metavar="HZ", type=int, help="its sample rate")
    option("--channels", metavar="N", type=int, help="its interleaved channels")
    if output:
        option("--raw-output", metavar="FORMAT", type=_coding, help="write audio with no header")


def raw_format(args: argparse.Namespace) -> RawFormat | None:
    """Nothing is assumed, because samples read in the wrong format can still look like sound."""
    given = [value is not None for value in (args.raw, args.rate, args.channels)]
    if not any(given):
        return None
    if not all(given):
        raise VoxpostError("raw input needs all three of --raw, --rate and --channels")
    if not MIN_RATE <= args.rate <= MAX_RATE:
        raise VoxpostError(f"--rate must be from {MIN_RATE} to {MAX_RATE} Hz")
    if not 1 <= args.channels <= MAX_CHANNELS:
        raise VoxpostError(f"--channels must be from 1 to {MAX_CHANNELS}")
    return RawFormat(args.raw, args.rate, args.channels)


def _coding(text: str) -> Coding:
    if coding := _BY_SPELLING.get(text.upper().replace("_", "")):
        return coding
    raise argparse.ArgumentTypeError(f"must be one of {', '.join(CODINGS)}")
