"""The packages that one assignment's answers may use, and what of them to load before any student's process is forked."""

import ast
import re

from chalkgrad.course import Assignment
from chalkgrad.notebooks.built import read_master
from chalkgrad.notebooks.cells import Role
from chalkgrad.program.statements import statements_in
from chalkgrad.running.packages import distributions, modules_in, package_paths

# What a library imports only when it is first used, and takes seconds to.
_NEEDED_LATER = {"torch": ["torch._dynamo"], "seaborn": ["matplotlib.pyplot"]}


def own_packages(assignment: Assignment) -> list[str]:
    """Besides the course's. A plot is right whichever library drew it, so all that can must be there."""
    checks_a_plot = any(re.search(r"\bplotted\(", source) for source in assignment.graders_sources().values())
    return distributions([*assignment.packages, *["seaborn"] * checks_a_plot])


def to_preload(assignment: Assignment, packages: list[str]) -> list[str]:
    """Not numpy, which is always there, nor matplotlib alone, which would slow every fork for the sake of experiments."""
    heavy = [name for name in packages if name not in ("numpy", "matplotlib")]
    if not heavy:
        return []
    sources = [cell.source for cell in read_master(assignment).cells if cell.role in (Role.SETUP, Role.ANSWER)]
    sources += assignment.graders_sources().values()
    nodes = [each.node for source in sources for each in statements_in(source)]
    imported = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    imported += [str(node.module) for node in nodes if isinstance(node, ast.ImportFrom)]
    tops = modules_in(package_paths(heavy, with_requirements=False))
    found = [*(name for name in imported if name.partition(".")[0] in tops), *sorted(tops & _NEEDED_LATER.keys())]
    return list(dict.fromkeys(module for name in found for module in (name, *_NEEDED_LATER.get(name, ()))))
