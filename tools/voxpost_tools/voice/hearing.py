"""A voice as the device would hear it: through a room, noise, a microphone and perhaps the beam."""

import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from scipy import fft, signal

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.direction.beam import delay_and_sum
from voxpost.voice.takes import AFTER_SAMPLES, BEFORE_SAMPLES
from voxpost_tools import corpus
from voxpost_tools.simulation import noises
from voxpost_tools.simulation.rooms import DIRECT_SAMPLE, Room

Random = np.random.Generator

LEVEL = 0.05
TEST_NOISE = "air_conditioner"
CENTRE_MICROPHONE = 6
SYNTHETIC_NOISES = 36
BEAM_SHARE = 0.4
#: Format, subtype, and the range of libsndfile's compression level.
CODINGS = (
    ("WAV", "ULAW", None),
    ("WAV", "PCM_U8", None),
    ("MP3", "MPEG_LAYER_III", (0.1, 0.6)),
    ("OGG", "VORBIS", (0.2, 0.7)),
)


@dataclass(frozen=True)
class Condition:
    """Ranges to draw from. `direct_db` is the direct sound over the echo; None is no room."""

    direct_db: tuple[float, float] | None
    snr_db: tuple[float, float]
    rt60_s: tuple[float, float] = (0.3, 0.8)


BOOTH = Condition(None, (35, 70))
NEAR = Condition((5, 15), (20, 40))
FAR = Condition((-4, 5), (15, 30))


class Heard(NamedTuple):
    samples: Floats
    vowel: slice


def hear(rng: Random, voice: Floats, condition: Condition, data: Path | None) -> Heard:
    """`voice` with 1 s of the room before it and 0.5 s after. `data` has the recorded noises."""
    response = None if condition.direct_db is None else _response(rng, condition)
    heard = _placed(voice, response)
    noise = training_noise(rng, len(heard.samples), data)
    return _mixed(heard, noise, rng.uniform(*condition.snr_db))


def hear_in_measured_room(rng: Random, voice: Floats, data: Path) -> Heard:
    """For tests alone: R3VIVAL's centre microphone at 1.5 m, 20 dB above an air conditioner."""
    responses = _measured_responses(data)
    heard = _placed(voice, responses[rng.integers(len(responses))])
    return _mixed(heard, _excerpt(rng, _recorded_noises(data)[TEST_NOISE], len(heard.samples)), 20)


def through_microphone(rng: Random, samples: Floats) -> Floats:
    """A smooth random response of a few dB, a low cut, and at times an early high cut."""
    size = fft.next_fast_len(len(samples) + 1024, real=True)
    hertz = fft.rfftfreq(size, 1 / RATE).astype(np.float32)
    knots_db = rng.normal(0, 1.5, 7) + rng.normal(0, 0.7) * np.arange(-3, 4)
    gains = 10 ** (np.interp(np.log2(hertz + 1), np.linspace(6.5, 13, 7), knots_db) / 20)
    gains /= np.sqrt(1 + (hertz / rng.uniform(7000, 9000)) ** 60.0)
    low_cut = 1j * hertz / (1j * hertz + np.float32(np.exp(rng.uniform(np.log(15), np.log(150)))))
    spectrum = fft.rfft(samples, size) * low_cut * gains.astype(np.float32)
    return np.asarray(fft.irfft(spectrum, size)[: len(samples)], np.float32)


def through_coding(rng: Random, samples: Floats) -> Floats:
    """Saved to a file of few bits, and read back."""
    kind, subtype, levels = CODINGS[rng.integers(len(CODINGS))]
    scaled = samples * (rng.uniform(0.4, 0.9) / np.abs(samples).max())
    level = rng.uniform(*levels) if levels else None
    soundfile.write(
        file := io.BytesIO(), scaled, RATE, subtype, format=kind, compression_level=level
    )
    return np.asarray(soundfile.read(io.BytesIO(file.getvalue()), dtype="float32")[0])


