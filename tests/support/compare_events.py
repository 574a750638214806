"""Checks that another Python, an emulated one, gives this one's events on the bundled fixtures.

usage: compare_events.py OTHER_PYTHON
"""

import json
import subprocess
import sys
from pathlib import Path

# Keys that are not listed are not compared. A tolerance of None asks for equality.
TOLERANCES = {
    "event": None,
    "phase": None,
    "verdict": None,
    "track": None,
    "time_s": 0.1,
    "azimuth_deg": 1.0,
    "probability": 0.02,
    "pitch_hz": 0.1,
    "cpps_db": 0.1,
    "hnr_db": 0.1,
}


def events(python, fixture):
    files = ["--input", fixture.with_suffix(".flac"), "--array", fixture]
    printed = subprocess.check_output([python, "-m", "voxpost", "run", "--json", *files])
    return [json.loads(line) for line in printed.splitlines()]


def differences(here, there):
    for ours, theirs in zip(here, there, strict=True):
        for key in TOLERANCES.keys() & ours.keys():
            tolerance = TOLERANCES[key]
            if ours[key] != theirs.get(key) and not (
                tolerance and abs(ours[key] - theirs[key]) <= tolerance
            ):
                yield f"{key} at {ours['time_s']} s: {ours[key]} here, {theirs.get(key)} there"


if __name__ == "__main__":
    for fixture in sorted((Path(__file__).parent.parent / "fixtures").glob("*.toml")):
        here = events(sys.executable, fixture)
        assert here, f"{fixture.name} gave no events"
        if faults := list(differences(here, events(sys.argv[1], fixture))):
            sys.exit(f"{fixture.name}: " + "; ".join(faults))
        print(f"{fixture.name}: {len(here)} events agree")
