"""Code of a grader's that runs in the student's process."""

import ast
import builtins
import inspect
import textwrap
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from chalkgrad.errors import CourseError
from chalkgrad.program.statements import statements_in


class scenario:
    """Marks a function that `student.run(function, *args)` runs in the student's process, for classes and callbacks.

    Its first parameter receives the notebook, with the answers as attributes, and it returns plain data. The student
    can read its source, so it may use only its arguments, `np`, `math`, its file's imports and other scenarios.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.name, self.__doc__ = function.__name__, function.__doc__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    @cached_property
    def _own_source(self) -> str:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(self._function))).body
        assert isinstance(definition, ast.FunctionDef)
        # Annotations would need their names in the student's process.
        definition.decorator_list, definition.returns = [], None
        for node in ast.walk(definition.args):
            if isinstance(node, ast.arg):
                node.annotation = None
        return ast.unparse(definition)

    @cached_property
    def source(self) -> str:
        needed, imports = [self], []
        for each in needed:
            for name in sorted(statements_in(each._own_source)[0].reads - {"np", "math", *dir(builtins)}):
                other = each._function.__globals__.get(name)
                if isinstance(other, scenario):
                    needed += [other] * (other not in needed)
                elif found := _imports_of(each._function.__code__.co_filename).get(name):
                    imports += found
                else:
                    raise CourseError(f"The scenario {each.name} uses `{name}`. Pass it in, or make it a @scenario.")
        # The source is run anew for each call. What an earlier call left on a figure is no part of this one's plot.
        imports += ["import matplotlib.pyplot", "matplotlib.pyplot.close('all')"] * any(
            each.name == "plotted" for each in needed
        )
        return "\n\n".join([*dict.fromkeys(imports), *(each._own_source for each in reversed(needed))])


def _imports_of(file: str) -> dict[str, list[str]]:
    """The statements that give each name. chalkgrad's and pytest's are out of a student's reach."""
    found: dict[str, list[str]] = {}
    for node in ast.parse(Path(file).read_bytes()).body:
        for alias in node.names if isinstance(node, (ast.Import, ast.ImportFrom)) else ():
            module = getattr(node, "module", None)
            if (module or alias.name).partition(".")[0] not in ("chalkgrad", "pytest"):
                statement = f"{f'from {module} ' if module else ''}import {ast.unparse(alias)}"
                found.setdefault(alias.asname or alias.name.partition(".")[0], []).append(statement)
    return found
