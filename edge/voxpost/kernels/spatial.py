"""The direction stage's work on every bin. src/bands.h describes the layouts."""

from typing import Any

import numpy as np

from voxpost.base.arrays import Array, Floats
from voxpost.base.errors import VoxpostError
from voxpost.kernels import native
from voxpost.kernels.fft import fft_tables

BANDS, BINS_PER_BAND, FRAMES = 64, 4, 6
SNAPSHOTS = FRAMES * BINS_PER_BAND
FRAME_SAMPLES = 2 * BANDS * BINS_PER_BAND
STEP_SAMPLES = FRAME_SAMPLES // 2
MAX_MICROPHONES = 16
#: Added to each bin's power. White noise 120 dB below full scale has about this much.
SILENT_POWER = 2e-10
#: The widest vector reads this far past a row of samples.
SPARE_SAMPLES = 8

CUES, CONTEXT_CUES, MEMORY_ROWS = 20, 4, 11
#: The inputs and outputs of each layer of the mask network: see src/mask.h.
MASK_LAYERS = {
    "first": (CUES, 16), "second": (16, 8), "last": (8, 2), "summary": (64, 24),
    "by_frame": (48, 16), "by_band": (48, 16), "by_time": (48, 16), "advice": (16, 8),
}  # fmt: skip
MASK_SIZE = sum((inputs + 1) * outputs for inputs, outputs in MASK_LAYERS.values())
#: A frame's summary is made from the means of these groups of bands.
MASK_GROUP_EDGES = (1, 5, 13, 29, 61)

#: The VAD's features: those with a row for each bin of a band, and all.
VAD_BIN_ROWS, VAD_ROWS = 36, 40

STEERED = slice(1, 61)
STEERED_BANDS, DIRECTION_BLOCK, STEERED_KINDS, MAPS = 60, 8, 4, 9


class ArraySpectra:
    """Hann frames that overlap by half, so each hop's first frame starts in the hop before."""

    def __init__(self, microphones: int) -> None:
        self._count = _microphones(microphones, least=1)
        padded = np.zeros(((FRAMES + 1) * STEP_SAMPLES + SPARE_SAMPLES, microphones), np.float32)
        self._samples = padded[:-SPARE_SAMPLES]
        half_window = (np.hanning(FRAME_SAMPLES + 1)[:-1] / 2).astype(np.float32)
        self._inputs = native.pointer(padded), microphones, native.pointer(half_window)
        self._started = False

    def follow(self, hop: Floats) -> None:
        """Let the next hop follow this one, which is not transformed."""
        self._samples[-STEP_SAMPLES:], self._started = hop[-STEP_SAMPLES:], True

    def __call__(self, hop: Floats) -> tuple[Floats, Floats]:
        """The snapshots, and rows of mean power: each snapshot's, each bin's, the band's."""
        samples = self._samples
        # Starting from the first sample, not from zero, keeps a DC offset from making a click.
        samples[:STEP_SAMPLES] = samples[-STEP_SAMPLES:] if self._started else hop[0]
        samples[STEP_SAMPLES:] = hop
        self._started = True
        snapshots = np.empty((SNAPSHOTS, self._count, 2, BANDS), np.float32)
        power = np.empty((SNAPSHOTS + BINS_PER_BAND + 1, BANDS), np.float32)
        outputs = native.pointer(snapshots), native.pointer(power)
        native.kernel("array_spectra")(*self._inputs, *fft_tables(FRAME_SAMPLES), *outputs)
        return snapshots, power


def band_covariance(snapshots: Floats, weights: "Floats | None" = None) -> Floats:
    """The weighted sum of x x^H in each band, packed as (microphones, microphones, bands)."""
    count = _microphones(snapshots.shape[1], least=1)
    out = np.empty((count, count, BANDS), np.float32)
    native.kernel("band_covariance")(
        checked_pointer(snapshots, SNAPSHOTS, count, 2, BANDS),
        native.ffi.NULL if weights is None else checked_pointer(weights, SNAPSHOTS, BANDS),
        count,
        native.pointer(out),
    )
    return out


def unpack_covariance(packed: Floats) -> Array:
    """Hermitian matrices, (bands, microphones, microphones), from the kernels' packing."""
    stacked = packed.transpose(2, 0, 1)
    above = np.triu(stacked + 1j * stacked.transpose(0, 2, 1), 1)
    hermitian: Array = above + above.conj().transpose(0, 2, 1) + stacked * np.eye(len(packed))
    return hermitian


def pack_covariance(hermitian: Array) -> Floats:
    packed = np.triu(hermitian.real) - np.tril(hermitian.imag, -1)
    return np.ascontiguousarray(packed.transpose(1, 2, 0), np.float32)


