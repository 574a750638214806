import os
import time
from contextlib import contextmanager

import numpy as np
import pytest

from tests.support.microphone import wait_until
from voxpost.audio import capture as capture_module
from voxpost.audio.boards import board_names, load_board
from voxpost.audio.capture import Block, Capture, CaptureStatus, Gap
from voxpost.audio.mixer import set_mixer
from voxpost.base.timing import RATE


@contextmanager
def capturing(microphone, **options):
    with Capture(microphone.board, **options) as capture:
        yield capture, iter(capture)


def first(items, kind, **fields):
    deadline = time.monotonic() + 30
    for item in items:
        assert time.monotonic() < deadline, f"no {kind.__name__} with {fields}"
        if isinstance(item, kind) and all(getattr(item, k) == v for k, v in fields.items()):
            return item
    raise AssertionError("the capture ended")


def take(items, samples):
    blocks = []
    while sum(map(len, blocks)) < samples:
        blocks.append(first(items, Block).microphones)
    return np.concatenate(blocks)[:samples]


def noise(rng, seconds, channels):
    return rng.integers(-3000, 3000, (int(seconds * RATE), channels)).astype(np.float32) / 2**15


@pytest.mark.parametrize("name", board_names())
def test_every_board_delivers_its_microphones_bit_for_bit(fake_microphone, rng, name):
    microphone = fake_microphone(name, speed=0)
    sound = noise(rng, 0.5, len(microphone.board.microphone_channels))
    microphone.play(sound)
    with capturing(microphone, clock_tolerance_percent=np.inf) as (capture, items):
        np.testing.assert_array_equal(take(items, len(sound)), sound)
    assert capture.status.mixer_faults == ()
    for control, value in microphone.board.card.mixer:
        assert microphone.control(control) == value


def test_a_named_device_is_opened_without_the_list_of_cards(fake_microphone, monkeypatch):
    microphone = fake_microphone()
    monkeypatch.delenv("VOXPOST_SYSROOT")
    with capturing(microphone, device="fake") as (_, items):
        assert first(items, CaptureStatus).state == "running"


def test_an_unknown_device_gets_one_reason_and_nothing_on_stderr(fake_microphone, capfd):
    with capturing(fake_microphone(), device="nonesuch") as (_, items):
        status = next(items)
    assert status.state == "no_card"
    assert "nonesuch" in status.reason
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("card", "named"),
    [({"channels": 2}, "2 channels"), ({"rate": 48000}, "48000 Hz"), ({"bits": 16}, "S16_LE")],
)
def test_settings_that_the_card_silently_replaced_are_refused(fake_microphone, card, named):
    with capturing(fake_microphone(**card)) as (_, items):
        status = next(items)
    assert status.state == "wrong_format"
    assert named in status.reason


def test_a_boards_second_format_is_tried(fake_microphone):
    with capturing(fake_microphone("respeaker-xvf3800", bits=32)) as (_, items):
        assert next(items).format == "S32_LE"


def test_the_card_is_found_again_under_another_number_with_its_gain_reset(fake_microphone):
    microphone = fake_microphone()
    with capturing(microphone) as (_, items):
        opening = first(items, Block).opening
        descriptors = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
        microphone.unplug()
        first(items, CaptureStatus, state="no_card")
        assert "is missing" in next(items).reason
        microphone.set_control("CH1 digital volume", "i", 255, 222)
        microphone.plug(index=3)
        gap = first(items, Gap)
        assert first(items, Block).opening > opening
        assert len(os.listdir("/proc/self/fd")) <= descriptors  # noqa: PTH208
    assert gap.cause == "no_card"
    assert gap.lost_samples > RATE // 2
    assert microphone.control("CH1 digital volume") == 183


@pytest.mark.parametrize(("device", "named"), [(None, "pulseaudio (pid 812)"), ("fake", "busy")])
def test_a_busy_card_is_named_and_retried(fake_microphone, device, named):
    microphone = fake_microphone()
    microphone.hold("pulseaudio", 812)
    with capturing(microphone, device=device) as (_, items):
        assert named in first(items, CaptureStatus, state="busy").reason
        microphone.release()
        assert first(items, Block).trusted


@pytest.mark.parametrize(("fault", "state"), [("stall", "stalled"), ("broken", "card_error")])
def test_a_card_that_gives_no_samples_is_named_and_reopened(fake_microphone, fault, state):
    microphone = fake_microphone()
    with capturing(microphone) as (_, items):
        first(items, Block)
        microphone.fault(fault)
        first(items, CaptureStatus, state=state)
        microphone.fault(fault, False)
        assert first(items, Gap).cause == state


def test_an_overrun_is_counted_and_marked(fake_microphone):
    microphone = fake_microphone()
    with capturing(microphone) as (capture, items):
        opening = first(items, Block).opening
        microphone.fault("overrun")
        assert first(items, Gap).cause == "overrun"
        assert first(items, Block).opening == opening + 1
        assert (capture.status.overruns, capture.status.gaps) == (1, 1)


def test_a_reader_that_falls_behind_costs_one_gap_and_bounded_memory(fake_microphone, monkeypatch):
    monkeypatch.setattr(capture_module, "BACKLOG_S", 1.0)
    microphone = fake_microphone(speed=30)
    with capturing(microphone, clock_tolerance_percent=np.inf) as (capture, items):

        def read_one_and_find_a_gap():  # `wait_until` polls far more slowly than the card delivers
            assert capture.backlog_s < 1.5
            return isinstance(item := next(items), Gap) and item

        assert wait_until(read_one_and_find_a_gap).cause == "overrun"


def test_audio_on_a_wrong_clock_is_not_trusted(fake_microphone):
    with capturing(fake_microphone(speed=4 / 3)) as (capture, items):
        assert "not 16000" in first(items, CaptureStatus, state="wrong_clock").reason
        assert not first(items, Block).trusted
        assert capture.status.measured_rate_hz == pytest.approx(RATE * 4 / 3, rel=0.15)


@pytest.mark.parametrize("name", ["respeaker-6mic", "respeaker-4mic-linear"])
def test_a_slip_in_mid_stream_is_undone_and_marked_as_a_gap(fake_microphone, rng, name):
    microphone = fake_microphone(name, speed=0)
    count = len(load_board(name).microphone_channels)
    sound = np.pad(noise(rng, 0.96, count), [(0, 0), (0, 8 - count)])
    microphone.play(np.roll(sound, 2, axis=1))
    microphone.play(np.roll(sound, 6, axis=1))
    with capturing(microphone, clock_tolerance_percent=np.inf) as (_, items):
        np.testing.assert_array_equal(take(items, len(sound)), sound[:, :count])
        assert next(items).cause == "rotation"
        np.testing.assert_array_equal(take(items, len(sound)), sound[:, :count])


def test_mixer_settings_are_read_back(fake_microphone):
    microphone = fake_microphone()
    microphone.set_control("ALC Function", "e", 3, 2)
    microphone.set_control("Small Volume", "i", 10, 0)
    settings = (("ALC Function", 0), ("Small Volume", 39), ("Absent Switch", True))
    faults = set_mixer(f"hw:CARD={microphone.card_id}", settings)
    assert microphone.control("ALC Function") == 0
    assert faults == ["'Small Volume' is 10,10, not 39", "'Absent Switch' cannot be set"]
