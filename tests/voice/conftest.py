import pytest

from voxpost.voice.screener import Screener


@pytest.fixture(scope="session")
def screener():
    return Screener()
