"""Microphone boards, each described by one TOML file."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Literal

from voxpost.audio import odas_config
from voxpost.audio.geometry import MicrophoneArray, load_array
from voxpost.base.errors import VoxpostError
from voxpost.base.resources import data_path
from voxpost.base.schemas import from_table, nearest, within
from voxpost.base.textfiles import read_toml
from voxpost.base.timing import HOP_SAMPLES

MAX_CARD_CHANNELS = 64

MixerSettings = tuple[tuple[str, int | bool], ...]


@dataclass(frozen=True)
class CardSpec:
    """How to recognise the sound card, and what to ask of it."""

    ids: tuple[str, ...] = ()
    usb_id: str | None = None
    i2c_address: int | None = None
    channels: int | None = within(None, 1, MAX_CARD_CHANNELS)
    microphone_channels: tuple[int, ...] = ()
    formats: tuple[Literal["S32_LE", "S16_LE"], ...] = ("S32_LE", "S16_LE")
    period_frames: int = within(HOP_SAMPLES, 64, 4096)
    slips_in_pairs: bool = False
    mixer: MixerSettings = ()


@dataclass(frozen=True)
class PanelSpec:
    """APA102 LEDs on SPI, and a button that pulls a GPIO pin low."""

    leds: int = within(0, 0, 256)
    spi_device: tuple[int, int] = (0, 1)
    led_ring: bool = False
    first_led_deg: float = within(0.0, -360, 360)
    leds_clockwise: bool = True
    led_power_gpio: int | None = None
    button_gpio: int | None = None


@dataclass(frozen=True)
class SetupSpec:
    """What `voxpost install` does for the board, and what it can only explain."""

    config_txt: str | None = None
    overlay: str | None = None
    wrong_overlays: tuple[str, ...] = ()
    udev_rules: str = "hats.rules"
    module: str | None = None
    package: str | None = None
    oldest_kernel: str | None = None
    newest_kernel: str | None = None
    driver_help: str = ""
    unsupported_models: tuple[str, ...] = ()


@dataclass(frozen=True)
class _BoardFile:
    title: str = ""
    known_faults: tuple[str, ...] = ()
    card: CardSpec = field(default_factory=CardSpec)
    panel: PanelSpec = field(default_factory=PanelSpec)
    setup: SetupSpec = field(default_factory=SetupSpec)


@dataclass(frozen=True)
class Board:
    name: str
    title: str
    path: Path
    array: MicrophoneArray
    channels: int
    microphone_channels: tuple[int, ...]
    known_faults: tuple[str, ...]
    card: CardSpec
    panel: PanelSpec
    setup: SetupSpec


def board_names() -> list[str]:
    return sorted(path.stem for path in data_path("firmware_cfg").glob("*.toml"))


def plain_name(name: str) -> str:
    """In a board's name, letter case and `_` for `-` make no difference."""
    return name.strip().lower().replace("_", "-")


def load_board(name: str) -> Board:
    """A shipped board."""
    wanted, names = plain_name(name), board_names()
    if wanted not in names:
        raise VoxpostError(
            f"there is no board {name!r}; did you mean {nearest(wanted, names)}? "
            f"The boards are {', '.join(names)}"
        )
    return load_board_file(data_path("firmware_cfg", f"{wanted}.toml"))


def load_board_file(path: Path) -> Board:
    """A board file or ODAS's .cfg. Only `microphones` is required, so an array file is one too."""
    array, file = (_read_odas if path.suffix.lower() == odas_config.SUFFIX else _read_toml)(path)
    count = len(array)
    microphone_channels = file.card.microphone_channels or tuple(range(count))
    channels = file.card.channels or count
    valid = set(microphone_channels) & set(range(channels))
    if not len(valid) == len(microphone_channels) == count:
        raise VoxpostError(
            f"{path}: card.microphone_channels must name {count} different channels, "
            f"from 0 to {channels - 1}"
        )
    if not file.card.formats:
        raise VoxpostError(f"{path}: card.formats is empty")
    # The installer acts on these as root, so they may name nothing outside firmware_cfg.
    if "/" in f"{file.setup.config_txt}{file.setup.overlay}{file.setup.udev_rules}":
        raise VoxpostError(f"{path}: setup must name files of firmware_cfg, with no folder")
    return Board(
        path.stem, file.title or path.stem, path, array, channels, microphone_channels,
        file.known_faults, file.card, file.panel, file.setup,
    )  # fmt: skip


def _read_toml(path: Path) -> tuple[MicrophoneArray, _BoardFile]:
    array = load_array(path)
    # An array file may hold keys of its owner's; only ours are checked.
    keys = {known.name for known in fields(_BoardFile)}
    ours = {key: value for key, value in read_toml(path).items() if key in keys}
    return array, from_table(_BoardFile, ours, path)


def _read_odas(path: Path) -> tuple[MicrophoneArray, _BoardFile]:
    array, channels, microphone_channels = odas_config.load_odas_array(path)
    if channels > MAX_CARD_CHANNELS:
        raise VoxpostError(f"{path}: raw.nChannels is over the limit of {MAX_CARD_CHANNELS}")
    card = CardSpec(channels=channels, microphone_channels=microphone_channels)
    return array, _BoardFile(card=card)
