"""Take the noise out of a recording of speech.

It needs no sample of the noise. The output has the input's rate, channels and length, and is
aligned with it. Never screen denoised audio: denoising removes what screening listens for.

example:
  voxpost denoise noisy.wav clean.wav
"""

import argparse
from pathlib import Path

from voxpost.audio.files import AudioFile
from voxpost.audio.writing import audio_writer
from voxpost.cli import console
from voxpost.sparse.denoiser import denoise_channels, load_model

_KEPT_SUBTYPES = {"PCM_24": "PCM_24", "PCM_32": "PCM_24", "FLOAT": "FLOAT", "DOUBLE": "FLOAT"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, help="an audio file, or - for a WAV stream")
    parser.add_argument("output", type=Path, help="its suffix chooses the format")
    parser.add_argument("--model", type=Path, help="from `voxpost-tools train denoiser`")
    console.add_force_option(parser)
    console.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    with AudioFile(args.input) as audio:
        _denoise(audio, args)
    seconds = audio.frames_read / audio.rate
    record = {"file": str(args.input), "output": str(args.output), "seconds": round(seconds, 3)}
    console.emit(record, f"{args.output}: {seconds:.1f} s, denoised", as_json=args.json)
    return 0


def _denoise(audio: AudioFile, args: argparse.Namespace) -> None:
    model = load_model(args.model)
    blocks = console.audio_progress(audio.blocks(audio.rate), audio.seconds, audio.rate)
    with audio_writer(
        args.output, audio.rate, audio.channels, subtype=_KEPT_SUBTYPES.get(audio.subtype),
        overwrite=args.force, inputs=[args.input],
    ) as writer:  # fmt: skip
        for block in denoise_channels(blocks, audio.channels, audio.rate, model):
            writer.write(block)
