"""The libraries that an ordinary assignment uses."""

import ast
import re

from chalkgrad.course import Assignment
from chalkgrad.files import files_in
from chalkgrad.kinds.ordinary.recorded import read_step
from chalkgrad.program.statements import statements_in

_PLOTTING_MAGIC = re.compile(r"^\s*%(matplotlib|pylab)\b", re.MULTILINE)


def imported_by(assignment: Assignment) -> list[str]:
    """What its notebooks and its own modules import, anywhere. `from a import b` gives `a.b` too, which may be a module."""
    own = {name: path for name, path in files_in(assignment.source, links=True).items() if name.endswith(".py")}
    masters = read_step(assignment, "source").values()
    sources = [cell.source for each in masters for cell in each.cells if cell.kind == "code"]
    sources += [path.read_text("utf-8-sig", errors="replace") for path in own.values()]
    modules = {"matplotlib.pyplot"} if any(map(_PLOTTING_MAGIC.search, sources)) else set()
    for node in (
        node for source in sources for top in statements_in(source) if top.node for node in ast.walk(top.node)
    ):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    # A module of the assignment's own goes before an installed one of the same name.
    shadowed = {name.partition("/")[0].removesuffix(".py") for name in own}
    return sorted(name for name in modules if name.partition(".")[0] not in shadowed)
