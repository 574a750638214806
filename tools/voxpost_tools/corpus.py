"""The public corpora that the shipped models are trained and measured on."""

import csv
from pathlib import Path
from typing import NamedTuple

from voxpost.base.errors import VoxpostError

CREDITS = {
    "voice/svd": "Saarbruecken Voice Database, by Manfred Puetzer and William J. Barry, Institute "
    "of Phonetics, Saarland University (doi:10.5281/zenodo.16874898), CC BY 4.0.",
    "voice/pvqd": "Perceptual Voice Qualities Database, by Patrick R. Walden, with its clinicians' "
    "ratings (doi:10.17632/9dz247gnyb.4), CC BY 4.0.",
    "air": "Aachen Impulse Response database, by M. Jeub, M. Schaefer and P. Vary (2009), MIT.",
    "micirp": "Microphone Impulse Response Project, by Xaudia, CC BY-SA 4.0.",
    "whisper": "Whisper-tiny, by OpenAI (A. Radford, J. W. Kim, T. Xu, G. Brockman, C. McLeavey "
    "and I. Sutskever 2022), MIT in its repository and Apache 2.0 on its model page.",
    "speech/librispeech": "LibriSpeech, by Vassil Panayotov, Guoguo Chen, Daniel Povey and Sanjeev "
    "Khudanpur (ICASSP 2015), read by LibriVox volunteers, CC BY 4.0.",
    "speech/emodb": "Berlin Database of Emotional Speech, by F. Burkhardt, A. Paeschke, M. Rolfes, "
    "W. Sendlmeier and B. Weiss (Interspeech 2005), CC0 1.0.",
    "noise/ms_snsd": "Noises of the Microsoft Scalable Noisy Speech Dataset, by C. K. A. Reddy, "
    "E. Beyrami, J. Pool, R. Cutler, S. Srinivasan and J. Gehrke (Interspeech 2019) and Freesound "
    "contributors, CC0 (inferred).",
    "noise/speech_commands": "Background noises of Speech Commands, by Pete Warden and Google "
    "(2017), CC BY 4.0.",
    "speechocean": "speechocean762, by Junbo Zhang and others (Interspeech 2021) and SpeechOcean, "
    "free for commercial and other use.",
    "esc50": "The CC0 and CC BY clips of ESC-50, by Karol J. Piczak (ACM Multimedia 2015) and the "
    "Freesound contributors whom its LICENSE file names clip by clip.",
}


class Recording(NamedTuple):
    """A row of a corpus's manifest. `columns` holds all of it, as text."""

    path: Path
    corpus: str
    speaker: str
    columns: dict[str, str]


def recordings(data: Path, *names: str) -> list[Recording]:
    """The recordings of some corpora, such as `speech/librispeech`."""
    found = []
    for name in names:
        manifest = data / name / "manifest.csv"
        if not manifest.is_file():
            raise VoxpostError(f"{manifest}: not found; give the folder of corpora with --data")
        with manifest.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        found += [Recording(data / name / r["file"], name, r.get("speaker", ""), r) for r in rows]
    return found
