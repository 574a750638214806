"""Imports run downward."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import voxpost

PACKAGE = Path(voxpost.__file__).parent

# A module may import from its own package and from lower rows. Plain helpers are below them all.
LAYERS = [
    {"__init__", "__main__"},
    {"cli"},
    {"selftest"},
    {"doctor", "report"},
    {"install"},
    {"service"},
    {"fixtures"},
    {"pipeline"},
    {"takes"},
    {"events"},
    {"direction", "voice"},
    {"sparse"},
    {"audio"},
    {"kernels"},
]
NOT_IN_THE_RUNTIME = {"voxpost_tools", "scipy", "sklearn", "keras", "tensorflow", "matplotlib"}


def depth(part):
    return next((row for row, names in enumerate(LAYERS) if part in names), len(LAYERS))


def imports():
    for path in PACKAGE.rglob("*.py"):
        importer = path.relative_to(PACKAGE).with_suffix("").parts[0]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((importer, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((importer, [*node.module.split("."), a.name]) for a in node.names)


@pytest.mark.native
def test_imports_run_downward_and_never_to_the_tools():
    found = list(imports())
    ours = {(importer, name[1]) for importer, name in found if name[0] == "voxpost" and name[1:]}
    assert ("pipeline", "direction") in ours
    upward = {
        (importer, part)
        for importer, part in ours
        if part != importer and depth(part) <= depth(importer) and depth(part) < len(LAYERS)
    }
    assert upward == set()
    assert not {name[0] for _, name in found} & NOT_IN_THE_RUNTIME
    runtimes = {"ai_edge_litert", "tflite_runtime"}
    assert {importer for importer, name in found if name[0] in runtimes} == {"inference"}


@pytest.mark.native
def test_the_package_alone_loads_no_numpy():
    check = "import sys, voxpost.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
