"""Running `voxpost` as a user would."""

import json
import subprocess
import sys

VOXPOST = [sys.executable, "-m", "voxpost"]


def voxpost(*arguments, **options):
    options = {"capture_output": True, "text": True, "timeout": 300, **options}
    return subprocess.run([*VOXPOST, *map(str, arguments)], check=False, **options)


def records(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def the_one_complaint(done):
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    return line
