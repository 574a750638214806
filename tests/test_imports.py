"""Imports run downward, and never in a circle."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import pytest

import voxpost
import voxpost_tools

PACKAGE = Path(voxpost.__file__).parent

# A module may import from its own package and from lower rows.
LAYERS = [
    {"__init__", "__main__"},
    {"cli"},
    {"selftest"},
    {"doctor", "report"},
    {"install"},
    {"service"},
    {"session"},
    {"store"},
    {"settings"},
    {"pipeline"},
    {"direction", "voice"},
    {"sparse"},
    {"audio"},
    {"kernels", "inference"},
    {"base"},
]
DEPTH = {name: row for row, names in enumerate(LAYERS) for name in names}
NOT_IN_THE_RUNTIME = {"voxpost_tools", "scipy", "sklearn", "keras", "tensorflow", "matplotlib"}


def imports(package):
    """Each module's name, and all that it imports: in functions and under TYPE_CHECKING too."""
    found = {}
    for path in package.rglob("*.py"):
        module = ".".join(path.relative_to(package.parent).with_suffix("").parts)
        names = found[module.removesuffix(".__init__")] = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return found


def files_imported(package):
    modules = imports(package)
    return {
        module: {name if name in modules else name.rpartition(".")[0] for name in names}
        & modules.keys()
        for module, names in modules.items()
    }


def part(module):
    return (*module.split("."), "__init__")[1]


def check_for_circles(package):
    graphlib.TopologicalSorter(files_imported(package)).prepare()


@pytest.mark.native
def test_imports_run_downward_and_never_to_the_tools():
    graph = files_imported(PACKAGE)
    assert set(map(part, graph)) == set(DEPTH)
    edges = {(part(a), part(b)) for a, names in graph.items() for b in names - {"voxpost"}}
    assert ("pipeline", "direction") in edges
    assert {(a, b) for a, b in edges if a != b and DEPTH[b] <= DEPTH[a]} == set()
    used = {(part(a), b.split(".")[0]) for a, names in imports(PACKAGE).items() for b in names}
    assert not {library for _, library in used} & NOT_IN_THE_RUNTIME
    runtimes = {"ai_edge_litert", "tflite_runtime"}
    assert {user for user, library in used if library in runtimes} == {"inference"}


@pytest.mark.native
@pytest.mark.parametrize("package", [voxpost, voxpost_tools], ids=lambda package: package.__name__)
def test_no_files_import_each_other_in_a_circle(package):
    check_for_circles(Path(package.__file__).parent)


def test_a_circle_is_found_through_a_function_and_type_checking(tmp_path):
    (tmp_path / "a.py").write_text(f"def late():\n    from {tmp_path.name} import b")
    (tmp_path / "b.py").write_text(f"if TYPE_CHECKING:\n    from {tmp_path.name}.a import late")
    with pytest.raises(graphlib.CycleError):
        check_for_circles(tmp_path)


@pytest.mark.native
def test_the_package_alone_loads_no_numpy():
    check = "import sys, voxpost.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
