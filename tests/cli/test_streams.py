"""`run` and `denoise` feeding other programs."""

import io
import math
import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from tests.support.commands import VOXPOST, voxpost
from tests.support.odas import odas_config, odas_frames
from tests.support.processes import running
from tests.support.scenes import BOARD, VOWEL, scene
from voxpost.audio.boards import load_board
from voxpost.audio.geometry import degrees_apart
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.cli import odas
from voxpost.cli.main import main
from voxpost.cli.slots import SlotMixer
from voxpost.direction.stage import PotentialSource, TrackState
from voxpost.pipeline import Pipeline, PipelineOptions
from voxpost.pipeline.events import StreamAudio, TracksSnapshot

pytestmark = pytest.mark.native

RAW = ("--raw", "s16le", "--rate", RATE, "--channels")
#: Just short of a whole hop, when the most is held back.
FIRST_SAMPLES = 11 * HOP_SAMPLES - 1


@pytest.fixture
def recording(tmp_path):
    soundfile.write(tmp_path / "scene.wav", scene(), RATE)
    return tmp_path / "scene.wav"


@pytest.fixture
def run(recording):
    """In this process."""

    def with_arguments(*arguments):
        return main(["run", "--input", str(recording), "--board", BOARD, *map(str, arguments)])

    return with_arguments


def bare(recording):
    return soundfile.read(recording, dtype="int16")[0]


def azimuth_deg(source):
    return math.degrees(math.atan2(source["y"], source["x"]))


def test_the_json_is_laid_out_as_odas_does():
    talker, peak = TrackState(1, 7, 30.0, 20.0, 0.5), PotentialSource(180.0, 20.0, 0.25)
    snapshot = TracksSnapshot(2 * HOP_SAMPLES / RATE, (talker,), (peak,))
    empty = '{ "id": 0, "tag": "", "x": 0.000, "y": 0.000, "z": 0.000, "activity": 0.000 }'
    assert odas.frames(snapshot, odas.tracked_sources, 13 * 0.008).decode().split("\n") == [
        "{",
        '    "timeStamp": 13,',
        '    "src": [',
        f"        {empty},",
        '        { "id": 7, "tag": "dynamic", "x": 0.866, "y": 0.500, "z": 0.000, '
        '"activity": 0.500 },',
        f"        {empty},",
        f"        {empty}",
        "    ]",
        "}",
        "",
    ]
    line = odas.frames(snapshot, odas.potential_sources, 1).decode().split("\n")[3]
    assert line == '        { "x": -1.000, "y": 0.000, "z": 0.000, "E": 0.250 },'


