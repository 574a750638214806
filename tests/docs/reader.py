"""Someone who follows a page: in an empty folder, with recordings, results and a fake device."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import soundfile

from tests.docs.manual import ROOT
from tests.install.releases import make_image
from tests.support.operator import LOW, command, plant, stored_session, subject_answering
from tests.support.service import ANY_CLOCK, wait_for_audio
from tests.support.sounds import held_vowel, quiet, talk
from voxpost.audio.boards import load_board
from voxpost.audio.detection import choose_board
from voxpost.base.textfiles import toml_text
from voxpost.base.timing import RATE
from voxpost.install import program
from voxpost.service.client import Subscription
from voxpost.settings import paths

BOARD = "respeaker-4mic"
CHAIR_DEG, DOOR_DEG = 60, 150
SPEED = 8
STORED_RESULTS = 12
SHELL_SYNTAX = re.compile(r"[|<>&;$*]")
NEEDS_SERVICE = re.compile(r"voxpost (doctor|status|session|watch|calibrate|record)|--apply")
STAND_INS = {
    "voxpost": f'exec {shlex.quote(sys.executable)} -m voxpost "$@"',
    "voxpost-tools": f'exec {shlex.quote(sys.executable)} -m voxpost_tools "$@"',
    "ssh": 'shift; exec sh -c "$*"',
    "sudo": 'echo "the test gives no privileges" >&2; exit 1',
}


def write_recordings():
    vowel, reading = held_vowel(BOARD, CHAIR_DEG, 2.5), talk(BOARD, CHAIR_DEG, 5.0)
    answer = talk(BOARD, DOOR_DEG, 2.0)
    recordings = {
        "vowel.wav": vowel[:, 0],
        "reading.wav": reading[:, 0],
        "noisy.wav": answer[:, 0] + 100 * quiet(len(answer) / RATE)[:, 0],
        "visit.wav": np.c_[reading[: len(vowel), 0], vowel[:, 0]],
        "meeting.wav": np.concatenate([talk(BOARD, CHAIR_DEG, 2.0), answer]),
    }
    for name, samples in recordings.items():
        soundfile.write(name, samples, RATE)
    positions = load_board(BOARD).array.positions_m.tolist()
    Path("mine.toml").write_text(toml_text({"microphones": positions}))
    shutil.copytree(ROOT / "tests/fixtures", "tests/fixtures")


def write_manifest(text):
    """Each visit's files differ a little, since a recording is stored only once."""
    Path("teachers.csv").write_text(text)
    for count, (file, task) in enumerate(re.findall(r"^(\S+?\.wav),\S+?,(\w+)", text, re.M)):
        Path(file).parent.mkdir(exist_ok=True)
        samples, _ = soundfile.read("vowel.wav" if task == "vowel" else "reading.wav")
        soundfile.write(file, samples[count:], RATE)


