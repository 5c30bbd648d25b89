"""Joining `selfcheck`, and what it needs of `core` and `diagnosis`, into the one `selfcheck.py` that students get.

The modules end up in one namespace. So they import names from each other, never a module or under another name, and no
two define the same name.
"""

import ast
import functools
import graphlib
from importlib import resources

from chalkgrad.program.statements import statements_in

_FRONT = "chalkgrad.selfcheck.front"


class _Module:
    def __init__(self, name: str) -> None:
        package, _, module = name.rpartition(".")
        text = resources.files(package).joinpath(f"{module}.py").read_text("utf-8")
        tree = ast.parse(text)
        imports = [node for node in tree.body if isinstance(node, (ast.Import, ast.ImportFrom))]
        self.summary = ast.get_docstring(tree) or name
        self.body = "\n".join(text.split("\n")[(imports or tree.body[:1])[-1].end_lineno :]).strip("\n")
        self.defines = {bound for statement in statements_in(self.body) for bound in statement.binds}
        self.needs: list[str] = []
        self.imports: set[str] = set()
        for node in imports:
            source = getattr(node, "module", "")
            if source.startswith("chalkgrad."):
                self.needs.append(source)
            elif source != "__future__":
                self.imports |= {f"{source and f'from {source} '}import {ast.unparse(each)}" for each in node.names}


@functools.cache
def bundled() -> bytes:
    """The front module and all that it needs, each after those that it imports from."""
    modules = {_FRONT: _Module(_FRONT)}
    while waiting := sorted({need for module in modules.values() for need in module.needs} - modules.keys()):
        modules |= {name: _Module(name) for name in waiting}
    imports = sorted({line for each in modules.values() for line in each.imports}, key=lambda line: (line < "i", line))
    parts = [f'"""{modules[_FRONT].summary}"""\n\nfrom __future__ import annotations\n\n' + "\n".join(imports)]
    taken = {line.split()[-1] for line in imports}
    for name in graphlib.TopologicalSorter({name: module.needs for name, module in modules.items()}).static_order():
        module = modules[name]
        if clashes := taken & module.defines:
            raise ValueError(f"{name} defines {', '.join(sorted(clashes))}, as another bundled module does")
        taken |= module.defines
        heading = "".join(f"# {line}".rstrip() + "\n" for line in ["-" * 118, *module.summary.split("\n")])
        parts.append(module.body if name == _FRONT else f"{heading}\n{module.body}")
    return ("\n\n\n".join(parts) + "\n").encode()
