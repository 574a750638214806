"""Blocks of aarch64 machine code, and llvm-mca's estimate of their cycles."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from voxpost.base.errors import VoxpostError

OBJDUMP, MCA = "aarch64-linux-gnu-objdump", "llvm-mca"
PASSES = 20


class Instruction(NamedTuple):
    function: str
    text: str


def disassemble(library: str) -> dict[int, Instruction]:
    """By offset. Every jump leads to one label, and calls become jumps: llvm-mca follows none."""
    listing = subprocess.check_output([OBJDUMP, "-d", "--no-show-raw-insn", library], text=True)
    code, function = {}, ""
    for line in listing.splitlines():
        if title := re.fullmatch(r"\w+ <([^.>]+).*>:", line):
            function = title[1].removesuffix("_neon")
        elif found := re.fullmatch(r" *(\w+):\t(.*?)( *//.*)?", line):
            text = re.sub(r"\w+ <.*>", "target", found[2])
            code[int(found[1], 16)] = Instruction(function, _as_jump(text))
    return code


def _as_jump(text: str) -> str:
    return "br\tx30" if text == "ret" else re.sub(r"^bl(r?)\t", r"b\1\t", text)


def cycles(blocks: Sequence[Sequence[str]], core: str) -> list[float]:
    """Of one pass over each block, when it runs again and again with its data in the cache."""
    if not shutil.which(MCA):
        raise VoxpostError(f"this needs {MCA}, which is in Debian's package llvm")
    regions = ("\n".join(["# LLVM-MCA-BEGIN", *block, "# LLVM-MCA-END\n"]) for block in blocks)
    options = ["-mtriple=aarch64", f"-mcpu={core}", f"-iterations={PASSES}", "-all-views=0"]
    command = [MCA, *options, "-summary-view"]
    report = subprocess.check_output(command, input="target:\n" + "".join(regions), text=True)
    return [int(total) / PASSES for total in re.findall(r"Total Cycles: +(\d+)", report)]
