"""Setting a card's mixer, and checking that the settings took.

pyalsaaudio reaches only ALSA's "simple" controls, whose names and grouping differ from the
driver's, so this goes through amixer.
"""

import re
import subprocess

from voxpost.audio.boards import MixerSettings
from voxpost.base.errors import describe

AMIXER_TIMEOUT_S = 2


def set_mixer(control_device: str, settings: MixerSettings) -> list[str]:
    """Apply the settings in order. Returns a line for each one that did not take."""
    try:
        faults = [_set_control(control_device, name, value) for name, value in settings]
    except OSError as error:
        return [f"{describe(error)}; install alsa-utils"]
    except subprocess.TimeoutExpired:
        return ["the mixer does not answer"]
    return [fault for fault in faults if fault]


def _set_control(control_device: str, name: str, value: int | bool) -> str | None:
    wanted = ("on" if value else "off") if isinstance(value, bool) else str(value)
    command = ["amixer", "-D", control_device, "cset", "--", f"name='{name}'", wanted]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=AMIXER_TIMEOUT_S, check=False
    )
    read_back = re.search(r"^\s*: values=(\S+)$", done.stdout, re.MULTILINE)
    if done.returncode or not read_back:
        return f"{name!r} cannot be set"
    if set(read_back[1].split(",")) != {wanted}:
        return f"{name!r} is {read_back[1]}, not {wanted}"
    return None
