"""What months alone would do to the service. Short by default; in full, with its figures, by:

VOXPOST_SOAK=full pytest -s tests/service/test_soak.py
"""

import os
import random
import re
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from tests.support.commands import records, voxpost
from tests.support.microphone import wait_until
from tests.support.service import ANY_CLOCK, UNATTENDED, next_event, rows, wait_for_audio
from tests.support.sounds import held_vowel, quiet, talk
from voxpost.base.errors import VoxpostError
from voxpost.service.worker import HOUSEKEEPING_S
from voxpost.settings.paths import state_folder

pytestmark = pytest.mark.native

FULL = os.environ.get("VOXPOST_SOAK") == "full"
UNPLUGS, KILLS = (50, 200) if FULL else (2, 4)
WARM_UP_S, REPLAY_S = (3600, 24 * 3600) if FULL else (180, 600)
IDLE_S = 3600 if FULL else 6
MOST_REST_MIB = 60


def descriptors(service):
    """Sockets come and go with each request, so take the fewest seen."""
    folder = Path(f"/proc/{service.process.pid}/fd")
    return min(time.sleep(0.02) or len(list(folder.iterdir())) for _ in range(10))


def resident_mib(service):
    """A median, because one reading may fall in the middle of a screening."""
    return (
        np.median([time.sleep(0.05) or service.figure("status", "VmRSS") for _ in range(21)]) / 1024
    )


def test_events_flow_again_soon_after_each_unplug(fake_microphone, start_service):
    microphone, rng = fake_microphone(), random.Random(0)
    microphone.set_room(talk(seconds=8, quiet_s=0))
    service = start_service()
    before, to_gap_s, to_bearing_s = descriptors(service), [], []
    with service.client.subscribe("events") as events:
        for _ in range(UNPLUGS):
            microphone.unplug()
            next_event(events, "state", state="no_card")
            time.sleep(rng.uniform(0, 0.7))  # so that it returns at any point of the retry cycle
            microphone.plug(index=rng.randrange(4))
            plugged_s = time.monotonic()
            gap = next_event(events, "gap")
            to_gap_s.append(time.monotonic() - plugged_s)
            # By the stream's clock, which a busy machine does not slow.
            bearing_s = next_event(events, "direction")["time_s"] - gap["time_s"] - gap["lost_s"]
            to_bearing_s.append(to_gap_s[-1] + bearing_s)
    print(
        f"{UNPLUGS} unplugs; slowest event {max(to_gap_s):.2f} s, bearing {max(to_bearing_s):.2f} s"
    )
    wait_until(lambda: descriptors(service) <= before)
    assert max(to_bearing_s) < 3


