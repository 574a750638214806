"""The check of a HAT's LEDs and button. The service runs without them, so a fault only warns."""

from collections.abc import Iterator

from voxpost.base.machine import system_root
from voxpost.doctor.boot import REINSTALL
from voxpost.doctor.checks import Check, passed, warned
from voxpost.install import drivers
from voxpost.install.target import Target
from voxpost.service.wire import Message
from voxpost.settings.setup import Setup

PARTS = {"leds": "the LEDs", "button": "the button"}


def check_panel(setup: Setup, status: Message | None) -> Iterator[Check]:
    target = Target(system_root())
    if not (target / "/dev/gpiochip0").exists():  # no pins, so nothing to drive
        return
    states = (status or {}).get("panel") or {}
    faults = {part: state for part, state in states.items() if state not in ("on", "off", "none")}
    if (faults or not states) and drivers.lacks_lgpio(target, setup.board):
        detail = "lgpio is not installed, so the service cannot use the board's pins"
        yield warned("panel", "no_lgpio", detail, drivers.LGPIO_FIX)
    elif faults:
        detail = "; ".join(f"{PARTS[part]}: {fault}" for part, fault in faults.items())
        yield warned("panel", "panel", detail, REINSTALL)
    elif working := [PARTS[part] for part, state in states.items() if state == "on"]:
        yield passed("panel", f"the service has {' and '.join(working)}")
