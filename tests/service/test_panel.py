import threading

import pytest

from tests.support.microphone import wait_until
from voxpost.audio.boards import load_board
from voxpost.service.leds import CUE_COLOURS, DARK, FAULT, TALKER, Display, apa102_frame
from voxpost.service.panel import MIN_PRESS_INTERVAL_S, TICK_S, Panel
from voxpost.settings.schema import PanelSettings

RING = load_board("respeaker-6mic").panel


@pytest.mark.parametrize(
    ("board", "azimuth_deg", "led"),
    [
        ("respeaker-6mic", 0, 0),
        ("respeaker-6mic", 355, 0),
        ("respeaker-6mic", 90, 9),
        ("respeaker-2mic-v1", 90, 1),
        ("respeaker-2mic-v1", 170, 2),
    ],
)
def test_one_led_points_at_the_talker_for_a_while(board, azimuth_deg, led):
    display = Display(load_board(board).panel)
    display.point(azimuth_deg, 10)
    assert [n for n, colour in enumerate(display.colours(11)) if colour == TALKER] == [led]
    assert set(display.colours(20)) == {DARK}


def test_a_flash_covers_the_next_prompt_and_then_gives_way():
    display = Display(RING)
    display.cue("again", 10)
    display.cue("prompt", 10)
    shown = [display.colours(time_s)[5] for time_s in (10.1, 10.3, 12)]
    assert shown == [CUE_COLOURS["again"], DARK, CUE_COLOURS["prompt"]]


def test_all_is_dark_during_a_vowel_even_a_fault():
    display = Display(RING)
    display.fault = True
    display.cue("prompt", 0)
    assert display.colours(0)[0] == FAULT
    display.holding = True
    assert set(display.colours(0)) == {DARK}


def test_the_apa102_frame():
    frame = apa102_frame([(1, 2, 3), (4, 5, 6)], 0.1)
    assert frame == [0, 0, 0, 0, 0xE4, 3, 2, 1, 0xE4, 6, 5, 4, 0, 0, 0, 0]


@pytest.fixture
def hardware(panel_hardware, tmp_path, monkeypatch):
    monkeypatch.setenv("VOXPOST_SYSROOT", str(tmp_path))
    panel_hardware.attach(tmp_path)
    return panel_hardware


def test_the_leds_are_powered_written_on_change_and_left_dark(hardware):
    dark, white = (apa102_frame([colour] * 12, 0.1) for colour in (DARK, CUE_COLOURS["prompt"]))
    with Panel(RING, PanelSettings(), print) as panel:
        assert hardware.pin(5).state
        wait_until(lambda: hardware.frames)
        panel.display.cue("prompt", 0)
        wait_until(lambda: white in hardware.frames)
    assert hardware.frames == [dark, white, dark]


def test_a_held_button_is_one_press_and_outlives_failed_leds(hardware):
    presses = threading.Semaphore(0)
    hardware.spi.writebytes = lambda _: 1 / 0
    with Panel(RING, PanelSettings(), presses.release) as panel:
        wait_until(lambda: panel.status["leds"] != "on")
        hardware.wait_for_samples(26, 1)
        assert not presses.acquire(blocking=False)
        hardware.pin(26).drive_low()
        assert presses.acquire(timeout=30)
        hardware.wait_for_samples(26, 2 + MIN_PRESS_INTERVAL_S / TICK_S)
        assert not presses.acquire(blocking=False)


def test_without_the_hardware_the_panel_says_why(tmp_path, monkeypatch):
    monkeypatch.setenv("VOXPOST_SYSROOT", str(tmp_path))
    with Panel(RING, PanelSettings(button=False), print) as panel:
        assert panel.status == {"leds": "there is no /dev/spidev0.1", "button": "off"}
