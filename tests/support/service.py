"""`voxpost serve` as a real process, on the fake microphone."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from tests.support.microphone import wait_until
from voxpost.service.client import Client, service_status
from voxpost.store.database import open_database

# Lets a card that is faster than real time be trusted.
ANY_CLOCK = "[microphone]\nclock_tolerance_percent = inf\n"
UNATTENDED = "[screening]\nunattended = true\n"
ARCHIVE = "[archive]\nkeep_speech = true\nfree_floor_mib = 32\n"


class ServiceProcess:
    def __init__(self, folder, arguments, environment):
        self._log = folder / "service.log"
        self._command = [sys.executable, "-m", "voxpost", "serve", *arguments]
        self._environment = environment
        self.client = Client(timeout_s=60)
        self.process = None

    def start(self):
        with self._log.open("a") as log:
            environment = os.environ | self._environment
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, env=environment)

    def wait_for_state(self, *states):
        """The status, once it has one of these states; with none given, any but `starting`."""

        def reached():
            assert self.process.poll() is None, self.log
            status = service_status(60) or {"state": "starting"}
            return (
                status["state"] in states if states else status["state"] != "starting"
            ) and status

        return wait_until(reached, 60)

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def freeze(self):
        """Returns once every thread has stopped, which the signal alone does not ensure."""
        self.process.send_signal(signal.SIGSTOP)
        outcome = os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        assert outcome.si_code == os.CLD_STOPPED, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log.read_text()

    def figure(self, file, name):
        """A number from /proc, such as ("status", "VmRSS")."""
        text = Path(f"/proc/{self.process.pid}/{file}").read_text()
        return int(re.search(rf"^{name}:\s*(\d+)", text, re.MULTILINE)[1])


def next_event(subscription, name, timeout_s=60, **fields):
    deadline = time.monotonic() + timeout_s
    while time.monotonic() < deadline:
        message = subscription.poll() or {}
        if message.get("event") == name and fields.items() <= message.items():
            return message
    raise AssertionError(f"no {name} event with {fields}")


def wait_for_audio(client, seconds):
    """Until the pipeline has processed what is captured now, and this much more."""
    with client.subscribe("snapshots") as snapshots:
        status = next_event(snapshots, "snapshot")
        until_s = status["pipeline"]["time_s"] + status["capture"]["backlog_s"] + seconds
        wait_until(lambda: next_event(snapshots, "snapshot")["pipeline"]["time_s"] > until_s, 60, 0)


def rows(query, *parameters):
    with open_database() as database:
        return [dict(row) for row in database.execute(query, parameters)]
