"""The noises that the denoiser must remove. An hour of recordings is varied into many more."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.denoising.corpora import Clips, Material
from voxpost_tools.simulation import distractors, editing, noises, scenes
from voxpost_tools.simulation.draws import Random, choose, log_uniform
from voxpost_tools.simulation.filters import Colouring
from voxpost_tools.simulation.levels import amplitude, faded, swell, unit_rms

COLOURINGS = Colouring(2, (-1, 1)), Colouring(4, (-2.5, 2)), Colouring(6, (-5, 1))
RECORDED_SHARE = 0.5
TUNES = (distractors.beeps, distractors.notes, distractors.squeaks)
KNOCKS = (noises.typing, noises.typing, noises.clatter, distractors.thumps, distractors.rustle)
DRONES = (noises.hum, noises.hum, noises.fan, noises.motor, noises.coloured, noises.cycling)


def soundscape(rng: Random, clips: Clips, bank: Sequence[Floats], samples: int) -> Floats:
    """Up to three noises at once, at unit RMS but for any rumble.

    `bank` has noises from `made_noise`, which are too slow to make for each scene.
    """
    noise = np.zeros(samples, np.float32)
    for gain_db in (0, *rng.uniform(-25, 0, rng.integers(3))):
        if rng.random() < RECORDED_SHARE:
            noise += amplitude(gain_db) * recorded_noise(rng, clips, samples)
        else:
            noise += amplitude(gain_db) * editing.excerpt(rng, choose(rng, bank), samples)
    noise = np.asarray(unit_rms(choose(rng, COLOURINGS).apply(rng, noise)))
    if (kind := rng.random()) < 0.27:
        noise += amplitude(rng.uniform(-12, 16)) * noises.rumble(rng, samples)
    elif kind < 0.37:  # a room that is quiet but for its ventilation
        noise = amplitude(rng.uniform(-40, -12)) * noise + noises.rumble(rng, samples)
    if rng.random() < 0.08:  # a machine starts or stops
        noise[rng.integers(samples) :] *= amplitude(rng.uniform(-20, 10))
    return noise


def made_noise(rng: Random, material: Material, samples: int) -> Floats:
    kind = rng.random()
    if kind < 0.24:
        return _crowd(rng, material.speech, samples)
    if kind < 0.40:
        return _busy_place(rng, material, samples)
    if kind < 0.50:
        return noises.traffic(rng, samples)
    if kind < 0.72:
        noise = choose(rng, DRONES)(rng, samples)
    elif kind < 0.92:
        noise = choose(rng, KNOCKS)(rng, samples)
    else:
        noise = unit_rms(choose(rng, TUNES)(rng, samples))
        noise += log_uniform(rng, 0.01, 1) * noises.coloured(rng, samples)
    return unit_rms(scenes.with_echo(rng, noise, (-10, 15)) if rng.random() < 0.5 else noise)


def babble(rng: Random, talks: Sequence[Floats], samples: int) -> Floats:
    """Of people some way off."""
    voices = [rng.lognormal(0, 0.3) * editing.looped_excerpt(rng, talk, samples) for talk in talks]
    return unit_rms(scenes.with_echo(rng, np.sum(voices, axis=0), (-12, 0)))


def recorded_noise(rng: Random, clips: Clips, samples: int) -> Floats:
    """At another speed. A short sound, such as a knock, comes again after a pause."""
    sound = faded(clips.draw(rng, clips.random_group(rng), 2 * samples), 16, 16)
    if len(sound) < 4 * RATE:
        sound = np.pad(sound, (0, int(rng.uniform(0, 2) * RATE)))
    speed = log_uniform(rng, 0.7, 1.4) if rng.random() < 0.7 else log_uniform(rng, 0.4, 2.2)
    noise, change = editing.looped_excerpt(rng, sound, samples, speed), rng.random()
    if change < 0.15:
        noise = scenes.with_echo(rng, noise, (-8, 10))
    elif change < 0.25:
        noise = _steadied(rng, noise)
    elif change < 0.37:
        noise = noise * swell(rng, samples, (3, 10), (1, 20))
    return unit_rms(noise[::-1] if rng.random() < 0.1 else noise)


def _steadied(rng: Random, noise: Floats) -> Floats:
    """Random phases keep a sound's spectrum, and spread it evenly over time."""
    spectrum = fft.rfft(noise)
    turns = np.exp(2j * np.pi * rng.random(len(spectrum), np.float32))
    return np.asarray(fft.irfft(spectrum * turns, len(noise)))


def _crowd(rng: Random, speech: Clips, samples: int) -> Floats:
    count = int(log_uniform(rng, 4, 16))
    talks = [speech.draw(rng, speech.random_group(rng), samples) for _ in range(count)]
    return babble(rng, talks, samples)


def _busy_place(rng: Random, material: Material, samples: int) -> Floats:
    """A canteen or a street: several sounds at a distance, often over a crowd."""
    sounds = [recorded_noise(rng, material.noise, samples) for _ in range(rng.integers(2, 5))]
    noise = unit_rms(scenes.with_echo(rng, np.sum(sounds, axis=0), (-12, 3)))
    if rng.random() < 0.6:
        noise += log_uniform(rng, 0.5, 3) * _crowd(rng, material.speech, samples)
    return unit_rms(noise)
