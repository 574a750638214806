"""The service's one named state, from those of its parts, and the status that it reports."""

import os

from voxpost import __version__
from voxpost.audio.capture import CaptureStatus
from voxpost.audio.health import DEAD, NOISY, SILENT
from voxpost.service.wire import Message
from voxpost.store.writer import Store

ADVICE = {
    NOISY: "gives noise in place of the room; power-cycle the board",
    DEAD: "is dead, and is left out; check the board's firmware and seating",
}


def overall_state(
    capture: CaptureStatus, store: Store | None, faults: list[str | None]
) -> tuple[str, str]:
    """The worst thing that is so, and why. `store` is None until it has been checked."""
    if capture.state != "running":
        return capture.state, capture.reason
    if store is None:
        return "starting", ""
    if store.state != "ok":
        return store.state, store.reason
    if SILENT in faults:
        return "silent", "every microphone gives only zeros; check the mute button and the firmware"
    for fault, advice in ADVICE.items():
        if fault in faults:
            return "bad_microphone", f"microphone {faults.index(fault)} {advice}"
    return "running", ""


def bare_status(state: str, reason: str) -> Message:
    """The keys that every status has. The rest are None until the service could start."""
    later = ("board", "settings", "pipeline", "store", "session", "models", "calibration", "panel")
    return {
        "state": state,
        "reason": reason,
        "version": __version__,
        "pid": os.getpid(),
        "capture": {"state": state, "reason": reason},
        **dict.fromkeys((*later, "archive", "uptime_s", "under_voltage")),
    }