def restyled(rng: Random, voice: Floats, speed: float) -> Floats:
    """The voice played `speed` times as fast, starting and stopping more or less gently."""
    voice = signal.resample_poly(voice, 50, round(50 * speed)).astype(np.float32)
    for end in (voice, voice[::-1]):
        count = min(int(rng.uniform(0, 0.35) ** 2 * RATE), len(voice) // 8)
        end[:count] *= np.sin(np.linspace(0, np.pi / 2, count)) ** 2
    return voice


def training_noise(rng: Random, count: int, data: Path | None) -> Floats:
    """A recorded or synthetic noise with a microphone's own hiss in it, at unit level."""
    recorded = [x for kind, x in _recorded_noises(data).items() if kind != TEST_NOISE]
    bank = recorded if recorded and rng.random() < 0.5 else _synthetic_noises()
    noise = _excerpt(rng, bank[rng.integers(len(bank))], count)
    hiss_gain = 10 ** (rng.uniform(-35, 5) / 20)
    noise = noise + np.float32(hiss_gain) * rng.standard_normal(count, np.float32)
    return np.asarray(noise / noise.std())


def _response(rng: Random, condition: Condition) -> Floats:
    assert condition.direct_db is not None
    count = rng.choice([2, 4, 6]) if rng.random() < BEAM_SHARE else 1
    angles = 2 * np.pi * np.arange(count) / count
    positions_m = rng.uniform(0.03, 0.05) * np.c_[np.cos(angles), np.sin(angles), 0 * angles]
    azimuth_deg, direct_db = rng.uniform(0, 360), rng.uniform(*condition.direct_db)
    distance_m = min(10 ** (-direct_db / 20), 2.0)
    room = Room(rng, positions_m, rng.uniform(*condition.rt60_s))
    response = room.response(azimuth_deg, distance_m, drr_db=direct_db)
    if count == 1:
        return response[DIRECT_SAMPLE // 2 :, 0]
    return delay_and_sum(response, positions_m, azimuth_deg + rng.normal(0, 5))[
        DIRECT_SAMPLE // 2 :
    ]


def _placed(voice: Floats, response: Floats | None) -> Heard:
    sound = voice if response is None else signal.fftconvolve(voice, response)
    samples = np.zeros(BEFORE_SAMPLES + len(voice) + AFTER_SAMPLES, np.float32)
    sound = sound[: len(samples) - BEFORE_SAMPLES]
    samples[BEFORE_SAMPLES:][: len(sound)] = sound * (LEVEL / (sound[: len(voice)].std() or 1.0))
    return Heard(samples, slice(BEFORE_SAMPLES, BEFORE_SAMPLES + len(voice)))


def _mixed(heard: Heard, noise: Floats, snr_db: float) -> Heard:
    return Heard(heard.samples + np.float32(LEVEL * 10 ** (-snr_db / 20)) * noise, heard.vowel)


def _excerpt(rng: Random, noise: Floats, count: int) -> Floats:
    start = rng.integers(max(len(noise) - count, 1))
    excerpt = np.resize(noise[start : start + count], count)
    return np.asarray(excerpt / (excerpt.std() + 1e-9), np.float32)


@cache
def _recorded_noises(data: Path | None) -> dict[str, Floats]:
    files = corpus.noise_files(data) if data else {}
    return {kind: read_mono(path) for kind, path in files.items()}


@cache
def _synthetic_noises() -> list[Floats]:
    rng = np.random.default_rng(0)
    return [noises.random_noise(rng, 8 * RATE) for _ in range(SYNTHETIC_NOISES)]


@cache
def _measured_responses(data: Path) -> list[Floats]:
    rows = corpus.recordings(data, "rooms/r3vival")
    paths = [row.path for row in rows if float(row.columns["distance_m"]) == 1.5]
    return [soundfile.read(path, dtype="float32")[0][:, CENTRE_MICROPHONE] for path in paths]
