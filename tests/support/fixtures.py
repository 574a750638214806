"""Fixtures for every test that needs a sound card."""

import pytest

from tests.support.microphone import FakeMicrophone, build_plugin
from voxpost.audio.boards import load_board


@pytest.fixture(scope="session")
def fake_card_plugin(tmp_path_factory):
    pytest.importorskip("alsaaudio")
    return build_plugin(tmp_path_factory.mktemp("plugin"))


@pytest.fixture
def fake_microphone(fake_card_plugin, tmp_path_factory, monkeypatch):
    """Call it with a board or its name to plug that card in, here and in child processes."""

    def plug_in(board="respeaker-4mic", **card):
        board = load_board(board) if isinstance(board, str) else board
        folder = tmp_path_factory.mktemp("card")
        microphone = FakeMicrophone(folder, fake_card_plugin, board, **card)
        for name, value in microphone.environment.items():
            monkeypatch.setenv(name, value)
        return microphone

    return plug_in
