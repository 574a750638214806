"""The cards of the two voice models."""

from collections.abc import Sequence

from voxpost.voice.screening import MEASURES
from voxpost_tools.export import Card
from voxpost_tools.simulation.sources import CORPORA
from voxpost_tools.tables import markdown_table
from voxpost_tools.voice import speakers
from voxpost_tools.voice.dataset import Voice
from voxpost_tools.voice.examples import VARIANTS
from voxpost_tools.voice.fitting import Fitted


def screening_card(
    voices: Sequence[Voice], fitted: Fitted, corpora: Sequence[str], command: str, scores: str
) -> Card:
    typical, refer = fitted.thresholds
    ranges = fitted.healthy_ranges
    range_rows = [
        [f"`{measure}`", *("{} to {}".format(*group[measure]) for group in ranges.values())]
        for measure in MEASURES
    ]
    return Card(
        title="Screening model",
        description=(
            f"The probability of a voice disorder, at equal priors, from a held /a/: `typical` "
            f"under {typical} and `refer` from {refer}. It screens; it does not diagnose.\n\n"
            f"The mean of {speakers.FOLDS} small networks on {fitted.scaling.shape[1]} features, "
            "with float16 weights. Two more outputs judge the room's noise and echo. The file "
            "carries its dictionary, scaling, thresholds and these healthy ranges (5th to 95th "
            "percentile, near the microphone):\n\n" + markdown_table(["", *ranges], range_rows)
        ),
        data=(
            f"{speakers.summary(voices)}, each in {len(VARIANTS)} variants "
            "through simulated rooms, noises, microphones, beams and codecs. The labels are the "
            "data's own."
        ),
        corpora=corpora,
        command=command,
        scores=scores,
    )


def finder_card(command: str, scores: str) -> Card:
    return Card(
        title="Vowel finder",
        description=(
            "For each hop of 96 ms, the odds that a held /a/ has filled the last 0.28 s, and the "
            "odds of running speech. A dense network with float16 weights, on 97 measures of how "
            "steady the last 0.77 s of sound has been."
        ),
        data=(
            "Real and synthetic vowels, speech, machine noises and tones, played through simulated "
            "rooms. Each hop's label follows from where the simulation put each sound."
        ),
        corpora=CORPORA,
        command=command,
        scores=scores,
    )
