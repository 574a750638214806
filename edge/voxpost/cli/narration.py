"""Events in words."""

from voxpost import events
from voxpost.cli.console import wrapped

VOWEL_PHASES = {
    "start": "a held sound begins",
    "end": "the vowel ends",
    "dropped": "that was not a held vowel",
    "before_prompt": "a vowel that began before the prompt is not counted",
    "wrong_bearing": "a vowel from another direction is not counted",
}
DETAIL_COLUMN = 22


def narrate(event: events.Event) -> str:
    text = wrapped(_details(event), DETAIL_COLUMN)
    return f"{event.time_s:7.2f} s  {event.name}".ljust(DETAIL_COLUMN) + text.lstrip()


def _details(event: events.Event) -> str:
    match event:
        case events.DirectionEvent(bearing=bearing):
            mirrored = ", or its mirror image" if bearing.front_back_ambiguous else ""
            return f"talker {bearing.track} at {bearing.azimuth_deg:.0f} degrees{mirrored}"
        case events.VowelEvent(phase=phase):
            return VOWEL_PHASES[phase]
        case events.ScreeningEvent(screening=result):
            odds = "" if result.probability is None else f" (probability {result.probability:.2f})"
            return f"{result.verdict}{odds}: {result.reason}"
        case events.ChannelEvent(microphone=None, fault=fault):
            return "every microphone is silent" if fault else "the microphones hear again"
        case events.ChannelEvent(microphone=microphone, fault=fault):
            return f"microphone {microphone} is {fault or 'working again'}"
        case events.GapEvent(lost_s=lost_s):
            return f"{lost_s:.2f} s of audio were lost"
    raise TypeError(f"no words for a {event.name} event")
