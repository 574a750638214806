"""A narrow-band spectrogram, in which a voice's harmonics show as separate lines."""

import base64
import struct
import zlib

import numpy as np

from voxpost.base.arrays import Array, Floats, decibels
from voxpost.base.timing import RATE
from voxpost.report.markup import Markup, tag
from voxpost.report.plotting import chart, label, line
from voxpost.voice.gsts import pre_emphasise

WINDOW_SAMPLES = 768  # 48 ms
FFT_SIZE = 1024
COLUMNS = 400
TOP_HZ = 4000
RANGE_DB = 55.0


def spectrogram(samples: Floats) -> Markup:
    picture = base64.b64encode(_png(_shades(samples))).decode()
    place = {"x": 26, "y": 6, "width": 310, "height": 98, "preserveAspectRatio": "none"}
    return chart(
        340,
        120,
        "Narrow-band spectrogram",
        tag("image", href=f"data:image/png;base64,{picture}", **place),
        line("axis", [(26, 6), (26, 104), (336, 104)]),
        *(label(str(k), 22, 107 - 98 * k * 1000 / TOP_HZ, "end") for k in range(TOP_HZ // 1000)),
        label("kHz", 23, 11, "end"),
        label("0", 26, 117),
        label(f"{len(samples) / RATE:.1f} s", 336, 117, "end"),
    )


def _shades(samples: Floats) -> Array:
    """(rows, columns) of grey, with the highest frequency first and the loudest darkest."""
    starts = np.linspace(0, len(samples) - WINDOW_SAMPLES, COLUMNS).astype(int)
    frames = pre_emphasise(samples)[starts[:, None] + np.arange(WINDOW_SAMPLES)]
    spectra = np.fft.rfft(frames * np.hanning(WINDOW_SAMPLES), FFT_SIZE)
    levels_db = decibels(np.abs(spectra[:, : TOP_HZ * FFT_SIZE // RATE]) ** 2).T[::-1]
    shades: Array = (np.minimum((levels_db.max() - levels_db) / RANGE_DB, 1) * 255).astype(np.uint8)
    return shades


def _png(shades: Array) -> bytes:
    """8-bit grey. The device has no image library, and this is all of PNG that it needs."""
    rows, columns = shades.shape
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", columns, rows, 8, 0, 0, 0, 0),
        b"IDAT": zlib.compress(np.pad(shades, ((0, 0), (1, 0))).tobytes()),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in chunks.items()
    )
