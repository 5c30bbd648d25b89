"""`selfcheck.json`: what the notebook's checks know beyond their own cells. It holds no answer's code."""

import ast
import json
from collections.abc import Iterable
from typing import Any

from chalkgrad import __version__
from chalkgrad.authoring import further
from chalkgrad.authoring.visible import visible_check
from chalkgrad.catalogue.variants import Variant
from chalkgrad.core.compare import ATOL, RTOL, difference
from chalkgrad.core.packages import LIBRARIES
from chalkgrad.core.record import as_json
from chalkgrad.errors import CourseError
from chalkgrad.files import digest, read_files
from chalkgrad.marking.packages import own_packages
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.notebooks.cells import CHECK_PREFIX, Cell, Notebook, Role
from chalkgrad.program.statements import is_stub, parse, statements_in
from chalkgrad.running.packages import modules_in, package_paths

_ON_EXAMPLES = "mistakes on examples"


def make_record(
    scheme: MarkScheme, released: Notebook, files: list[str], packages: list[str], old: dict[str, Any]
) -> bytes:
    """Another processor's rounding is no reason to change the `old` record. `packages` are those that answers may use."""
    record: dict[str, Any] = _outline(scheme, released, files, packages) | {
        "cases made from": _inputs(scheme),
        "scenarios": {},
    }
    tried = {name: _mistakes_on_examples(scheme, name, record) for name in scheme.checks}
    # The cases hold every digit, and their choice may hang on one. So they stay until what they are made from changes.
    keeps_cases = old.get("cases made from") == record["cases made from"]
    record["scenarios"] = old["scenarios"] if keeps_cases else {}
    for name, (known, passing) in tried.items():
        about, before = record["exercises"][name], old.get("exercises", {}).get(name, {})
        if not scheme.items[name].is_secret:
            is_same = not difference(before.get(_ON_EXAMPLES), known, RTOL, ATOL, nan_equal=True)
            about[_ON_EXAMPLES] = before[_ON_EXAMPLES] if is_same else known
            if keeps_cases:
                about |= {key: before[key] for key in ("cases", "mistakes on cases")}
            else:
                about |= further.further_cases(scheme, name, passing, record["scenarios"])
    return (_laid_out(record) + "\n").encode()


def _mistakes_on_examples(
    scheme: MarkScheme, exercise: str, record: dict[str, Any]
) -> tuple[list[dict[str, Any]], list[Variant]]:
    """How to know the mistakes that fail the check cell's own examples, and those that pass them."""
    right = visible_check(scheme, exercise, None, record)
    if right.problem:
        raise CourseError(f"The reference fails its visible check: {exercise}: {right.problem}")
    known, passing = [], []
    for mistake in [] if scheme.items[exercise].is_secret else scheme.mistakes.of(exercise):
        wrong = visible_check(scheme, exercise, mistake, record)
        # A wrong yes or no could have any cause.
        telling = [[one for one in each.outcomes if not isinstance(one.value, bool)] for each in (wrong, right)]
        if not wrong.problem:
            passing.append(mistake)
        elif difference(telling[0], telling[1], RTOL, ATOL):
            known.append({"advice": mistake.advice, "outcomes": wrong.outcomes})
    return known, passing


def _inputs(scheme: MarkScheme) -> str:
    code = [cell.source for cell in scheme.master.cells if cell.role in (Role.SETUP, Role.ANSWER, Role.CHECK)]
    graders = [data for name, data in sorted(read_files(scheme.assignment.graders).items()) if name.endswith(".py")]
    return digest(*code, *graders, __version__)[:16]


def _outline(scheme: MarkScheme, released: Notebook, files: list[str], packages: list[str]) -> dict[str, Any]:
    checks, experiments = released.having(Role.CHECK), released.having(Role.EXPERIMENT)
    given = _bound_in([cell for cell in released.cells if cell.kind == "code" and cell.role is not Role.CHECK])
    stubs = {cell.name: parse(cell.source) for cell in released.having(Role.ANSWER)}
    # A check's variables are its own, but for those that an experiment has no other way to get.
    wanted = {name for cell in experiments for each in statements_in(cell.source) for name in each.reads} - given
    exercises = {}
    for name, stub in stubs.items():
        classes = [node for node in getattr(stub, "body", ()) if isinstance(node, ast.ClassDef) and node.name == name]
        facts: dict[str, Any] = {
            "methods": [node.name for each in classes for node in each.body if isinstance(node, ast.FunctionDef)],
            "ruled out": list(scheme.ruled_out.get(name, ())),
            "shares": sorted(wanted & _bound_in(cell for cell in checks if cell.name == CHECK_PREFIX + name)),
            "secret": scheme.items[name].is_secret,
        }
        if facts["secret"] and ((told := scheme.short_answer(name)).rtol or told.atol):
            facts["tolerance"] = [told.rtol, told.atol]
        exercises[name] = {key: value for key, value in facts.items() if value}
    set_up = _bound_in(released.having(Role.SETUP))
    return {
        "files": files,
        "libraries": sorted(LIBRARIES - modules_in(package_paths([*packages, *own_packages(scheme.assignment)]))),
        "set-up": sorted(set_up),
        "other names": sorted(given - set_up - stubs.keys()),
        "given lines": [line for cell in released.having(Role.ANSWER) for line in _given_lines(cell.source)],
        "written": len(released.having(Role.WRITTEN)),
        "exercises": exercises,
    }


def _bound_in(cells: Iterable[Cell]) -> set[str]:
    return {name for cell in cells for statement in statements_in(cell.source) for name in statement.binds}


def _given_lines(stub: str) -> list[str]:
    """The code that a blank function starts out with. Any other beside its `raise` is the student's."""
    tree, lines = parse(stub), stub.split("\n")
    functions = (
        [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)] if isinstance(tree, ast.AST) else []
    )
    partial = [each for each in functions if "NotImplementedError" in ast.dump(each) and not is_stub(each)]
    return [lines[node.lineno - 1].strip() for each in partial for node in each.body]


def _laid_out(value: Any) -> str:
    """JSON with a line for each mistake and each case, so that a change shows in a diff."""
    if isinstance(value, dict) and value:
        return "{\n" + ",\n".join(f"{json.dumps(key)}: {_laid_out(part)}" for key, part in value.items()) + "\n}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(as_json(each) for each in value) + "\n]"
    return json.dumps(value)
