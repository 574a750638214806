"""Telling the speaker when to keep quiet and when to speak, as the audio comes in."""

from collections.abc import Callable

from voxpost.cli.console import show
from voxpost.cli.views.terminal import BOLD, LiveLine, bar, paragraph
from voxpost.selftest.recording import QUIET_S, Expected

BAR_WIDTH = 30


def cues(expected: Expected, *, as_json: bool) -> Callable[[float], None]:
    """A function to tell the seconds recorded so far."""
    live = LiveLine(wanted=not as_json)
    place = "" if expected.azimuth_deg is None else f" from {expected.azimuth_deg:.0f} degrees"
    sound = 'Hold one "aah" for three seconds' if expected.vowel else "Talk"
    due = [(QUIET_S, "speak", f"{sound}{place}, now."), (0.0, "quiet", "Recording. Stay quiet...")]

    def progress(heard_s: float) -> None:
        while due and heard_s >= due[-1][0]:
            _, cue, words = due.pop()
            show({"cue": cue}, paragraph(words, BOLD), as_json=as_json)
        share = (heard_s - QUIET_S) / expected.seconds
        live.set(f"  [{bar(share, BAR_WIDTH)}]" if 0 < share < 0.999 else "")

    return progress