def vad_features(
    snapshots: tuple[Floats, Floats],
    power: Floats,
    levels: tuple[Floats, Floats, Floats],
    covariances: tuple[Floats, Floats],
    peak: float,
) -> Floats:
    """The rows that src/texture.h lists. Each tuple has this hop's, and then the last hop's or the
    background's, or both."""
    count = _microphones(len(covariances[0]), least=1)
    rows = np.empty((VAD_ROWS, BANDS), np.float32)
    native.kernel("vad_features")(
        *[checked_pointer(hop, SNAPSHOTS, count, 2, BANDS) for hop in snapshots],
        checked_pointer(power, FRAMES, BINS_PER_BAND, BANDS),
        *[checked_pointer(level, BINS_PER_BAND, BANDS) for level in levels],
        *[checked_pointer(packed, count, count, BANDS) for packed in covariances],
        count,
        peak,
        native.pointer(rows),
    )
    return rows


class BinCues:
    """Describes the bins of consecutive hops. Each call overwrites the arrays."""

    def __init__(self, microphones: int) -> None:
        self._count = _microphones(microphones)
        self._memory = np.zeros((MEMORY_ROWS, BANDS), np.float32)
        self._whitened = np.zeros((SNAPSHOTS + BINS_PER_BAND, microphones, 2, BANDS), np.float32)
        self.whitened = self._whitened[BINS_PER_BAND:]
        self.phases = np.zeros_like(self.whitened)
        self.cues = np.zeros((SNAPSHOTS, CUES, BANDS), np.float32)
        outputs = (self._memory, self._whitened, self.phases, self.cues)
        self._outputs = [native.pointer(array) for array in outputs]

    def restart(self, band_power: Floats) -> None:
        """Measure the next hop's onsets against this power."""
        self._memory[:] = np.log2(band_power)
        self._memory[-1] = np.log2(band_power[STEERED].mean())
        self._whitened[-BINS_PER_BAND:] = 0

    def describe(
        self, snapshots: Floats, power: Floats, inverse: Floats, room: Floats, gains: Floats
    ) -> None:
        count = self._count
        native.kernel("bin_cues")(
            checked_pointer(snapshots, SNAPSHOTS, count, 2, BANDS),
            checked_pointer(power, FRAMES, BINS_PER_BAND, BANDS),
            checked_pointer(inverse, count, count, BANDS),
            checked_pointer(room, BINS_PER_BAND + CONTEXT_CUES, BANDS),
            checked_pointer(gains, count),
            count,
            *self._outputs,
        )


def bin_masks(cues: Floats, layers: Floats) -> Floats:
    """(2, snapshots, bands): each bin's weight in the whitened beam and in GCC-PHAT."""
    weights = np.empty((2, SNAPSHOTS, BANDS), np.float32)
    native.kernel("bin_masks")(
        checked_pointer(cues, SNAPSHOTS, CUES, BANDS),
        checked_pointer(layers, MASK_SIZE),
        native.pointer(weights),
    )
    return weights


def steering_table(leads_s: Floats, bands_hz: Floats) -> Floats:
    """What `steer` needs, from (directions, microphones) leads and the steered bands' centres."""
    first, second = np.triu_indices(leads_s.shape[1], 1)
    lags_s = (leads_s[:, first] - leads_s[:, second]).reshape(-1, DIRECTION_BLOCK, len(first))
    turns = bands_hz[:, None, None] * lags_s.transpose(0, 2, 1)[:, None]
    phases = (2 * np.pi * turns).astype(np.float32)
    return np.ascontiguousarray(np.stack([np.cos(phases), np.sin(phases)], axis=3))


def steer(table: Floats, covariances: Floats, response: Array) -> Floats:
    """The (9, 2, directions) maps that src/steering.h lists. `response` is complex64."""
    count, blocks = _microphones(len(response)), len(table)
    pairs = count * (count - 1) // 2
    scratch = np.empty((pairs + 1, STEERED_KINDS, 2, BANDS), np.float32)
    maps = np.empty((MAPS, 2, blocks * DIRECTION_BLOCK), np.float32)
    native.kernel("steer")(
        checked_pointer(table, blocks, STEERED_BANDS, pairs, 2, DIRECTION_BLOCK),
        blocks * DIRECTION_BLOCK,
        checked_pointer(covariances, STEERED_KINDS, count, count, BANDS),
        checked_pointer(response.view(np.float32), 2 * count),
        count,
        native.pointer(scratch),
        native.pointer(maps),
    )
    return maps


def scale_maps(steered: Floats, order: Array) -> tuple[Floats, list[float]]:
    """`steer`'s maps as the network takes them, and their peaks. `order` holds int32 directions."""
    directions = len(order)
    if directions % DIRECTION_BLOCK:
        raise VoxpostError(f"{directions} directions do not make whole blocks")
    maps, peaks = np.empty((MAPS, directions), np.float32), native.ffi.new("float[]", MAPS)
    native.kernel("scale_maps")(
        checked_pointer(steered, MAPS, 2, directions // 2),
        native.pointer(order),
        directions,
        native.pointer(maps),
        peaks,
    )
    return maps, list(peaks)


def _microphones(count: int, least: int = 2) -> int:
    if not least <= count <= MAX_MICROPHONES:
        raise VoxpostError(f"this needs {least} to {MAX_MICROPHONES} microphones, not {count}")
    return count


def checked_pointer(array: Array, *shape: int) -> Any:
    if array.shape != shape or array.dtype.char != "f":
        raise VoxpostError(f"expected float32 {shape}, not {array.dtype} {array.shape}")
    return native.pointer(array)
