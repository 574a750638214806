"""A store that is closed to someone must not look empty to them."""

import os
import subprocess

import pytest

from tests.support.commands import VOXPOST
from voxpost.settings.paths import JOIN_GROUP, state_folder

pytestmark = pytest.mark.native

WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["results"], JOIN_GROUP),
        (["forget", "--subject", "S-1"], JOIN_GROUP),
        (["doctor"], JOIN_GROUP),
        (["selftest"], "fixtures: Permission denied"),
    ],
)
def test_a_closed_store_is_named(command, words):
    state_folder().chmod(0)
    done = subprocess.run([*WITHOUT_PRIVILEGE, *VOXPOST, *command], capture_output=True, text=True)
    state_folder().chmod(0o700)
    assert done.returncode == 1
    assert words in " ".join((done.stdout + done.stderr).split())
