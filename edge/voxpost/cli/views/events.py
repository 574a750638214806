"""Events in words."""

from typing import Any

from voxpost.cli.views.terminal import labelled

PHASES = {
    "start": "a held sound begins",
    "end": "the {} ends",
    "dropped": "that was not a held {}",
    "before_prompt": "a {} that began before the prompt is not counted",
    "wrong_bearing": "a {} from another direction is not counted",
    "no_bearing": "too few microphones work to place that {}, so it is not counted",
}
STATES = {
    "talking": "talker {} is talking",
    "stopped": "talker {} has stopped",
    "ended": "talker {} is no longer followed",
}
DETAIL_COLUMN = 22


def narrate(event: dict[str, Any]) -> str:
    """A line for an event, as its `as_dict` or the control socket gives it."""
    return labelled(f"{event['time_s']:7.2f} s  {event['event']}", details(event), DETAIL_COLUMN)


def details(event: dict[str, Any]) -> str:
    match event:
        case {"event": "direction", "track": track, "azimuth_deg": azimuth_deg}:
            mirrored = ", or its mirror image" if event["front_back_ambiguous"] else ""
            return f"talker {track} at {round(azimuth_deg) % 360} degrees{mirrored}"
        case {"event": "track", "track": track, "state": state}:
            return STATES[state].format(track)
        case {"event": "speech", "phase": "start" | "end" as phase}:
            return f"the reading {'begins' if phase == 'start' else 'ends'}"
        case {"event": task, "phase": phase}:
            return PHASES[phase].format(task)
        case {"event": "screening" | "result", "verdict": verdict, "probability": probability}:
            odds = "" if probability is None else f" (score {probability:.2f})"
            if (severity := event.get("severity")) is not None:
                odds = f"{odds[:-1]}, severity {severity:.0f})"
            return f"{verdict}{odds}: {event['reason']}"
        case {"event": "channel", "microphone": None, "fault": fault}:
            return "every microphone is silent" if fault else "the microphones hear again"
        case {"event": "channel", "microphone": microphone, "fault": fault}:
            return f"microphone {microphone} is {fault or 'working again'}"
        case {"event": "gap", "lost_s": lost_s}:
            return f"{lost_s:.2f} s of audio were lost"
    raise KeyError(f"no words for a {event['event']} event")
