"""Pack a recording into a small archive of sparse codes.

The archive keeps one waveform at its own sample rate: the strongest channel, plus any that has a
talker of its own. For listening alone, Opus sounds better at the same size.

examples:
  voxpost encode talk.wav talk.vxp
  voxpost encode talk.wav exact.vxp --snr 40
"""

import argparse
from pathlib import Path

from voxpost.audio.files import AudioFile
from voxpost.base.outputs import new_file
from voxpost.cli import console
from voxpost.sparse.codec.downmix import Downmix
from voxpost.sparse.codec.encoder import Encoder, Target

_FINE_SUBTYPES = ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, help="an audio file, or - for a WAV stream")
    parser.add_argument("output", type=Path, help="the archive, usually NAME.vxp")
    target = parser.add_mutually_exclusive_group()
    target.add_argument(
        "--kbps", type=float, default=Target.kbps, help=f"the most kbit/s (default: {Target.kbps})"
    )
    target.add_argument("--snr", type=float, metavar="DB", help="or the least SNR, in dB")
    console.add_force_option(parser)
    console.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    target = Target(args.kbps, args.snr)
    with (
        AudioFile(args.input) as audio,
        new_file(args.output, overwrite=args.force, inputs=[args.input]) as draft,
        draft.open("wb") as archive,
    ):
        encoder = Encoder(audio.rate, target, fine=audio.subtype in _FINE_SUBTYPES)
        blocks = console.audio_progress(audio.blocks(audio.rate), audio.seconds, audio.rate)
        downmix = Downmix(audio.rate, audio.channels)
        archive.writelines(encoder.encode(downmix.blocks(blocks)))
    figures = {"seconds": encoder.seconds, "kbps": encoder.kbps, "snr_db": encoder.snr_db}
    record = {"file": str(args.input), "output": str(args.output)}
    rounded = {name: value and round(value, 3) for name, value in figures.items()}
    summary = _summary(args.output, encoder) + _source(downmix.kept, audio.channels)
    console.emit(record | rounded, summary, as_json=args.json)
    return 0


def _summary(output: Path, encoder: Encoder) -> str:
    quality = "" if encoder.snr_db is None else f", SNR {encoder.snr_db:.1f} dB"
    return f"{output}: {encoder.seconds:.1f} s at {encoder.kbps:.1f} kbit/s{quality}"


def _source(kept: int, channels: int) -> str:
    if channels == 1:
        return ""
    used = kept if kept > 1 else "the strongest"
    return f", from {used} of {channels} channels"
