"""Score `voxpost encode` beside Opus at equal bit rates, by waveform SNR and PESQ.

example:
  voxpost-tools evaluate archive --kbps 8 16 32
"""

import argparse
from collections.abc import Callable

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.corpus import add_data_option, recordings
from voxpost_tools.denoising import peers, scores
from voxpost_tools.tables import markdown_table

CODECS = {"sparse codes": peers.through_sparse_codes, "Opus": peers.through_opus}
HEADER = ("codec", "kbit/s asked", "kbit/s in the files", "SNR dB", "PESQ")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kbps", type=float, nargs="+", default=[16])
    parser.add_argument("--corpus", default="speech/arctic")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    add_data_option(parser)


def run(args: argparse.Namespace) -> int:
    clips = [read_mono(row.path) for row in recordings(args.data, args.corpus)[:: args.every]]
    rows = (
        [name, f"{kbps:g}", *_figures(codec, clips, kbps)]
        for kbps in args.kbps
        for name, codec in CODECS.items()
    )
    print(markdown_table(HEADER, rows))
    return 0


def _figures(
    codec: Callable[[Floats, float], tuple[Floats, int]], clips: list[Floats], kbps: float
) -> list[str]:
    copies, sizes = zip(*(codec(clip, kbps) for clip in clips), strict=True)
    spent_kbps = 8 * sum(sizes) * RATE / sum(map(len, clips)) / 1000
    snr_db, pesq = (
        np.mean(list(map(score, clips, copies))) for score in (scores.snr_db, scores.wideband_pesq)
    )
    return [f"{spent_kbps:.1f}", f"{snr_db:.1f}", f"{pesq:.2f}"]
