"""The voices that the denoiser must keep: read, hoarse, breathy, whispered and sung."""

import numpy as np
from scipy import ndimage, signal

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.denoising.corpora import Clips, Material
from voxpost_tools.simulation import editing, noises, scenes, voices
from voxpost_tools.simulation.draws import Random, log_uniform
from voxpost_tools.simulation.filters import Colouring, with_more_bass
from voxpost_tools.simulation.levels import amplitude, faded, swell, unit_rms

COLOURING = Colouring(3, (-2, 1.5))
SPEEDS = (0.82, 1.22)
WHISPER_FRAME_SAMPLES, WHISPER_SMOOTHING_BINS = 256, 2.0


def random_voice(rng: Random, material: Material, samples: int, *, unusual: bool = False) -> Floats:
    """At unit RMS, through some microphone, and at times in an echoing room."""
    kind = rng.random()
    if not unusual:
        voice = talk(rng, material.speech, samples)
    elif kind < 0.38:
        voice = talk(rng, material.clinic, samples)
    elif kind < 0.51:
        voice = whispered(rng, talk(rng, material.speech, samples))
    elif kind < 0.63:
        voice = hoarse(rng, talk(rng, material.speech, samples))
    elif kind < 0.70:
        voice = voices.speech(rng, samples / RATE, log_uniform(rng, 85, 260))
    else:
        voice = held_note(rng, material.clinic, samples)
    if rng.random() < 0.15:  # close to a microphone
        voice = with_more_bass(voice, rng.uniform(70, 250), rng.uniform(1, 5))
    voice = COLOURING.apply(rng, voice)
    return unit_rms(scenes.with_echo(rng, voice, (0, 18)) if rng.random() < 0.12 else voice)


def abrupt_voice(rng: Random, material: Material, samples: int) -> Floats:
    """From the first sample, with no pause to show the room. Such a vowel or whisper is easily
    taken for a machine.
    """
    kind, speed = rng.random(), log_uniform(rng, *SPEEDS)
    clips = material.clinic if kind < 0.75 else material.speech
    recorded = clips.draw(rng, clips.random_group(rng), 3 * samples)
    words = editing.at_speed(editing.loud_excerpt(rng, recorded, 2 * samples), speed)
    voice = np.pad(words, (0, samples), "reflect")[:samples]
    if kind < 0.15:
        voice = hoarse(rng, voice)
    elif kind > 0.75:
        voice = whispered(rng, voice)
    return unit_rms(COLOURING.apply(rng, voice))


def talk(rng: Random, clips: Clips, samples: int) -> Floats:
    """With pauses, at another pitch and pace. It often starts in the middle of a word."""
    speed = log_uniform(rng, *SPEEDS) if rng.random() < 0.7 else 1.0
    needed, group = int(samples * speed) + 2, clips.random_group(rng)
    skipped = int(rng.uniform(0.03, 0.5) * RATE) * (rng.random() < 0.4)
    lead_s = 0 if skipped else rng.uniform(0, 1.2 if rng.random() < 0.85 else 4)
    parts = [np.zeros(int(lead_s * RATE), np.float32)]
    while sum(map(len, parts)) < skipped + needed:
        utterance = clips.draw(rng, group, int(rng.uniform(1.5, 9) * RATE))
        parts.append(faded(utterance) * amplitude(rng.uniform(-3, 3)))
        parts.append(np.zeros(int(rng.exponential(0.6) * RATE), np.float32))
        group = clips.random_group(rng) if rng.random() < 0.15 else group
    return editing.at_speed(np.concatenate(parts)[skipped:][:needed], speed)[:samples]


def whispered(rng: Random, voice: Floats) -> Floats:
    """The voice's formants, on breath in place of its harmonics."""
    breath = rng.standard_normal(len(voice), np.float32)
    hertz, _, (said, hiss) = signal.stft([voice, breath], RATE, nperseg=WHISPER_FRAME_SAMPLES)
    envelope = np.sqrt(ndimage.gaussian_filter1d(np.abs(said) ** 2, WHISPER_SMOOTHING_BINS, axis=0))
    thinning = hertz**2 / (hertz**2 + rng.uniform(300, 1200) ** 2)
    return unit_rms(signal.istft(hiss * envelope * thinning[:, None])[1][: len(voice)])


def hoarse(rng: Random, voice: Floats) -> Floats:
    rough = unit_rms(editing.roughened(rng, voice) if rng.random() < 0.6 else voice)
    return rough + amplitude(rng.uniform(-20, 3)) * whispered(rng, rough)


def held_note(rng: Random, clinic: Clips, samples: int) -> Floats:
    """For seconds on end, and up to a soprano's pitch."""
    lead = int(rng.uniform(0, 1.5) * RATE) * (rng.random() < 0.5)
    length = int((samples - lead) * min(rng.uniform(0.5, 2), 1))
    kind, pitch_hz = rng.random(), log_uniform(rng, 80, 1050)
    if kind < 0.15:
        note = voices.regular_vowel(rng, length / RATE, pitch_hz)
    elif kind < 0.3:
        return np.pad(faded(with_vibrato(rng, _sung(rng, length))), (lead, samples))[:samples]
    elif kind < 0.55:
        roughness, breath_db = log_uniform(rng, 0.3, 12), rng.uniform(-45, 0)
        note = voices.rough_vowel(rng, length / RATE, pitch_hz, roughness, breath_db)
    else:
        recorded = clinic.draw(rng, clinic.random_group(rng), samples)
        speed = log_uniform(rng, 0.8, 2.2) if rng.random() < 0.5 else 1.0
        sped = editing.at_speed(recorded[len(recorded) // 10 : -len(recorded) // 10], speed)
        note = np.pad(sped, (0, length), "reflect", reflect_type="even")[:length]
    note = with_vibrato(rng, note) if rng.random() < 0.6 else note
    return np.pad(faded(note), (lead, samples))[:samples]


def _sung(rng: Random, samples: int) -> Floats:
    """A high note or a few, on any vowel: up there the harmonics are too sparse for formants."""
    steps = rng.integers(-4, 5, rng.integers(1, 5)).repeat(samples)
    semitones = ndimage.uniform_filter1d(steps[:: len(steps) // samples] / 1.0, RATE // 12)
    orders = np.arange(1, rng.integers(4, 20))
    gains = rng.lognormal(0, 0.7, len(orders)) * orders ** -rng.uniform(0.5, 2.5)
    tone = noises.harmonic_tone(rng.uniform(250, 950) * 2 ** (semitones / 12), orders, gains)
    return np.asarray(tone * swell(rng, samples, (0, 2), (0.5, 6)))


def with_vibrato(rng: Random, note: Floats) -> Floats:
    places, radians = np.arange(len(note)), 2 * np.pi * rng.uniform(4, 7.5) / RATE
    swing = rng.uniform(0.005, 0.05) / radians * np.sin(radians * places)
    return np.asarray(ndimage.map_coordinates(note, [places + swing], mode="nearest"), np.float32)
