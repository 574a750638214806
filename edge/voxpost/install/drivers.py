"""What a board needs of the system that the installer cannot give it, and can only explain."""

import re
from collections.abc import Iterator

from voxpost.audio.boards import Board
from voxpost.audio.detection import find_card
from voxpost.install.target import Target

STOCK_BOARDS = "A USB array or a 2-Mic HAT works on a stock system."
LGPIO_FIX = "Run `sudo apt install python3-lgpio`, then `sudo systemctl restart voxpost`."


def driver_notes(target: Target, board: Board) -> Iterator[str]:
    setup, model = board.setup, target.read("proc/device-tree/model")
    if setup.config_txt and not target.boot_folder:
        yield f"There is no config.txt here; the {board.title} needs a Raspberry Pi."
    if lacks_lgpio(target, board):
        yield f"The board's LEDs or button need lgpio, which is not installed. {LGPIO_FIX}"
    kernel = target.read("proc/sys/kernel/osrelease")
    if fault := old_kernel_fault(board, kernel):
        yield f"{fault[0].upper()}{fault[1:]}. {setup.driver_help}"
    if find_card(board, target.root):
        return
    if any(name in model for name in setup.unsupported_models):
        yield f"The {board.title} has no driver for the {model}: use a Pi 3 or 4, or a USB array."
    elif setup.module and not _has_module(target, setup.module, kernel):
        absent = (
            f"Voxpost cannot install the driver {setup.module}, which is not part of the kernel"
        )
        yield (
            f"{absent}{kernel and ' '}{kernel}. {driver_advice(board, kernel)} "
            "The service waits until the card appears."
        )
    elif package := missing_package(target, board):
        yield f"The {board.title} also needs the package {package}. {setup.driver_help}"


def lacks_lgpio(target: Target, board: Board) -> bool:
    """The unit names lgpio, and gpiozero neither brings it nor falls back on another library."""
    uses_pins = board.panel.button_gpio is not None or board.panel.led_power_gpio is not None
    places = ("usr/lib/python3", "usr/local/lib/python3.*")  # apt's and pip's
    found = (any(target.root.glob(f"{place}/dist-packages/lgpio*")) for place in places)
    return uses_pins and not any(found)


def missing_package(target: Target, board: Board) -> str | None:
    package = board.setup.package
    entry = rf"^Package: {re.escape(package or '')}\nStatus: \w+ ok installed"
    return None if re.search(entry, target.read("var/lib/dpkg/status"), re.M) else package


def old_kernel_fault(board: Board, kernel: str) -> str | None:
    oldest = board.setup.oldest_kernel
    if oldest and _series(kernel) and _series(kernel) < _series(oldest):
        return f"the {board.title} needs kernel {oldest} or later, and this is {kernel}"
    return None


def driver_advice(board: Board, kernel: str) -> str:
    """Where no release of the driver fits the kernel, that is said before how to get one."""
    newest, advice = board.setup.newest_kernel, board.setup.driver_help
    if newest and _series(kernel) > _series(newest):
        return f"The driver supports no kernel after {newest}. {STOCK_BOARDS} {advice}"
    return advice


def kernels_with(target: Target, module: str) -> list[str]:
    indexes = sorted(target.root.glob("lib/modules/*/modules.dep"))
    return [index.parent.name for index in indexes if f"/{module}.ko" in index.read_text()]


def _series(kernel: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", kernel)[:2]]


def _has_module(target: Target, module: str, kernel: str) -> bool:
    """An image that is not running has no `kernel`, and any of its kernels will do."""
    built = kernels_with(target, module)
    return kernel in built if kernel else bool(built)
