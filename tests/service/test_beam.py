"""The beam on the control socket, and whose speech it leaves out."""

import time
from pathlib import Path

import numpy as np
import pytest

from tests.support.service import ANY_CLOCK
from tests.support.sounds import VOICE_RMS, quiet, talk
from voxpost.base.timing import RATE
from voxpost.service.client import open_service
from voxpost.service.hub import Subscriber
from voxpost.service.wire import TOPICS

pytestmark = pytest.mark.native


@pytest.fixture
def microphone(fake_microphone):
    return fake_microphone(speed=8, patient=True)


def listen(beam, seconds):
    blocks, messages = [], []
    while sum(map(len, blocks)) < seconds * RATE:
        samples, message = next(beam)
        blocks.append(samples)
        messages.append(message)
    starts = [round(message["time_s"] * RATE) for message in messages]
    assert np.diff(starts).tolist() == [len(block) for block in blocks[:-1]]
    return np.concatenate(blocks), {message["muted"] for message in messages}


@pytest.mark.parametrize("excluded", [True, False])
def test_it_carries_a_talker_unless_they_are_excluded(microphone, settings_file, excluded):
    sector = [170, 230] if excluded else [0, 90]
    settings_file.write_text(f"{ANY_CLOCK}[direction]\nexcluded_sectors_deg = [{sector}]")
    microphone.set_room(talk(azimuth_deg=200))
    with open_service() as client:
        samples, reasons = listen(client.beam_blocks(), 6)
    if excluded:
        assert samples.std() < VOICE_RMS / 100
        assert "excluded" in reasons
    else:
        assert samples.std() > VOICE_RMS / 2


def test_the_manual_names_every_key_of_each_topic(microphone, settings_file):
    settings_file.write_text(ANY_CLOCK)
    microphone.set_room(talk(quiet_s=0.3))
    page = (Path(__file__).parents[2] / "docs/reference/streams.md").read_text()
    with open_service() as client, client.subscribe(*TOPICS) as messages:
        names = {*TOPICS, *client.request("session", action="start")}
        unseen = {"direction", "beam", "audio", "snapshot", "session"}
        deadline = time.monotonic() + 60
        while unseen and time.monotonic() < deadline:
            if (message := messages.poll()) and message["event"] in unseen:
                unseen.remove(message["event"])
                names |= {message["event"], *message}
    assert not unseen
    assert {name for name in names if f"`{name}`" not in page} == set()


def test_audio_does_not_crowd_out_snapshots():
    subscriber = Subscriber(TOPICS)
    for _ in range(2):
        for line in (b"audio", b"snapshot 1", b"audio", b"snapshot 2"):
            subscriber.offer(line, skippable=line != b"audio")
        assert [subscriber.next_line(0) for _ in range(4)] == [
            b"audio",
            b"snapshot 1",
            b"audio",
            b"",
        ]


def test_it_is_silent_through_a_session_and_until_the_subject_pauses(microphone, settings_file):
    settings_file.write_text(ANY_CLOCK)
    microphone.set_room(talk(quiet_s=0.3))
    with open_service() as client:
        beam = client.beam_blocks()
        assert listen(beam, 4)[1] == {None}
        client.request("session", action="start")
        next(samples for samples, message in beam if message["muted"])
        during = listen(beam, 2)
        client.request("session", action="stop")
        for samples, reasons in (during, listen(beam, 6)):
            assert (samples.any(), reasons) == (False, {"session"})
        microphone.set_room(quiet(2))
        assert next(samples for samples, message in beam if not message["muted"]).any()
