"""The rooms and noises that the voice models are trained and tested in."""

from pathlib import Path

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.corpus import recordings
from voxpost_tools.simulation import scenes
from voxpost_tools.simulation.draws import Random, choose
from voxpost_tools.simulation.editing import at_speed, excerpt
from voxpost_tools.simulation.levels import faded, unit_rms
from voxpost_tools.simulation.rooms import CENTRE_MICROPHONE, measurements
from voxpost_tools.simulation.scenes import Acoustics, Clip
from voxpost_tools.simulation.sources import NOISE_CORPORA, Sources, load

BOOTH = Acoustics(None, (35, 70))
NEAR = Acoustics((5, 15), (20, 40))
FAR = Acoustics((-4, 5), (15, 30))
#: The columns of every score.
CONDITIONS = ("clean", "near", "far", "measured room")
MEASURED_ROOM_NOISE = "air_conditioner"


def training_noises(data: Path | None) -> list[Path]:
    return list(Sources(data).noises().values()) if data else []


def evaluation_noises(data: Path | None) -> list[Path]:
    """For the simulated rooms: every recorded noise but that of the measured room."""
    rows = recordings(data, *NOISE_CORPORA) if data else []
    return [row.path for row in rows if row.columns["kind"] != MEASURED_ROOM_NOISE]


def in_test_rooms(rng: Random, voice: Floats, data: Path | None, *rooms: Acoustics) -> list[Clip]:
    """In simulated rooms and then, with the corpora, at 1.5 m in the measured one."""
    clips = [scenes.in_room(rng, voice, room, evaluation_noises(data)) for room in rooms]
    if data:
        place = choose(rng, [each for each in measurements(data) if each.distance_m == 1.5])
        recording = load(Sources(data, held_out=True).noises()[MEASURED_ROOM_NOISE])
        noise = unit_rms(excerpt(rng, recording, len(clips[0].samples)))
        clips.append(scenes.mix(voice, place.response[:, CENTRE_MICROPHONE], noise, snr_db=20))
    return clips


def varied(rng: Random, voice: Floats, speed: float) -> Floats:
    """The voice played `speed` times as fast, starting and stopping more or less gently."""
    fades = (min(int(each**2 * RATE), len(voice) // 8) for each in rng.uniform(0, 0.35, 2))
    return faded(at_speed(voice, speed), *fades)
