"""What must be right before a sound card appears: the Pi, its boot configuration, the driver."""

import re
from collections.abc import Iterator

from voxpost.audio.boards import Board, board_names, load_board
from voxpost.audio.detection import find_card
from voxpost.base.machine import read_system_file, system_root
from voxpost.base.resources import data_path
from voxpost.doctor.checks import Check, failed, passed, skipped, warned
from voxpost.install import drivers, overlays
from voxpost.install.target import Target

REINSTALL = "Run `sudo voxpost install`, then reboot."
ONE_WIRE = re.compile(r"dtoverlay=w1-gpio(?!.*gpiopin=(?!4\b))")


def boot_lines() -> list[str] | None:
    """config.txt without its comments, or None on a machine that has none."""
    if not (folder := Target(system_root()).boot_folder):
        return None
    lines = (line.partition("#")[0] for line in read_system_file(folder / "config.txt").split("\n"))
    return [line.strip() for line in lines if line.strip()]


def check_boot(board: Board) -> Check:
    if not board.setup.config_txt:
        return passed("boot", "this board needs nothing in config.txt")
    if (lines := boot_lines()) is None:
        return skipped("boot", "there is no config.txt, so this is no Raspberry Pi")
    if board.card.slips_in_pairs and board.channels > 4 and any(map(ONE_WIRE.match, lines)):
        detail = "1-Wire is on, and takes GPIO4, which is this board's clock"
        return failed("boot", "one_wire", detail, "Switch 1-Wire off in raspi-config, and reboot.")
    if fault := _check_overlay(board, lines):
        return fault
    if find_card(board):
        return passed("boot", "the card's overlay is loaded")
    if missing := [line for line in _needed_lines(board) if line not in lines]:
        return failed("boot", "boot_config", f"config.txt lacks {', '.join(missing)}", REINSTALL)
    overlay = f"overlays/{board.setup.overlay}.dtbo"
    if board.setup.overlay and not any(system_root().glob(f"boot/**/{overlay}")):
        return failed("boot", "boot_config", f"{overlay} is missing", REINSTALL)
    return passed("boot", "config.txt has what the board needs")


def check_driver(board: Board) -> Check:
    module, kernel = board.setup.module, read_system_file("proc/sys/kernel/osrelease")
    model = read_system_file("proc/device-tree/model")
    if fault := drivers.old_kernel_fault(board, kernel):
        # Another driver may have given the card, and the other checks will hear if it works.
        outcome = warned if find_card(board) else failed
        return outcome("driver", "old_kernel", fault, board.setup.driver_help)
    if find_card(board):
        return _check_next_kernel(board, kernel) or passed("driver", "loaded")
    if any(name in model for name in board.setup.unsupported_models):
        detail = f"the {board.title} has no driver for the {model}"
        return failed("driver", "unsupported_pi", detail, "Use a Pi 3 or 4, or a USB array.")
    if not module:
        return passed("driver", "part of the kernel")
    if kernel in (built := drivers.kernels_with(Target(system_root()), module)):
        return _check_package(board) or passed("driver", f"{module} is installed")
    advice = drivers.driver_advice(board, kernel)
    if built:
        detail = f"{module} was built for kernel {', '.join(built)}, but {kernel} is running"
        return failed("driver", "kernel_upgraded", detail, advice)
    detail = f"{module} is not installed for kernel {kernel}"
    return failed("driver", "no_driver", detail, advice)


def i2c_addresses() -> list[int]:
    """The chips that an overlay has declared on the HAT's bus. Nothing is probed."""
    found = system_root().glob("sys/bus/i2c/devices/1-00[0-9a-f][0-9a-f]")
    return sorted(int(path.name[2:], 16) for path in found)


def boards_on_bus() -> list[str]:
    addresses = i2c_addresses()
    return [name for name in board_names() if load_board(name).card.i2c_address in addresses]


def dkms_builds() -> list[str]:
    """Each out-of-tree driver that is installed, with the kernel that it is for."""
    links = system_root().glob("var/lib/dkms/*/kernel-*")
    return sorted(f"{link.parent.name} for {link.name.removeprefix('kernel-')}" for link in links)


def check_pigpio() -> Iterator[Check]:
    """Unless it is given `-t 0`, pigpiod times itself by the clock that a HAT records with."""
    for path in system_root().glob("proc/[0-9]*/comm"):
        if read_system_file(path) == "pigpiod":
            arguments = read_system_file(path.with_name("cmdline")).replace("\0", " ")
            if not re.search(r"-t\s*0", arguments):
                fix = "Run `sudo systemctl disable --now pigpiod`, or start it with `-t 0`."
                yield warned("rate", "pigpiod", "pigpiod is using the audio clock", fix)


def _check_overlay(board: Board, lines: list[str]) -> Check | None:
    """No other check can find this: the Pi's side of the bus keeps the right rate."""
    harm = "is for another board, and would degrade this one's sound"
    if wrong := overlays.wrong_lines("\n".join(lines).encode(), board):
        return failed("boot", "wrong_overlay", f"{wrong[0]} {harm}", REINSTALL)
    if (card := find_card(board)) and overlays.is_from_wrong_overlay(card, board):
        fix = f"{REINSTALL} If it stays, an included file or a service loads it: remove that."
        return failed("boot", "wrong_overlay", f"the overlay that gave {card.id} {harm}", fix)
    return None


def _check_package(board: Board) -> Check | None:
    if package := drivers.missing_package(Target(system_root()), board):
        return failed(
            "driver", "no_package", f"{package} is not installed", board.setup.driver_help
        )
    return None


def _needed_lines(board: Board) -> list[str]:
    text = data_path("firmware_cfg", "boot", str(board.setup.config_txt)).read_text()
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def _check_next_kernel(board: Board, running: str) -> Check | None:
    """An upgrade removes the card only at the next boot, when nobody may be there."""
    if not (module := board.setup.module) or not running:
        return None
    flavour = running.rpartition("-")[2]
    installed = [path.parent.name for path in system_root().glob("lib/modules/*/modules.dep")]
    kernels = [name for name in installed if name.rpartition("-")[2] == flavour]
    newest = max(kernels, key=lambda name: [*map(int, re.findall(r"\d+", name))], default=running)
    if newest == running or newest in drivers.kernels_with(Target(system_root()), module):
        return None
    detail = f"kernel {newest} starts at the next boot, and {module} is not built for it"
    return warned("driver", "kernel_upgraded", detail, drivers.driver_advice(board, newest))
