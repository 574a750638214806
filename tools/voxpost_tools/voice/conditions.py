"""The rooms and noises that the voice models are trained and tested in."""

from pathlib import Path

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.simulation import levels, rooms, scenes
from voxpost_tools.simulation.draws import Random, choose
from voxpost_tools.simulation.editing import at_speed, excerpt
from voxpost_tools.simulation.scenes import Acoustics, Clip
from voxpost_tools.simulation.sources import Sources, load, noise_files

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
    files = noise_files(data) if data else {}
    return [path for kind, path in files.items() if kind != MEASURED_ROOM_NOISE]


def in_measured_room(rng: Random, voice: Floats, data: Path) -> Clip:
    """For evaluation alone: the centre microphone at 1.5 m, 20 dB above a held-out noise."""
    place = choose(rng, [each for each in rooms.measurements(data) if each.distance_m == 1.5])
    recording = load(Sources(data, held_out=True).noises()[MEASURED_ROOM_NOISE])
    noise = excerpt(rng, recording, scenes.BEFORE_SAMPLES + len(voice) + scenes.AFTER_SAMPLES)
    return scenes.mix(voice, place.response[:, rooms.CENTRE_MICROPHONE], levels.unit_rms(noise), 20)


def varied(rng: Random, voice: Floats, speed: float) -> Floats:
    """The voice played `speed` times as fast, starting and stopping more or less gently."""
    fades = (min(int(each**2 * RATE), len(voice) // 8) for each in rng.uniform(0, 0.35, 2))
    return levels.faded(at_speed(voice, speed), *fades)