def test_it_stands_in_for_odas(recording, tmp_path, capsys):
    links, samples = (5, 4, 3, 2), bare(recording)
    (config := tmp_path / "odas.cfg").write_text(
        odas_config(load_board(BOARD).array.positions_m, links, 6)
    )
    (raw := tmp_path / "mics.raw").write_bytes(np.pad(samples[:, ::-1], [(0,), (1,)]).tobytes())
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(30)

        def receive():
            with listener.accept()[0] as connection, connection.makefile("rb") as stream:
                return stream.read()

        received = pool.submit(receive)
        arguments = (
            "run", "--input", raw, *RAW, 6, "--array", config,
            "--odas-tracks", f"tcp://127.0.0.1:{listener.getsockname()[1]}",
            "--odas-potentials", tmp_path / "potentials.txt", "--separated", tmp_path / "a.raw",
        )  # fmt: skip
        assert main(list(map(str, arguments))) == 0
        tracks = odas_frames(received.result())
    assert "screening" not in capsys.readouterr().out
    potentials = odas_frames((tmp_path / "potentials.txt").read_bytes())
    for frames, strength in ((tracks, "activity"), (potentials, "E")):
        assert [f["timeStamp"] for f in frames] == list(range(1, len(samples) // 128 + 1))
        assert {len(frame["src"]) for frame in frames} == {4}
        heard = [azimuth_deg(s) for frame in frames for s in frame["src"] if s[strength] > 0.5]
        assert len(heard) > 20
        assert np.median(degrees_apart(np.array(heard), VOWEL.azimuth_deg)) < 5
    separated = np.fromfile(tmp_path / "a.raw", "<i2").reshape(-1, 4)
    assert len(separated) == len(samples)
    assert separated.any(axis=0).tolist() == [True, False, False, False]


def test_the_slots_hold_each_stream_whole_however_the_input_is_cut(rng):
    pipeline = Pipeline(load_board(BOARD).array, PipelineOptions(screening=False))
    pipeline.want_streams = pipeline.want_tracks = True
    samples = np.concatenate([scene(), scene()]).astype(np.float32)
    blocks = np.split(samples, np.sort(rng.integers(len(samples), size=40)))
    batches = [pipeline.feed(block) for block in blocks[:20]] + [pipeline.gap(12345)]
    batches += [pipeline.feed(block) for block in blocks[20:]] + [pipeline.flush()]
    mixer = SlotMixer()
    mixed = np.concatenate(
        [*map(mixer.process, batches), mixer.flush((len(samples) + 12345) / RATE)]
    )
    pieces = [e.samples for batch in batches for e in batch if isinstance(e, StreamAudio)]
    heard = np.concatenate(pieces)
    assert len(mixed) == len(samples)
    assert np.count_nonzero(heard) > 2 * RATE
    np.testing.assert_array_equal(np.sort(mixed[mixed != 0]), np.sort(heard[heard != 0]))


def test_the_beam_comes_out_of_a_pipe_as_it_goes_in(run, recording, tmp_path):
    assert run("--beam", tmp_path / "beam.wav") == 0
    command = ("run", "--input", "-", *RAW, 4, "--board", BOARD, "--beam", "-", "--screening")
    streamed, complaints = piped_as_it_goes(command, bare(recording), late_s=0.5)
    np.testing.assert_allclose(streamed, soundfile.read(tmp_path / "beam.wav")[0], atol=2**-15)
    assert b"screening" in complaints


def test_so_do_the_separated_streams(recording):
    command = ("run", "--input", "-", *RAW, 4, "--board", BOARD, "--separated", "-")
    streamed, complaints = piped_as_it_goes(command, bare(recording), late_s=0.5, channels=4)
    assert streamed.shape == (len(bare(recording)), 4)
    assert b"screening" not in complaints


def test_so_does_denoised_speech(recording, tmp_path):
    soundfile.write(noisy := tmp_path / "noisy.wav", bare(recording)[:, 0], RATE)
    assert main(["denoise", str(noisy), str(tmp_path / "clean.wav")]) == 0
    streamed, complaints = piped_as_it_goes(("denoise", "-", "-", *RAW, 1), bare(noisy), 0.3)
    np.testing.assert_array_equal(streamed, soundfile.read(tmp_path / "clean.wav")[0])
    assert complaints == b""


def piped_as_it_goes(arguments, samples, late_s, channels=1):
    """The first part must come out, less `late_s`, before any more goes in."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with (
        ThreadPoolExecutor() as pool,
        running([*VOXPOST, *map(str, arguments)], bufsize=0, **pipes) as process,
    ):
        writing = pool.submit(process.stdin.write, samples[:FIRST_SAMPLES].tobytes())
        early = b""
        while len(early) < 2 * channels * (FIRST_SAMPLES - late_s * RATE):
            early += pool.submit(process.stdout.read, RATE).result(60) or pytest.fail("it ended")
        writing.result(60)
        rest, complaints = process.communicate(samples[FIRST_SAMPLES:].tobytes(), 60)
    assert process.returncode == 0
    return soundfile.read(io.BytesIO(early + rest))[0], complaints


def test_no_text_enters_a_stream_even_when_standard_error_joins_it(recording):
    command = ("run", "--input", recording, "--board", BOARD, "--odas-tracks", "/dev/stdout")
    joined = {"capture_output": False, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    assert odas_frames(voxpost(*command, "--store", text=False, **joined).stdout)
    refused = voxpost(*command, "--screening", **joined)
    assert (refused.returncode, refused.stdout.count("\n")) == (1, 1)
    assert "mixed into the stream" in refused.stdout


def test_a_live_run_outlasts_its_readers(fake_microphone, tmp_path, capsys):
    fake_microphone(BOARD, patient=True).play(scene())
    os.mkfifo(tmp_path / "fifo")
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(30)
        pool.submit(lambda: listener.accept()[0].close())
        address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        streams = ("--beam", str(tmp_path / "fifo"), "--odas-tracks", address)
        assert main(["run", "--seconds", "2.5", *streams]) == 0
    printed = capsys.readouterr()
    assert "talker 1" in printed.out
    assert "lost" not in printed.out
    assert "its reader has gone" in printed.err


@pytest.mark.parametrize("stream", [(), ("--separated", "-")], ids=["events", "audio"])
def test_a_closed_pipe_ends_a_live_run_and_keeps_its_files(fake_microphone, tmp_path, stream):
    fake_microphone(BOARD, patient=True).play(scene()[RATE // 2 :])
    command = [*VOXPOST, "run", "--beam", tmp_path / "beam.wav", *stream]
    with running(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.wait(60) == 141
    assert soundfile.info(tmp_path / "beam.wav").frames


def test_an_excluded_talker_is_muted_in_the_beam(run, tmp_path):
    def peak(name, *sector):
        assert run("--beam", tmp_path / name, "--no-screening", "--exclude", *sector) == 0
        return np.abs(soundfile.read(tmp_path / name)[0]).max()

    assert peak("excluded.wav", 120, 200) < peak("admitted.wav", 200, 120) / 30


def test_a_meeting_gets_no_verdict_and_may_be_logged(run, capfd, monkeypatch):
    journal = os.fstat(1)
    monkeypatch.setenv("JOURNAL_STREAM", f"{journal.st_dev}:{journal.st_ino}")
    assert run("--no-screening") == 0
    assert {line.split()[2] for line in capfd.readouterr().out.splitlines()} == {
        "direction",
        "track",
    }
    assert run("--beam", "-") == 1
    assert "audio must not go into the journal" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (("--beam", "-", "--odas-tracks", "-"), "cannot take two streams"),
        (("--beam", "a.wav", "--separated", "./a.wav"), "cannot take two streams"),
        (("--odas-tracks", "scene.wav", "--force"), "also the input"),
        (("--odas-tracks", "."), "not a plain file"),
        (("--store", "--no-screening"), "cannot go with"),
        (("--raw", "S16_LE"), "all three"),
        ((*RAW, 4), "has a header"),
        ((*RAW, 0), "from 1 to 32"),
    ],
)
def test_each_mistake_is_named_and_leaves_no_file(
    run, tmp_path, monkeypatch, capsys, arguments, fault
):
    monkeypatch.chdir(tmp_path)
    assert run(*arguments) == 1
    assert fault in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["scene.wav"]


@pytest.mark.parametrize("url", ["tcp://127.0.0.1", "udp://127.0.0.1:9", "tcp://:9", "tcp://a:b"])
def test_a_listener_needs_its_whole_address(run, url, capsys):
    with pytest.raises(SystemExit, match="2"):
        run("--odas-tracks", url)
    assert "tcp://HOST:PORT" in capsys.readouterr().err.splitlines()[-1]
