"""The layout that docs/architecture.md describes."""

import ast
import graphlib
from pathlib import Path

import pytest

import chalkgrad

# A module imports only from its own package and from the rows below.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"site"},
    {"nbgrader_plugin", "pytest_plugin", "desk"},
    {"lms"},
    {"authoring"},
    {"batch", "similarity"},
    {"kinds"},
    {"pages"},
    {"gradebook"},
    {"marking"},
    {"explaining"},
    {"running"},
    {"checks", "catalogue", "markup"},
    {"notebooks", "recording"},
    {"program"},
    {"sandboxed", "selfcheck"},
    {"diagnosis"},
    {"core"},
    {"course", "folders"},
    {"settings", "marks", "files"},
    {"errors", ""},
]
ROOT = Path(chalkgrad.__file__).parent
MODULES = {
    ".".join(("chalkgrad", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def imports(module):
    """Also those inside functions, and those for type checkers."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module} has a relative import"
            members = {f"{node.module}.{alias.name}" for alias in node.names}
            found |= {member if member in MODULES else node.module for member in members}
    return found & MODULES.keys()


def package(module):
    return [*module.split("."), ""][1]


def row(module):
    return next(index for index, packages in enumerate(LAYERS) if package(module) in packages)


def test_each_module_imports_only_from_below():
    pairs = [(module, other) for module in MODULES for other in imports(module) if package(other) != package(module)]
    assert len(pairs) > 100
    assert [(module, other) for module, other in pairs if row(other) <= row(module)] == []


def test_no_imports_form_a_circle():
    try:
        graphlib.TopologicalSorter({module: imports(module) for module in MODULES}).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" -> ".join(error.args[1]))


def test_a_students_process_loads_nothing_of_the_supervisors():
    loaded = {package(other) for module in MODULES if package(module) == "sandboxed" for other in imports(module)}
    assert loaded == {"sandboxed", "diagnosis", "core"}


def test_the_engine_does_not_import_the_notebooks_side():
    users = {package(module) for module in MODULES for other in imports(module) if package(other) == "selfcheck"}
    assert users == {"selfcheck"}


def test_above_the_kinds_nothing_asks_which_kind_an_assignment_is():
    askers = {module for module, path in MODULES.items() if "has_graders" in path.read_text("utf-8")}
    assert "chalkgrad.kinds.protocol" in askers
    assert {module for module in askers if row(module) < row("chalkgrad.kinds")} == set()
