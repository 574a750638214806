"""Take the noise out of a recording of speech.

It needs no sample of the noise. The output has the input's rate, channels and length, and is
aligned with it. A pipe is denoised as it arrives.

examples:
  voxpost denoise noisy.wav clean.wav
  arecord -f S16_LE -r 16000 -t wav | voxpost denoise - - | aplay
"""

import argparse
from contextlib import AbstractContextManager
from pathlib import Path

from voxpost.audio.files import AudioFile
from voxpost.audio.raw import CODINGS
from voxpost.cli import console
from voxpost.cli.audio_out import WriteAudio, audio_outlet
from voxpost.cli.outlets import Write, blocking_outlet, whole_file
from voxpost.cli.raw_options import add_raw_options, raw_format
from voxpost.cli.targets import check_apart, printing_beside, target
from voxpost.sparse.denoiser import denoise_channels, load_model

_KEPT_CODINGS = {
    **dict.fromkeys(("PCM_24", "PCM_32"), CODINGS["S24_3LE"]),
    **dict.fromkeys(("FLOAT", "DOUBLE"), CODINGS["FLOAT_LE"]),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("input", type=Path, help="an audio file, or - for a pipe")
    option("output", type=target, help="a file, whose suffix is its format; or - or a FIFO")
    option("--model", type=Path, help="from `voxpost-tools train denoiser`")
    console.add_force_option(parser)
    console.add_json_option(parser)
    add_raw_options(parser)


def run(args: argparse.Namespace) -> int:
    check_apart([args.output], args.input)
    model = load_model(args.model)
    with AudioFile(args.input, raw_format(args)) as audio, _output(audio, args) as write:
        blocks = console.audio_progress(audio.blocks(audio.rate), audio.seconds, audio.rate)
        for block in denoise_channels(blocks, audio.channels, audio.rate, model):
            write(block)
    seconds = audio.frames_read / audio.rate
    record = {"file": str(args.input), "output": args.output.name, "seconds": round(seconds, 3)}
    if args.json or args.output.kind != "stdout":  # a filter is silent
        with printing_beside([args.output]):
            console.emit(record, f"{args.output}: {seconds:.1f} s, denoised", as_json=args.json)
    return 0


def _output(audio: AudioFile, args: argparse.Namespace) -> AbstractContextManager[WriteAudio]:
    def outlet(header: bytes) -> AbstractContextManager[Write]:
        if args.output.kind == "file":
            return whole_file(args.output.path, header, args.force, [args.input])
        return blocking_outlet(args.output, header)

    coding = _KEPT_CODINGS.get(audio.subtype, CODINGS["S16_LE"])
    return audio_outlet(
        args.output, audio.rate, audio.channels, outlet=outlet, file_subtype=coding.subtype,
        stream_coding=coding, raw=args.raw_output, overwrite=args.force, inputs=[args.input],
    )  # fmt: skip
