"""Readers that are slow, late or gone, on FIFOs and on listeners of the tests' own."""

import os
import socket
import threading

import pytest

from tests.support.microphone import wait_until
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.cli import outlets
from voxpost.cli.outlets import Pace, open_outlet
from voxpost.cli.targets import target

SECOND_BYTES = 50_000
BACKLOG_S = 5


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(outlets, "RETRY_S", 0.01)
    monkeypatch.setattr(outlets, "TCP_PATIENCE_S", 0.05)


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        yield server


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    return tmp_path / "fifo"


def address(server):
    return target(f"tcp://127.0.0.1:{server.getsockname()[1]}")


def send_seconds(write, pace, numbers):
    for number in numbers:
        pace.advance(RATE)
        write(bytes([number]) * SECOND_BYTES)


def seconds_in(data):
    numbers = list(data[::SECOND_BYTES])
    assert data == b"".join(bytes([number]) * SECOND_BYTES for number in numbers)
    return numbers


@pytest.mark.parametrize("source", ["card", "pipe", "file"])
def test_a_listener_that_stops_reading_holds_nothing_up(listener, source, capsys):
    pace = Pace(source)
    with open_outlet(address(listener), b"", pace, BACKLOG_S) as write:
        connection = listener.accept()[0]
        send_seconds(write, pace, range(100))
    with connection, connection.makefile("rb") as stream:
        numbers = seconds_in(stream.read())
    assert numbers == sorted(numbers)
    assert len(numbers) < 50
    assert "is not read fast enough" in capsys.readouterr().err


def test_a_listener_that_goes_away_gets_a_fresh_stream_when_it_is_back(listener, capsys):
    pace, done = Pace("card"), threading.Event()
    with open_outlet(address(listener), b"header", pace, BACKLOG_S) as write:
        listener.accept()[0].close()

        def keep_writing():
            while not done.wait(0.005):
                write(b"whole;")

        (writer := threading.Thread(target=keep_writing)).start()
        try:
            with listener.accept()[0] as connection, connection.makefile("rb") as stream:
                assert stream.read(18) == b"headerwhole;whole;"
        finally:
            done.set()
            writer.join()
    assert "its reader has gone" in capsys.readouterr().err


def test_with_nobody_listening_a_file_is_refused_and_live_input_goes_on(capsys):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        reserved.settimeout(30)
        with pytest.raises(VoxpostError, match="nothing is listening"):
            open_outlet(address(reserved), b"", Pace("file"), BACKLOG_S).__enter__()
        with open_outlet(address(reserved), b"header", Pace("card"), BACKLOG_S):
            wait_until(lambda: "nothing is listening" in capsys.readouterr().err)
            reserved.listen()
            with reserved.accept()[0] as connection:
                assert connection.recv(6) == b"header"


@pytest.mark.parametrize("source", ["pipe", "file"])
def test_a_recording_waits_for_a_late_reader_and_loses_nothing(fifo, source):
    pace, received = Pace(source), []

    def read_late():
        wait_until(lambda: pace.stream_s > BACKLOG_S + 1)
        received.extend(seconds_in(fifo.read_bytes()))

    (reader := threading.Thread(target=read_late, daemon=True)).start()
    with open_outlet(target(str(fifo)), b"", pace, BACKLOG_S) as write:
        send_seconds(write, pace, range(40))
    reader.join()
    assert received == list(range(40))


@pytest.mark.parametrize("source", ["card", "pipe"])
def test_live_input_does_not_wait_for_a_fifo_to_be_opened(fifo, source, monkeypatch, capsys):
    monkeypatch.setattr(outlets, "RECORDING_LEAD_S", 1000)
    pace = Pace(source)
    with open_outlet(target(str(fifo)), b"", pace, BACKLOG_S) as write:
        send_seconds(write, pace, range(40))
    assert fifo.read_bytes() == b""
    assert capsys.readouterr().err.count("\n") == 1


def test_a_live_file_grows_as_it_goes_and_is_replaced_only_then(tmp_path):
    (path := tmp_path / "tracks.txt").write_text("old")
    with pytest.raises(VoxpostError, match="--force"):
        open_outlet(target(str(path)), b"", Pace("card"), BACKLOG_S)
    with open_outlet(target(str(path)), b"", Pace("card"), BACKLOG_S, overwrite=True) as write:
        assert path.read_text() == "old"
        write(b"new")
        assert path.read_text() == "new"
