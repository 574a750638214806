"""Meetings: a second of a room's background, then several people who all talk at once."""

from typing import NamedTuple

import numpy as np

from voxpost.audio.geometry import degrees_apart
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.direction.geometry import Layout, unit_vectors
from voxpost_tools.corpus import Recording
from voxpost_tools.simulation.draws import Random, Source
from voxpost_tools.simulation.levels import amplitude, unit_rms
from voxpost_tools.simulation.microphones import self_noise
from voxpost_tools.simulation.mounts import Mount
from voxpost_tools.simulation.rooms import Room, reverberate
from voxpost_tools.simulation.sources import Sources, load_voice

LEAD_SAMPLES, TALK_SAMPLES = RATE, 6 * RATE
LEVEL, HISS_DB, LEVEL_SPREAD_DB = 0.03, -30, 5
#: Seats are this far apart or more. A line has only half the circle to seat them in.
APART_DEG, LINE_APART_DEG = 60, 30


class Meeting(NamedTuple):
    #: (samples, microphones)
    samples: Floats
    azimuths_deg: Floats
    #: (talkers, samples): each alone, echo included, as microphone 0 hears them.
    alone: Floats


class MeetingRoom:
    """RT60 0.3 to 0.8 s, with seats 1 to 3 m away and level with the array."""

    def __init__(self, rng: Random, positions_m: Floats, *, mounted: bool = False) -> None:
        self._rng, self._layout = rng, Layout(positions_m)
        self._room = Room(rng, positions_m, rng.uniform(0.3, 0.8))
        self._mount = Mount(rng, positions_m) if mounted else None

    def meeting(self, voices: list[Floats], machine: Floats | None, snr_db: float = 10) -> Meeting:
        """The voices begin after the lead. A machine runs throughout, `snr_db` below one voice."""
        rng, seats_deg = self._rng, self._seats_deg(len(voices) + (machine is not None))
        heard = [
            self._heard(np.pad(voice, (LEAD_SAMPLES, 0)), seat_deg)
            * amplitude(LEVEL_SPREAD_DB * rng.uniform(-0.5, 0.5))
            for voice, seat_deg in zip(voices, seats_deg, strict=False)
        ]
        samples = np.sum(heard, axis=0) + self_noise(rng, heard[0].shape, HISS_DB)
        if machine is not None:
            samples += amplitude(-snr_db) * self._heard(machine, seats_deg[-1])
        alone = np.array([each[:, 0] for each in heard])
        return Meeting(LEVEL * samples, seats_deg[: len(voices)], LEVEL * alone)

    def _seats_deg(self, count: int) -> Floats:
        layout = self._layout
        circle_deg, least_deg = (180, LINE_APART_DEG) if layout.ambiguous else (360, APART_DEG)
        while True:
            seats_deg = (layout.axis_deg + self._rng.uniform(0, circle_deg, count)) % 360
            apart_deg = degrees_apart(seats_deg[:, None], seats_deg) + 360 * np.eye(count)
            if apart_deg.min() >= least_deg:
                return seats_deg

    def _heard(self, sound: Floats, azimuth_deg: float) -> Floats:
        distance_m = self._rng.uniform(1, 3)
        response = self._room.response(azimuth_deg, distance_m)
        if self._mount:
            echoes = self._mount.echoes(distance_m * unit_vectors(azimuth_deg))
            response[: len(echoes)] += echoes
        return unit_rms(reverberate(sound, response)[: len(sound)], np.s_[LEAD_SAMPLES:, 0])


def sentences(recordings: list[Recording], rng: Random, samples: int) -> Floats:
    """One person's utterances, one after another, with their own pauses."""
    order = rng.permutation(len(recordings))[:6]
    return np.resize(np.concatenate([load_voice(recordings[at].path) for at in order]), samples)


def random_meeting(
    rng: Random, room: MeetingRoom, sources: Sources, talkers: int, noise: Source | None
) -> Meeting:
    """Nobody has two seats: the same words from both would be one source and its echo."""
    people = sources.talkers()
    chosen = rng.choice(len(people), talkers, replace=False)
    voices = [sentences(people[at], rng, TALK_SAMPLES) for at in chosen]
    return room.meeting(voices, noise(rng, LEAD_SAMPLES + TALK_SAMPLES) if noise else None)
