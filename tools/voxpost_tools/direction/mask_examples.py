"""The mask network's examples: each bin's cues, and its votes for the talker and for rivals."""

from collections import deque
from typing import Any

import numpy as np

from voxpost.base.arrays import Array, Floats
from voxpost.direction.frontend import WINDOW_HOPS, FrontEnd, MaskNetwork
from voxpost.direction.geometry import leads_s
from voxpost.direction.spectra import BANDS_HZ, Spectra
from voxpost.kernels import spatial
from voxpost.kernels.spatial import MASK_SIZE, STEERED
from voxpost_tools.direction import examples
from voxpost_tools.direction.examples import Table, as_steps
from voxpost_tools.simulation.array_scenes import ArrayRoom, Place
from voxpost_tools.simulation.sources import Sources

#: More than this gains little against echoes, and is less forgiving of uneven microphones.
ECHO_SHARE = 0.8
#: The true bearing has to beat itself turned by these, and every place where a machine may stand.
#: The first two are equal and opposite: the mask network's loss finds the peak between them.
TURNS_DEG = (4, -4, 12, -12, 30, -30, 70, -70, 180)


class RecordingFrontEnd(FrontEnd):
    """Keeps the bins of its window, which the runtime sums away."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.window: deque[tuple[Floats, ...]] = deque(maxlen=WINDOW_HOPS)

    def add(self, spectra: Spectra) -> None:
        super().add(spectra)
        bins = self.bins
        self.window.append((bins.cues.copy(), bins.whitened.copy(), bins.phases.copy()))


def mask_rows(room: ArrayRoom, sources: Sources) -> list[Table]:
    layout, untrained = room.layout, MaskNetwork(np.zeros(MASK_SIZE, "f"), ECHO_SHARE)
    while True:  # until a scene is long enough to fill the window
        scene = examples.talker_scene(room, sources)
        *_, (front_end, _) = examples.feed(room, scene, untrained, RecordingFrontEnd)
        front_end.catch_up()
        if len(front_end.window) == WINDOW_HOPS:
            azimuths_deg, elevations_deg = _candidates_deg(scene.place, room.places)
            bins = _bins(front_end, leads_s(layout.positions_m, azimuths_deg, elevations_deg))
            return [{**bins, "errors_deg": layout.error_deg(azimuths_deg, azimuths_deg[0])}]


def _candidates_deg(talker: Place, places: list[Place]) -> Floats:
    """Azimuths and elevations: the talker's, then its rivals'."""
    turned = [(talker.azimuth_deg + turn, talker.elevation_deg) for turn in (0, *TURNS_DEG)]
    others = [(place.azimuth_deg, place.elevation_deg) for place in places if place is not talker]
    return np.array(turned + others).T


def _bins(front_end: RecordingFrontEnd, leads: Floats) -> Table:
    """The votes are each rival's lead over the talker, in the whitened beam and in GCC-PHAT."""
    cues, whitened, phases = map(np.concatenate, zip(*front_end.window, strict=True))
    response, count = front_end.mismatch.response, leads.shape[1]
    waves = np.exp(2j * np.pi * BANDS_HZ[STEERED, None, None] * leads).astype(np.complex64)
    waves *= response
    inverse = spatial.unpack_covariance(front_end.inverse)[STEERED]
    norms = np.sum((waves.conj() @ inverse) * waves, axis=2, keepdims=True).real.astype("f")
    beam = _steered(waves, whitened[..., STEERED]) / norms
    gcc = _steered(waves / np.abs(response), phases[..., STEERED]) / count**2
    powers = np.stack([beam, gcc]).transpose(0, 2, 3, 1) * (count / (count - 1))
    votes = powers[:, 1:] - powers[:, :1]
    # Each band has its own step, or the faint votes of the bass would round to nothing.
    steps = np.abs(votes).max(axis=(1, 2), keepdims=True) / 127 + 1e-9
    return {
        "cues": as_steps(cues.transpose(0, 2, 1).clip(-2, 2)),
        "votes": np.rint(votes / steps).astype(np.int8),
        "steps": steps[:, 0],
        "usable": front_end.steering.usable_bands[STEERED],
    }


def _steered(waves: Array, snapshots: Floats) -> Floats:
    """|a^H x|^2, shaped (bands, candidates, snapshots)."""
    summed = waves.conj() @ (snapshots[:, :, 0] + 1j * snapshots[:, :, 1]).transpose(2, 1, 0)
    return np.asarray(summed.real**2 + summed.imag**2)