class Reader:
    def __init__(self, folder, monkeypatch, fake_microphone, start_service, settings_file):
        monkeypatch.chdir(folder)
        self._monkeypatch, self._start_service = monkeypatch, start_service
        self._settings_file, self._service, self._names = settings_file, None, {}
        self._microphone = fake_microphone(BOARD, speed=SPEED, patient=True)
        plant(self._microphone.sysroot, {"proc/sys/kernel/random/boot_id": "this boot"})
        settings_file.write_text(ANY_CLOCK)
        write_recordings()
        for name, text in STAND_INS.items():
            plant(folder, {f"bin/{name}": f"#!/bin/sh\n{text}\n"})
            (folder / "bin" / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder / 'bin'}:{os.environ['PATH']}")

    def store_results(self):
        for number in range(1, STORED_RESULTS + 1):
            stored_session(LOW, LOW, LOW, subject="S-1" if number < STORED_RESULTS else None)

    def run_python(self, source):
        """A subscription ends after three messages, where a reader would press Ctrl-C."""
        endless = Subscription.__iter__
        if "subscribe" in source:
            self._microphone.set_room(talk(BOARD, CHAIR_DEG, quiet_s=2.0))
        with mock.patch.object(Subscription, "__iter__", lambda self: islice(endless(self), 3)):
            exec(source, self._names)

    def pretend_to_train(self, line):
        """The shipped model stands in for the one that this command would write."""
        if found := re.match(r"voxpost-tools train (\w+) .*--out (\w+\.tflite)", line):
            name = {"voice": "screening", "dictionary": "speech_dictionary"}.get(found[1], found[1])
            shutil.copy(ROOT / f"models/{name}.tflite", found[2])

    def run_toml(self, source):
        Path("example.toml").write_text(source)
        choose_board(None, Path("example.toml"))

    def run_shell(self, line):
        """What it printed. A plain call of ours runs in this process, to save its start-up."""
        if NEEDS_SERVICE.search(line) and not self._service:
            settings, as_by_systemd = self._settings_file.read_text(), {"NOTIFY_SOCKET": "nobody"}
            self._service = self._start_service(settings, **as_by_systemd)
        words = shlex.split(re.sub(r"^sudo \S*(?=voxpost )", "", line), comments=True)
        if words[0] == "voxpost" and not SHELL_SYNTAX.search(" ".join(words)):
            printed = self._run_ours(words[1:])
        else:
            printed = self._run_bash(line)
        if "--apply" in words:  # systemd would start it again
            self._service.process.wait(60)
            self._service = None
        return printed

    def _run_bash(self, line):
        assert not re.search("voxpost (install|upgrade)", line), "it would change this machine"
        shell = ["bash", "-eo", "pipefail", "-c", line]
        done = subprocess.run(shell, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
        assert done.returncode == 0, f"{line}\n{done.stderr.decode()}"
        return done.stdout.decode(errors="replace")

    def _run_ours(self, words):
        if words[0] in ("install", "upgrade"):
            words += ["--root", self._image()]
        with getattr(self, f"_during_{words[0]}", nullcontext)():
            ran = command(*words)
        assert ran.status == 0, f"voxpost {words}\n{ran.out}{ran.err}"
        return ran.out

    def _image(self):
        """One file stands in for the program, which is slow to copy."""
        files = [(Path("voxpost/a.py"), Path(__file__))]
        self._monkeypatch.setattr(program, "_files", lambda: files)
        self._monkeypatch.setattr(paths, "HIDDEN_FROM_SERVICE", ())
        self._monkeypatch.delenv("SUDO_USER", raising=False)
        if not (root := Path("image").absolute()).exists():
            boot = {"boot/firmware/config.txt": "", "boot/firmware/cmdline.txt": "rootwait\n"}
            plant(make_image(root, "1"), boot)
        return root

    def _fill_room(self, sound):
        """Returns once the service has got through what it heard before."""
        self._microphone.set_room(sound)
        wait_for_audio(self._service.client, 0)

    def _during_session(self):
        takes = [*[held_vowel(BOARD, CHAIR_DEG, 2.5)] * 3, talk(BOARD, CHAIR_DEG, 5.0)]
        return subject_answering(self._microphone, takes)

    @contextmanager
    def _during_calibrate(self):
        places = [CHAIR_DEG, DOOR_DEG]

        def press_enter():
            self._fill_room(talk(BOARD, places.pop(0), quiet_s=0.3))
            return "\n"

        with self._monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", SimpleNamespace(readline=press_enter))
            yield
        self._fill_room(quiet(2))

    @contextmanager
    def _during_record(self):
        self._fill_room(talk(BOARD, CHAIR_DEG, quiet_s=0.5))
        yield
        self._fill_room(quiet(2))

    @contextmanager
    def _during_forget(self):
        """Types yes at a terminal."""
        with ExitStack() as stack:
            keyboard, terminal, before = *os.openpty(), os.dup(0)
            for descriptor in (keyboard, before):
                stack.callback(os.close, descriptor)
            os.dup2(terminal, 0)
            stack.callback(os.dup2, before, 0)
            stdin = stack.enter_context(os.fdopen(terminal))
            stack.enter_context(self._monkeypatch.context()).setattr(sys, "stdin", stdin)
            os.write(keyboard, b"yes\n")
            yield