def test_kills_lose_no_announced_result(fake_microphone, start_service):
    fake_microphone(speed=0, loop=True).play(held_vowel(seconds=2))
    service = start_service(f"{ANY_CLOCK}{UNATTENDED}keep_vowels = true")
    rng, announced = random.Random(0), {}
    for number in range(KILLS):
        if number % 4 == 3:
            time.sleep(rng.uniform(0, 0.8))  # while it starts, and recovers from the last kill
        else:
            announced |= results_until_killed(service, rng.uniform(0, 0.15))
        service.kill()
        stored = {row["id"]: row["probability"] for row in rows("SELECT * FROM results")}
        assert announced.items() <= stored.items()
        service.start()
    service.wait_for_state("running")
    service.stop()
    print(f"{KILLS} kills; {len(announced)} results announced, none lost")
    assert rows("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert rows("SELECT id FROM results EXCEPT SELECT result_id FROM takes") == []
    assert not [*state_folder().glob("*corrupt*"), *state_folder().rglob(".voxpost-*")]


def results_until_killed(service, after_first_s):
    service.wait_for_state("running")
    with service.client.subscribe("events") as events, suppress(VoxpostError):
        messages = [next_event(events, "screening")]
        threading.Timer(after_first_s, service.process.send_signal, [signal.SIGKILL]).start()
        messages.extend(events)
    return {m["result"]: m["probability"] for m in messages if m["event"] == "screening"}


def test_a_long_replay_takes_no_more_memory_or_descriptors(fake_microphone, start_service):
    scene = [talk(seconds=8), quiet(15), held_vowel(), talk(azimuth_deg=300, seconds=8), quiet(20)]
    fake_microphone(speed=0, loop=True).play(np.concatenate(scene))
    service = start_service(ANY_CLOCK + UNATTENDED)

    def after(audio_s):
        wait_until(lambda: service.client.status()["pipeline"]["time_s"] >= audio_s, audio_s, 0.25)
        # The peak, because what is resident swings by 8 MiB as takes are scored and let go.
        return service.figure("status", "VmHWM") / 1024, descriptors(service)

    (early_mib, early_count), (late_mib, late_count) = after(WARM_UP_S), after(REPLAY_S)
    results = len(rows("SELECT id FROM results"))
    print(
        f"{REPLAY_S} s of audio, {results} results; peak {early_mib:.1f} then {late_mib:.1f} "
        f"MiB; {early_count} then {late_count} descriptors"
    )
    assert results >= REPLAY_S // 65
    assert service.client.status()["capture"]["gaps"] == 0
    assert late_mib - early_mib < 5
    assert late_count <= early_count
    assert late_mib < 100


def test_an_idle_service_writes_nothing_and_no_thread_spins(
    fake_microphone, start_service, monkeypatch
):
    if not Path("/proc/self/io").exists():
        pytest.skip("needs the kernel's accounting of I/O")
    fake_microphone()
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    service = start_service()
    wait_until(lambda: "running" in service.log)

    def counters():
        times = Path(f"/proc/{service.process.pid}/stat").read_text().split()[13:15]
        cpu_s = sum(map(int, times)) / os.sysconf("SC_CLK_TCK")
        return np.array([service.figure("io", "write_bytes"), service.figure("io", "wchar"), cpu_s])

    before = counters()
    time.sleep(IDLE_S)  # the period that is measured; polling would add to the counters
    to_disk, written, cpu_s = counters() - before
    threads, rest_mib = service.figure("status", "Threads"), resident_mib(service)
    print(
        f"{IDLE_S} s idle: {max(to_disk, written):.0f} bytes written, {cpu_s / IDLE_S:.2%} of a "
        f"core, {threads} threads, {rest_mib:.1f} MiB resident"
    )
    assert max(to_disk, written) < 2**20 * IDLE_S / 3600
    assert cpu_s < 0.1 * IDLE_S
    assert rest_mib < MOST_REST_MIB
    assert not re.search(
        "libcrypto|libsndfile", Path(f"/proc/{service.process.pid}/maps").read_text()
    )
    assert threads <= 5  # the pipeline, capture, the store, the socket and the panel


@pytest.mark.skipif(not FULL, reason="takes minutes of real time")
@pytest.mark.parametrize(
    ("board", "settings"),
    [("respeaker-4mic", ""), ("matrix-voice", "keep_vowels = true\n[archive]\nkeep_speech = true")],
    ids=["default", "busiest"],
)
def test_the_memory_that_a_vowel_takes_is_given_back(
    fake_microphone, start_service, board, settings
):
    microphone = fake_microphone(board)
    service = start_service(UNATTENDED + settings, "--board", board)
    microphone.play(talk(board))
    for seconds in (4, 20, 30):
        microphone.play(held_vowel(board, seconds=seconds))
        microphone.wait_until_played()
        wait_for_audio(service.client, HOUSEKEEPING_S + 1)
        after_mib, peak_mib = resident_mib(service), service.figure("status", "VmHWM") / 1024
        print(f"{board}, {seconds} s vowel: peak {peak_mib:.1f} MiB, then {after_mib:.1f}")
        assert after_mib < 80
        assert peak_mib < 100


@pytest.mark.skipif(not FULL, reason="takes a minute of real time")
def test_so_is_the_memory_that_a_session_takes(fake_microphone, start_service, corpus):
    from voxpost_tools.bench.scenes import talking_with_vowels

    microphone = fake_microphone(speed=4, patient=True)
    service = start_service(ANY_CLOCK)
    microphone.play(talking_with_vowels(corpus, "respeaker-4mic", 200, every_s=45))
    result = records(voxpost("session", "--subject", "a", "--age", 40, "--no-wait", "--json"))[-1]
    assert result["takes"][-1]["task"] == "speech"
    wait_for_audio(service.client, 4 * (HOUSEKEEPING_S + 1))
    after_mib, peak_mib = resident_mib(service), service.figure("status", "VmHWM") / 1024
    private_mib = service.figure("status", "RssAnon") / 1024
    print(f"a session: peak {peak_mib:.1f} MiB, then {after_mib:.1f}, {private_mib:.1f} private")
    assert after_mib < peak_mib - 10
