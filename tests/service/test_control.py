import json
import random
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import pytest

from tests.support.microphone import wait_until
from voxpost.base.errors import VoxpostError
from voxpost.service import wire
from voxpost.service.client import Client, NotRunningError, service_status
from voxpost.service.control import AlreadyRunningError, control_socket
from voxpost.service.hub import Hub
from voxpost.settings.paths import runtime_folder

pytestmark = pytest.mark.native


def echo(request):
    if request["command"] == "refuse":
        raise VoxpostError("no, thank you")
    return request


@pytest.fixture
def hub():
    hub = Hub()
    with control_socket(echo, hub):
        yield hub


def connect():
    connection = socket.socket(socket.AF_UNIX)
    with wire.socket_address(runtime_folder()) as address:
        connection.connect(address)
    connection.settimeout(30)
    return connection


def exchange(data):
    with connect() as connection, connection.makefile("rb") as lines:
        with suppress(BrokenPipeError):
            connection.sendall(data)
            connection.shutdown(socket.SHUT_WR)
        return json.loads(lines.readline())


def test_a_request_gets_its_reply_or_its_refusal(hub):
    assert Client().request("echo", subject="Zoë\n李") == {"command": "echo", "subject": "Zoë\n李"}
    with pytest.raises(VoxpostError, match="no, thank you"):
        Client().request("refuse")


def test_a_stale_socket_means_no_service_and_does_not_block_the_next():
    assert service_status() is None
    with socket.socket(socket.AF_UNIX) as stale, wire.socket_address(runtime_folder()) as name:
        stale.bind(name)
    assert service_status() is None
    with control_socket(echo, Hub()):
        assert service_status() == {"command": "status"}


def test_a_second_service_is_refused_and_leaves_the_first_alone(hub):
    with pytest.raises(AlreadyRunningError), control_socket(echo, Hub()):
        pass
    assert service_status()


def test_the_socket_works_in_a_deep_folder_and_is_closed_to_others(tmp_path, monkeypatch):
    monkeypatch.setenv("VOXPOST_STATE", str(tmp_path / ("deep " * 40)))
    with control_socket(echo, Hub()):
        assert service_status()
        assert (runtime_folder() / wire.SOCKET_NAME).stat().st_mode & 0o077 == 0


def test_subscribers_get_their_topics_in_order_until_the_service_stops():
    hub = Hub()
    with ExitStack() as clients:
        with control_socket(echo, hub):
            events = clients.enter_context(Client().subscribe("events"))
            for number in range(100):
                hub.publish("audio", {"event": "audio"})
                hub.publish("events", {"event": "gap", "number": number})
        messages = iter(events)
        assert [next(messages)["number"] for _ in range(100)] == list(range(100))
        with pytest.raises(VoxpostError, match="has stopped"):
            next(messages)


def test_a_subscriber_that_stops_reading_is_dropped_and_holds_nobody_up(hub):
    message = {"event": "audio", "samples": "x" * 60_000}
    with Client().subscribe("audio") as stuck, Client().subscribe("audio") as keen:
        for _ in range(200):
            hub.publish("audio", message)
            assert next(iter(keen)) == message
        with pytest.raises(VoxpostError, match="too far behind"):
            list(stuck)


def test_a_slow_viewer_skips_snapshots_and_stays(hub):
    with Client().subscribe("snapshots", "events") as viewer:
        for _ in range(5000):
            hub.publish("snapshots", {"event": "snapshot", "padding": "x" * 2000})
        hub.publish("events", {"event": "gap"})
        skipped = next(n for n, message in enumerate(viewer) if message["event"] == "gap")
        assert skipped < 1000
    wait_until(lambda: not hub.wants("snapshots"))


def test_a_long_request_is_refused_at_the_limit(hub):
    assert "limit of 64 KiB" in exchange(b"x" * 10_000_000)["error"]
    with pytest.raises(VoxpostError, match="limit of 64 KiB"):
        Client().request("echo", notes="x" * wire.MAX_REQUEST_BYTES)
    assert Client().request("echo", notes="x" * 65_000)


def answers():
    with suppress(VoxpostError):
        return service_status(30)


def test_clients_past_the_limit_are_refused_until_the_silent_ones_time_out(hub, monkeypatch):
    monkeypatch.setattr(wire, "REQUEST_TIMEOUT_S", 3)
    with ExitStack() as stack:
        silent = [stack.enter_context(connect()) for _ in range(wire.MAX_CLIENTS)]
        with pytest.raises(VoxpostError, match="limit of 32 clients"):
            Client().status()
        assert all(connection.recv(1) == b"" for connection in silent)
        wait_until(answers)


def test_a_frozen_service_is_reported_not_waited_for():
    with socket.socket(socket.AF_UNIX) as frozen, wire.socket_address(runtime_folder()) as name:
        frozen.bind(name)
        frozen.listen()
        with pytest.raises(VoxpostError, match="does not answer") as caught:
            service_status(0.05)
    assert not isinstance(caught.value, NotRunningError)


@pytest.mark.parametrize(
    "line",
    [
        b"",
        b"[]",
        b"[" * 60_000,
        b'{"command": 1}',
        b'{"command": "a", "n": NaN}',
        b'{"command": "a", "n": 1e999}',
        b'{"command": "a", "n": ' + b"9" * 9000 + b"}",
        b'{"command": "\\ud800"}',
        b'{"command": "a", "protocol": 2}',
        b'{"command": "subscribe", "topics": [[]]}',
        b'{"command": "subscribe", "topics": "events"}',
    ],
    ids=lambda line: line[:40].decode(),
)
def test_a_malformed_request_gets_a_reason(hub, caplog, line):
    assert exchange(line + b"\n").keys() == {"error"}
    assert not caplog.records


def test_fuzzed_requests_each_get_one_answer(hub, caplog):
    rng = random.Random(0)
    seeds = [
        b'{"command":"subscribe","topics":["events"]}',
        b'{"protocol":1,"command":"a","b":[1.5]}',
    ]
    for _ in range(1500):
        data = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 4)):
            start = rng.randrange(len(data) + 1)
            patch = rng.choice([rng.randbytes(1), b"", b'"', b"\\u", b"{", b"null", b"\n", b"1e9"])
            data[start : start + rng.randint(0, 3)] = patch
        if b"subscribe" not in data or b'["events"]' not in data:
            assert exchange(bytes(data)).keys() in ({"reply"}, {"error"})
    assert not caplog.records


def test_the_client_loads_no_numpy():
    check = "import sys, voxpost.service.client, voxpost.store.database, voxpost.settings.schema"
    subprocess.run(
        [sys.executable, "-c", f"{check}; assert 'numpy' not in sys.modules"], check=True
    )
