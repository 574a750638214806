"""Fixtures for tests that need a sound card or a service."""

import sys
from types import SimpleNamespace

import pytest

from tests.support.microphone import FakeMicrophone, build_plugin, wait_until
from tests.support.service import ServiceProcess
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


@pytest.fixture(autouse=True)
def settings_file(tmp_path_factory, monkeypatch):
    """The settings that every command reads: empty, whatever is installed on this machine."""
    path = tmp_path_factory.mktemp("settings") / "voxpost.toml"
    path.touch()
    monkeypatch.setenv("VOXPOST_SETTINGS", str(path))
    return path


@pytest.fixture
def start_service(settings_file):
    """Call it with the settings' text to run `voxpost serve` until the test ends."""
    services = []

    def start(settings="", *arguments, **environment):
        settings_file.write_text(settings)
        services.append(ServiceProcess(settings_file.parent, arguments, environment))
        services[-1].start()
        services[-1].wait_for_state()
        return services[-1]

    yield start
    for service in services:
        service.kill()


@pytest.fixture
def panel_hardware(monkeypatch):
    """gpiozero's own mock pins. spidev, which has no mock, is faked, and keeps its `frames`."""
    gpiozero, mock = pytest.importorskip("gpiozero"), pytest.importorskip("gpiozero.pins.mock")

    class CountingPin(mock.MockPin):
        reads = 0

        def _get_state(self):
            state = super()._get_state()
            self.reads += 1
            return state

    frames, pins = [], mock.MockFactory(pin_class=CountingPin)
    spi = SimpleNamespace(open=lambda *_: None, close=lambda: None, writebytes=frames.append)
    monkeypatch.setitem(sys.modules, "spidev", SimpleNamespace(SpiDev=lambda: spi))
    monkeypatch.setattr(gpiozero.Device, "pin_factory", pins)

    def attach(sysroot):
        for name in ("spidev0.1", "gpiochip0"):
            (sysroot / "dev" / name).mkdir(parents=True)

    def wait_for_samples(gpio, count):
        """Until the panel has read that pin so often, and acted on it."""
        reads = pins.pin(gpio).reads + count
        wait_until(lambda: pins.pin(gpio).reads > reads)

    yield SimpleNamespace(
        frames=frames, spi=spi, pin=pins.pin, attach=attach, wait_for_samples=wait_for_samples
    )
    pins.reset()
