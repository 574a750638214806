"""Compiles each kernel in src/ once per instruction set, into one cffi extension.

setup.py calls `builder`. Run as a script, this rebuilds the extension in place with warnings as
errors; its options cross-compile it, or build it with the sanitizers.
"""

import argparse
import os
import re
import subprocess
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cffi import FFI

SOURCES = Path(__file__).parent / "src"
MODULE = "voxpost.kernels._native"

LANES = {"plain": 1, "neon": 4, "avx2": 8}
# 32-bit NEON flushes denormals, so GCC uses it only when told that this is acceptable.
# TFLite needs NEON too, so every 32-bit machine that can run Voxpost has it.
# The FPU is named apart, since Raspbian's default of -mfpu=vfp overrides an "arch=...+neon".
NEON_32 = """#pragma GCC target("arch=armv7-a,fpu=neon-vfpv4")
#pragma GCC optimize("unsafe-math-optimizations,no-associative-math,no-reciprocal-math")"""
# Each processor's instruction sets, with what makes the compiler use them.
MACHINE_ISAS = {
    "x86_64": {"avx2": '#pragma GCC target("avx2,fma")'},
    "aarch64": {"neon": ""},
    "arm": {"neon": NEON_32},
}
FLAGS = [
    *("-O3", "-g0", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast", "-fno-wrapv"),
    "-frename-registers",  # a Cortex-A53 renames none itself, and would wait for each reuse
]
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]

CPU_CHECK = """
static int has_avx2(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return 0;
#endif
}
"""


def declarations(isas: dict[str, str]) -> str:
    """The prototypes and types of each kernel's header, with one prototype per instruction set."""
    text = "\n".join(source.with_suffix(".h").read_text() for source in sorted(SOURCES.glob("*.c")))
    text = re.sub(r"/\*.*?\*/|^#[^\n]*", "", text, flags=re.DOTALL | re.MULTILINE)
    return re.sub(
        r"^(\w[\w *]*)KERNEL\((\w+)\)([^;]*;)",
        lambda found: "\n".join(f"{found[1]}{found[2]}_{isa}{found[3]}" for isa in isas),
        text,
        flags=re.MULTILINE,
    )


def write_units(folder: Path, isas: dict[str, str]) -> list[Path]:
    """One translation unit for each kernel and instruction set."""
    folder.mkdir(parents=True, exist_ok=True)
    units = []
    for source in sorted(SOURCES.glob("*.c")):
        for isa, pragma in isas.items():
            unit = folder / f"{source.stem}_{isa}.c"
            defines = f"#define ISA {isa}\n#define LANES {LANES[isa]}"
            unit.write_text(f'{pragma}\n{defines}\n#include "{source.name}"\n')
            units.append(unit)
    return units


def builder(folder: Path = Path("build/kernels"), machine: str | None = None) -> FFI:
    # A 32-bit Raspberry Pi OS reports its 64-bit kernel, so ask Python what it was built for.
    machine = machine or sysconfig.get_config_var("MULTIARCH").split("-")[0]
    isas = {**MACHINE_ISAS.get(machine, {}), "plain": ""}
    ffi = FFI()
    ffi.cdef(declarations(isas) + "int has_avx2(void);")
    ffi.set_source(
        MODULE,
        "#include <stdint.h>\n" + declarations(isas) + CPU_CHECK,
        sources=[str(unit) for unit in write_units(folder, isas)],
        include_dirs=[str(SOURCES)],
        libraries=["m"],
        extra_compile_args=FLAGS,
    )
    return ffi


def compile_extension(out: Path, compiler: str, extra_flags: list[str]) -> None:
    target = subprocess.check_output([compiler, "-dumpmachine"], text=True).split("-")[0]
    command = [compiler, "-fPIC", *FLAGS, *extra_flags, f"-I{SOURCES}"]
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        folder = Path(scratch)
        builder(folder, target).emit_c_code(str(folder / "glue.c"))

        def compile_unit(unit: Path) -> Path:
            python = ["-O1", "-idirafter", sysconfig.get_path("include")]
            flags = python if unit.stem == "glue" else WARNINGS
            subprocess.run([*command, *flags, "-c", unit, "-o", unit.with_suffix(".o")], check=True)
            return unit.with_suffix(".o")

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(compile_unit, sorted(folder.glob("*.c"))))
        subprocess.run([*command, "-shared", *objects, "-lm", "-o", folder / "new"], check=True)
        (folder / "new").replace(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "_native.abi3.so")
    parser.add_argument("--cc", default="gcc")
    parser.add_argument("flags", nargs="*", help="more compiler flags, after --")
    args = parser.parse_args()
    compile_extension(args.out, args.cc, args.flags)


if __name__ == "__main__":
    main()
