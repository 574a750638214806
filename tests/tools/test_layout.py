import ast
from graphlib import TopologicalSorter
from pathlib import Path

import voxpost_tools

PACKAGE = Path(voxpost_tools.__file__).parent
FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported_by(module):
    names = set()
    for node in ast.walk(ast.parse(FILES[module].read_text())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {member if member in FILES else node.module for member in members}
    return names & set(FILES)


def test_no_files_import_each_other_in_a_circle():
    graph = {module: imported_by(module) for module in FILES}
    assert "voxpost_tools.parallel" in graph["voxpost_tools.direction.examples"]
    TopologicalSorter(graph).prepare()


def test_the_simulator_imports_no_other_subpackage():
    simulator = [module for module in FILES if ".simulation" in module]
    folders = {FILES[name].parent for module in simulator for name in imported_by(module)}
    assert folders == {PACKAGE, PACKAGE / "simulation"}
