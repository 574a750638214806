import os
import signal
from pathlib import Path

import numpy as np
import pytest

from voxpost.kernels import native

pytest_plugins = ["tests.support.fixtures"]

ROOT = Path(__file__).parent.parent

# A run in the background ignores Ctrl-C, and so would every program that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def corpus():
    """The folder of real recordings, which is not part of the repository."""
    folder = Path(os.environ.get("VOXPOST_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip("needs the corpora: set VOXPOST_DATA")
    return folder


@pytest.fixture(params=native.available_isas())
def each_isa(request):
    with native.using_isa(request.param):
        yield request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory, monkeypatch):
    """No test may find the store or the socket of a service on this machine."""
    monkeypatch.setenv("VOXPOST_STATE", str(tmp_path_factory.mktemp("state")))
