"""Score `voxpost encode` beside Opus at equal bit rates, by waveform SNR and PESQ.

example:
  voxpost-tools evaluate archive --kbps 8 16 32
"""

from argparse import ArgumentParser, Namespace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.base.timing import RATE
from voxpost_tools.commands import _shared as shared
from voxpost_tools.corpus import recordings
from voxpost_tools.denoising import peers, scores
from voxpost_tools.parallel import parallel_map
from voxpost_tools.tables import markdown_table

CODECS = {"sparse codes": peers.through_sparse_codes, "Opus": peers.through_opus}
HEADER = ("codec", "kbit/s asked", "kbit/s in the files", "SNR dB", "PESQ")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--kbps", type=float, nargs="+", default=[16])
    parser.add_argument("--corpus", default="speech/arctic")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    shared.add_job_options(parser)


@shared.job(every=1)
def run(args: Namespace) -> None:
    paths, rows = [row.path for row in recordings(args.data, args.corpus)[:: args.every]], []
    for kbps, name in product(args.kbps, CODECS):
        by_file = parallel_map(partial(_score, name, kbps), paths, "file")
        kbit, seconds, snr_db, pesq = np.mean(by_file, axis=0)
        rows.append([name, f"{kbps:g}", f"{kbit / seconds:.1f}", f"{snr_db:.1f}", f"{pesq:.2f}"])
    print(markdown_table(HEADER, rows))


def _score(codec: str, kbps: float, path: Path) -> list[float]:
    copy, size_bytes = CODECS[codec](clip := read_mono(path), kbps)
    quality = scores.snr_db(clip, copy), scores.wideband_pesq(clip, copy)
    return [8 * size_bytes / 1000, len(clip) / RATE, *quality]
