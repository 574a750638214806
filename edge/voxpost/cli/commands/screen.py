"""Screen recordings of a held "aah" for a voice disorder.

Each file gets a verdict (typical, refer, unsure or rejected), the probability of a disorder and the
reason. Several vowels in one file give their median. This screens; it does not diagnose.

    voxpost screen vowel.wav recordings/
    arecord -d 5 -r 16000 -f S16_LE | voxpost screen - --json
"""

import argparse
from functools import partial
from pathlib import Path

from voxpost.audio.files import AudioFile
from voxpost.base.errors import VoxpostError
from voxpost.cli import console
from voxpost.cli.batch import Record, run_batch
from voxpost.cli.views.terminal import labelled
from voxpost.voice.recording import screen_audio
from voxpost.voice.screener import OLDEST_YEARS, Screener

LAYOUTS = {
    "duration_s": "{:.1f} s",
    "pitch_hz": "{:.0f} Hz",
    "cpps_db": "CPPS {:.1f} dB",
    "hnr_db": "HNR {:.1f} dB",
    "jitter_percent": "jitter {:.2f}%",
    "shimmer_percent": "shimmer {:.1f}%",
    "snr_db": "SNR {:.0f} dB",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a file, a folder, or - for a pipe"
    )
    parser.add_argument("--age", type=float, metavar="YEARS", help="under 16 gets no verdict")
    parser.add_argument("--model", type=Path, metavar="FILE", help="a model of your own")
    console.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.age is not None and not 0 <= args.age <= OLDEST_YEARS:
        raise VoxpostError(f"--age takes years from 0 to {OLDEST_YEARS}, not {args.age:g}")
    job = partial(_screen, Screener(args.model), args.age)
    return run_batch(args.files, job, _as_text, as_json=args.json)


def _screen(screener: Screener, age_years: float | None, path: Path) -> Record:
    with AudioFile(path) as audio:
        blocks = console.audio_progress(audio.mono_blocks(audio.rate), audio.seconds, audio.rate)
        screening = screen_audio(screener, audio, blocks, age_years)
    return screening.as_dict() | {"model": screener.model_id}


def _as_text(record: Record) -> str:
    heading = f"{record['file']}: {record['verdict']}"
    if record["probability"] is not None:
        heading += f" (probability of a disorder {record['probability']:.2f})"
    known = [text.format(record[key]) for key, text in LAYOUTS.items() if record[key] is not None]
    paragraphs = [record["reason"], ", ".join(known[:4]), ", ".join(known[4:])]
    return "\n".join([heading, *(labelled("", text, 2) for text in paragraphs if text)])
