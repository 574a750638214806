"""The Pi's boot configuration, and what to tell the user about drivers."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from voxpost.audio.boards import Board
from voxpost.audio.detection import find_card
from voxpost.base.errors import VoxpostError
from voxpost.base.resources import data_path
from voxpost.install import steps
from voxpost.install.steps import Step
from voxpost.install.target import Target

BEGIN, END = b"# Begin: added by voxpost install", b"# End: added by voxpost install"
BLOCK = re.compile(rb"\r?\n" + BEGIN + rb".*?" + END + rb"[^\n]*\n?", re.DOTALL)
HAT_OVERLAY = re.compile(rb"^dtoverlay=(?:respeaker-2mic|seeed-2mic|wm8960|matrixio)", re.MULTILINE)
# The Pi's kernel starts with this controller off, and then ignores the unit's MemoryMax=.
MEMORY_CONTROLLER = b" cgroup_enable=memory"


def boot_steps(target: Target, board: Board) -> Iterator[Step]:
    if not (folder := target.boot_folder):
        return
    if board.setup.overlay:
        yield from _overlay(folder, board.setup.overlay)
    config = (folder / "config.txt").read_bytes()
    lines = _config_lines(target, board, folder / "config.txt")
    yield from steps.write(folder / "config.txt", _with_block(config, lines))
    cmdline = folder / "cmdline.txt"
    if cmdline.is_file() and MEMORY_CONTROLLER not in (old := cmdline.read_bytes()):
        first_line = old.splitlines()[0] if old else b""
        yield from steps.write(cmdline, old.replace(first_line, first_line + MEMORY_CONTROLLER, 1))


def undo_boot_steps(target: Target) -> Iterator[Step]:
    """Take out only what was added, so that the user's later edits stay."""
    if not (folder := target.boot_folder):
        return
    config, cmdline = folder / "config.txt", folder / "cmdline.txt"
    yield from steps.write(config, _with_block(config.read_bytes(), []))
    if steps.first_backup(cmdline).exists():
        yield from steps.write(cmdline, cmdline.read_bytes().replace(MEMORY_CONTROLLER, b"", 1))
    for overlay in folder.glob("overlays/voxpost-*.dtbo"):
        yield from steps.remove(overlay)


def driver_notes(target: Target, board: Board) -> Iterator[str]:
    setup, model = board.setup, target.read("proc/device-tree/model")
    if setup.config_txt and not target.boot_folder:
        yield f"There is no config.txt here; the {board.title} needs a Raspberry Pi."
    if find_card(board, target.root):
        return
    if any(name in model for name in setup.unsupported_models):
        yield f"The {board.title} has no driver for the {model}: use a Pi 3 or 4, or a USB array."
    elif setup.module and not _has_module(target, setup.module):
        kernel = target.read("proc/sys/kernel/osrelease")
        yield (
            f"Voxpost cannot install the driver {setup.module}, which is not part of "
            f"the kernel{kernel and ' '}{kernel}. {setup.driver_help} "
            "The service waits until the card appears."
        )


def _has_module(target: Target, module: str) -> bool:
    kernel = target.read("proc/sys/kernel/osrelease") or "*"
    indexes = (target / "/lib/modules").glob(f"{kernel}/modules.dep")
    return any(f"/{module}.ko" in index.read_text() for index in indexes)


def _config_lines(target: Target, board: Board, config: Path) -> list[bytes]:
    if not board.setup.config_txt:
        return []
    lines = data_path("firmware_cfg", "boot", board.setup.config_txt).read_bytes().splitlines()
    overlays = [line for line in lines if line.startswith(b"dtoverlay=")]
    if find_card(board, target.root) and _loaded_by_another(config, overlays):
        # A second overlay for the card would conflict with the first.
        return [line for line in lines if line not in overlays]
    return lines


def _loaded_by_another(config: Path, overlays: list[bytes]) -> bool:
    if HAT_OVERLAY.search(BLOCK.sub(b"\n", config.read_bytes())):
        return True
    # The card outlives --undo until the next boot, so the backups count too.
    versions = [config, *config.parent.glob(f"{steps.first_backup(config).name}*")]
    ours = b"".join(block for path in versions for block in BLOCK.findall(path.read_bytes()))
    return not any(line in ours for line in overlays)


def _with_block(config: bytes, lines: list[bytes]) -> bytes:
    newline = b"\r\n" if b"\r\n" in config else b"\n"
    # [all] ends any section for one model of Pi that the file left open.
    block = newline.join([b"", BEGIN, b"[all]", *lines, END, b""]) if lines else b""
    if not (old := BLOCK.search(config)):
        return config + block
    before, after = config[: old.start()], config[old.end() :]
    joint = newline if after and not block and not before.endswith(b"\n") else b""
    return before + block + joint + after


def _overlay(boot_folder: Path, name: str) -> Iterator[Step]:
    if not shutil.which("dtc"):
        raise VoxpostError("this board's overlay needs dtc: sudo apt install device-tree-compiler")
    source = data_path("firmware_cfg", "overlays", f"{name}.dts")
    compiled = steps.output_of("dtc", "-@", "-O", "dtb", str(source))
    yield from steps.write(boot_folder / "overlays" / f"{name}.dtbo", compiled)
