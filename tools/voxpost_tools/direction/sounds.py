"""Which voices and noises the direction stage's models are trained on, and in what shares."""

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.simulation import distractors, editing, filters, levels, noises, voices
from voxpost_tools.simulation.draws import Random, choose, log_uniform
from voxpost_tools.simulation.sources import SPEEDS, Sources, load, load_voice

DESCRIPTION = (
    "The voices are recorded speech, recorded vowels and synthetic ones. The noises are synthetic, "
    "or recorded with no speech in them. Held-out speakers and noises are used only to score."
)
#: At the ends of this range, speech sounds like a very large man's or a child's.
WIDE_SPEEDS = (0.72, 1.6)
SOFT_SHARE = 0.2


def random_voice(sources: Sources, rng: Random, samples: int) -> Floats:
    """Talk or a held vowel at unit RMS. It may be shorter than was asked."""
    voice = _plain_voice(sources, rng, samples)
    if rng.random() < SOFT_SHARE:
        voice = filters.with_more_bass(voice, rng.uniform(180, 500), 1 / rng.uniform(0.03, 0.3))
    return levels.unit_rms(voice)


def random_noise(sources: Sources, rng: Random, samples: int) -> Floats:
    """A machine or a clatter at unit RMS."""
    kind = rng.random()
    if kind < 0.3:
        return noises.random_noise(rng, samples)
    if kind < 0.5:
        return levels.unit_rms(choose(rng, distractors.DISTRACTORS)(rng, samples))
    recording = load(choose(rng, list(sources.noises(with_speech=False).values())))
    speed = 1.0 if rng.random() < 0.3 else log_uniform(rng, 0.45, 1.5)
    noise = editing.looped_excerpt(rng, recording, samples, speed)
    if rng.random() < 0.25:
        noise = noise[:: rng.choice([-1, 1])] * distractors.syllabic_swell(rng, samples)
    return levels.unit_rms(noise)


def _plain_voice(sources: Sources, rng: Random, samples: int) -> Floats:
    kind, seconds, pitch_hz = rng.random(), samples / RATE, log_uniform(rng, 80, 300)
    if kind < 0.72:
        return sources.random_words(rng, samples, WIDE_SPEEDS if kind < 0.2 else SPEEDS)
    if kind < 0.92:
        vowel = load_voice(choose(rng, sources.vowels()).path)
        return editing.at_speed(vowel, rng.uniform(0.88, 1.15))[:samples]
    if kind < 0.96:
        return voices.speech(rng, seconds, pitch_hz)
    return voices.rough_vowel(rng, seconds, pitch_hz, rng.lognormal(0.4, 0.8), rng.uniform(-35, -8))
