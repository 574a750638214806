"""The sound cards that the kernel lists."""

import re
from dataclasses import dataclass
from pathlib import Path

from voxpost.base.machine import read_system_file

CARD_LINE = re.compile(r"^\s*(\d+) \[(\S+?)\s*\]: (.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Card:
    index: int
    id: str
    name: str
    usb_id: str

    @property
    def pcm(self) -> str:
        """By id, because the number can change at each boot."""
        return f"hw:CARD={self.id},DEV=0"

    @property
    def control(self) -> str:
        return f"hw:CARD={self.id}"


def list_cards(root: Path | None = None) -> list[Card]:
    listed = CARD_LINE.findall(read_system_file("proc/asound/cards", root))
    return [
        Card(int(index), card_id, name, read_system_file(f"proc/asound/card{index}/usbid", root))
        for index, card_id, name in listed
    ]


def card_holder(card: Card) -> str | None:
    """The process that is capturing from the card, such as `pulseaudio (pid 812)`."""
    status = read_system_file(f"proc/asound/card{card.index}/pcm0c/sub0/status")
    owner = re.search(r"owner_pid\s*: (\d+)", status)
    if not owner:
        return None
    # The kernel gives the thread that opened the card, whose own name may say little.
    process = re.search(r"Tgid:\s*(\d+)", read_system_file(f"proc/{owner[1]}/status"))
    pid = (process or owner)[1]
    return f"{read_system_file(f'proc/{pid}/comm') or 'another program'} (pid {pid})"
