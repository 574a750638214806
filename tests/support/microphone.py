"""A fake sound card under the real libasound. fake_card.c describes its files.

The card's audio and mixer go through ALSA plugins. Only the kernel's list of cards is imitated,
by files under a stand-in for `/`.
"""

import shutil
import subprocess
import time
from pathlib import Path

import numpy as np

from voxpost.base.timing import RATE

ROOM_NOISE_RMS = 1e-4

ALSA_CONFIG = """
pcm_type.fakecard {{ lib "{plugin}" }}
ctl_type.fakecard {{ lib "{plugin}" }}
pcm.fake {{ type fakecard  folder "{folder}/fake" }}
pcm.hw {{
    @args [ CARD DEV ]  @args.CARD.type string  @args.DEV.type integer
    type fakecard  folder {{ @func concat  strings [ "{folder}/" $CARD ] }}
}}
ctl.hw {{
    @args [ CARD ]  @args.CARD.type string
    type fakecard  folder {{ @func concat  strings [ "{folder}/" $CARD ] }}
}}
"""


def build_plugin(folder):
    plugin, source = folder / "fake_card.so", Path(__file__).with_name("fake_card.c")
    flags = ["-O1", "-Wall", "-Werror", "-shared", "-fPIC", "-DPIC", "-D_GNU_SOURCE"]
    subprocess.run(["cc", *flags, source, "-o", plugin, "-lasound"], check=True)
    return plugin


def wait_until(condition, timeout_s=30, interval_s=0.02):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(interval_s)
    return value


class FakeMicrophone:
    """`board`'s card, plugged in and hearing faint noise. It is also the ALSA device `fake`."""

    device = "fake"

    def __init__(self, folder, plugin, board, patient=False, **card):
        self.board, self.folder, self.sysroot = board, folder / "fake", folder / "sysroot"
        self.card_id = (*board.card.ids, "Array")[0]
        self.environment = {
            "ALSA_CONFIG_PATH": str(folder / "asound.conf"),
            "VOXPOST_SYSROOT": str(self.sysroot),
        }
        (self.folder / "mixer").mkdir(parents=True)
        (folder / self.card_id).symlink_to("fake")
        (folder / "asound.conf").write_text(ALSA_CONFIG.format(plugin=plugin, folder=folder))
        (self.folder / "audio").touch()
        (self.folder / "position").write_bytes(bytes(8))
        shape = (2 * RATE, len(board.microphone_channels))
        self.set_room(np.random.default_rng(0).normal(0, ROOM_NOISE_RMS, shape))
        for name, value in board.card.mixer:
            self.set_control(name, *(("b", 1, 1 - value) if type(value) is bool else ("i", 255, 9)))
        self.fault("patient", patient)
        self.plug(**card)

    def plug(self, *, index=1, channels=None, bits=None, rate=RATE, speed=1.0, loop=False):
        """`speed` is the card's clock against the true one; 0 is as fast as it is read."""
        bits = bits or int(self.board.card.formats[0][1:3])
        card = f"{channels or self.board.channels} {bits} {rate} {speed} {loop:d}"
        (self.folder / "card").write_text(card)
        self._listing = self.sysroot / f"proc/asound/card{index}"
        (self._listing / "pcm0c/sub0").mkdir(parents=True, exist_ok=True)
        (self._listing / "pcm0c/sub0/status").write_text("closed\n")
        if self.board.card.usb_id:
            (self._listing / "usbid").write_text(f"{self.board.card.usb_id}\n")
        if address := self.board.card.i2c_address:
            codec = self.sysroot / f"sys/bus/i2c/devices/1-{address:04x}"
            codec.mkdir(parents=True, exist_ok=True)
        title = self.board.title
        listing = f"{index:2} [{self.card_id:15}]: fake - {title}\n{'':22}{title}\n"
        (self.sysroot / "proc/asound/cards").write_text(listing)

    def unplug(self):
        (self.sysroot / "proc/asound/cards").write_text("--- no soundcards ---\n")
        shutil.rmtree(self._listing)
        (self.folder / "card").unlink()

    def play(self, samples):
        """Queue (samples, microphones), or every channel of the card, after what is playing."""
        with (self.folder / "audio").open("ab", buffering=0) as audio:
            audio.write(self._encode(samples))

    def wait_until_played(self, timeout_s=60):
        size = (self.folder / "audio").stat().st_size
        wait_until(lambda: self.played_bytes >= size, timeout_s)

    @property
    def played_bytes(self):
        return int.from_bytes((self.folder / "position").read_bytes(), "little")

    def set_room(self, samples):
        """What the card hears, in a loop, when nothing is playing."""
        (self.folder / "room").write_bytes(self._encode(samples))

    def fault(self, name, present=True):
        """Plant or clear `busy`, `stall`, `broken` or `overrun`."""
        if present:
            (self.folder / name).touch()
        else:
            (self.folder / name).unlink(missing_ok=True)

    def hold(self, program="pulseaudio", pid=812):
        """Let another program hold the card."""
        self.fault("busy")
        (self._listing / "pcm0c/sub0/status").write_text(f"state: RUNNING\nowner_pid   : {pid}\n")
        (self.sysroot / f"proc/{pid}").mkdir(exist_ok=True)
        (self.sysroot / f"proc/{pid}/comm").write_text(f"{program}\n")

    def release(self):
        self.fault("busy", False)
        (self._listing / "pcm0c/sub0/status").write_text("closed\n")

    def set_control(self, name, kind, maximum, value):
        (self.folder / "mixer" / name).write_text(f"{kind} {maximum} {value}")

    def control(self, name):
        return int((self.folder / "mixer" / name).read_text().split()[2])

    def _encode(self, samples):
        channels = np.zeros((len(samples), self.board.channels))
        whole = samples.shape[1] == self.board.channels
        channels[:, slice(None) if whole else list(self.board.microphone_channels)] = samples
        return np.clip(np.round(channels * 2**31), -(2**31), 2**31 - 1).astype("<i4").tobytes()
