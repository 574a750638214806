"""Tracks and potential sources as ODAS's JSON.

The layout is that of ODAS's snk_tracks.c and snk_pots.c to the byte, because its clients do not
parse the stream: odas_web cuts it wherever a closing brace, a newline and an opening brace meet.
"""

import math
from collections.abc import Callable

from voxpost.base.timing import HOP_S, RATE
from voxpost.pipeline.events import TracksSnapshot

#: ODAS's usual step of 128 samples at 16 kHz.
FRAMES_PER_S = RATE // 128
SOURCES = 4
TRACK = '{{ "id": {}, "tag": "{}", "x": {:.3f}, "y": {:.3f}, "z": 0.000, "activity": {:.3f} }}'
POTENTIAL = '{{ "x": {:.3f}, "y": {:.3f}, "z": {:.3f}, "E": {:.3f} }}'

Sources = Callable[[TracksSnapshot], list[str]]


def tracked_sources(snapshot: TracksSnapshot) -> list[str]:
    """A track keeps its place in the list. An empty place has the id 0."""
    sources = [TRACK.format(0, "", 0, 0, 0)] * SOURCES
    for state in snapshot.tracks:
        x, y = _unit_vector(state.azimuth_deg)
        sources[state.slot] = TRACK.format(state.track, "dynamic", x, y, state.activity)
    return sources


def potential_sources(snapshot: TracksSnapshot) -> list[str]:
    """ODAS always gives four unit vectors, so the spare ones point up, with no energy."""
    found = [
        POTENTIAL.format(*_unit_vector(source.azimuth_deg), 0, source.energy)
        for source in snapshot.potential
    ]
    return found + [POTENTIAL.format(0, 0, 1, 0)] * (SOURCES - len(found))


def frames(snapshot: TracksSnapshot, sources: Sources, input_end_s: float) -> bytes:
    """The frames of the snapshot's hop. `timeStamp` counts them from 1, and skips a gap's."""
    listed = ",\n".join(f"        {source}" for source in sources(snapshot))
    rest = f',\n    "src": [\n{listed}\n    ]\n}}\n'
    # The pipeline fills out the input's last hop with silence.
    edges_s = snapshot.time_s - HOP_S, min(snapshot.time_s, input_end_s)
    done, last = (round(edge_s * RATE) * FRAMES_PER_S // RATE for edge_s in edges_s)
    return "".join(f'{{\n    "timeStamp": {n + 1}{rest}' for n in range(done, last)).encode()


def _unit_vector(azimuth_deg: float) -> tuple[float, float]:
    """In the array's plane: the elevation that aims the beam is no measurement."""
    return math.cos(math.radians(azimuth_deg)), math.sin(math.radians(azimuth_deg))
