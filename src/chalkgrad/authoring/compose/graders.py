"""An assignment's graders and catalogue, cut down to some of its exercises. What is kept reads as it was written."""

import ast
import json
from pathlib import Path

from chalkgrad.marking.graders import Check
from chalkgrad.program.statements import DEFINITIONS

# These name exercises, and are written afresh.
_TABLES = ("RULED_OUT", "BUILDS_ON", "LEFT_OUT")
_READ_BY_NAME = {"pytestmark", "PACKAGES", "pytest_generate_tests"}


def graders_for(path: Path, checks: list[Check], chosen: set[str]) -> tuple[str, str]:
    """The tests of one file, and its tables. Both are empty if it grades none of the chosen."""
    checks = [check for check in checks if check.item.path.name == path.name]
    tests = {check: check.item.nodeid.split("::")[1].partition("[")[0] for check in checks}
    wanted = {test for check, test in tests.items() if check.exercise in chosen}
    if not wanted:
        return "", ""
    source = path.read_text("utf-8-sig")
    body = ast.parse(source).body
    module = checks[0].item.module
    tables: dict[str, object] = {}
    for table in ("RULED_OUT", "BUILDS_ON"):
        rows = {name: list(row) for name, row in getattr(module, table, {}).items() if name in chosen}
        if table == "BUILDS_ON":
            rows = {name: [each for each in row if each in chosen] for name, row in rows.items()}
        tables[table] = rows
    # One test may grade several exercises through its parameters, and then cannot be cut.
    removable = {name for node in body for name in bound_by(node)} - wanted
    staying = {check.exercise for check, test in tests.items() if test not in removable}
    tables["LEFT_OUT"] = sorted(staying - chosen | set(getattr(module, "LEFT_OUT", ())))
    body = [node for node in body if not _is_table(node)]
    roots = [
        node for node in body if not bound_by(node) or bound_by(node) & (wanted | _READ_BY_NAME) or _is_autouse(node)
    ]
    written = "".join(f"\n{name} = {json.dumps(rows)}\n" for name, rows in tables.items() if rows)
    return _only(source, _with_helpers(roots, body), []), written


def catalogue_for(path: Path, chosen: set[str], unusable: set[tuple[str, str]]) -> str:
    """The entries for the chosen exercises, less the `unusable`, each of which is an entry's name and an exercise."""
    source = path.read_text("utf-8-sig")
    body = ast.parse(source).body
    entries = {node: calls for node in body if (calls := _exercise_calls(node))}
    wanted = {
        call
        for node, calls in entries.items()
        for call, exercise in calls.items()
        if exercise in chosen and (getattr(node, "name", ""), exercise) not in unusable
    }
    roots = [node for node, calls in entries.items() if wanted & calls.keys()]
    others = [call for node in roots for call in entries[node] if call not in wanted]
    helpers = [node for node in body if node not in entries]
    return _only(source, _with_helpers(roots, helpers), others) if roots else ""


def helpers_in(catalogue: str) -> set[str]:
    """The names that entries bring along into the notebook."""
    helpers = [node for node in ast.parse(catalogue).body if not _exercise_calls(node)]
    return {name for node in helpers if not isinstance(node, (ast.Import, ast.ImportFrom)) for name in bound_by(node)}


def _exercise_calls(node: ast.stmt) -> dict[ast.expr, str]:
    calls = [node.value] if isinstance(node, ast.Expr) else getattr(node, "decorator_list", [])
    return {
        call: ast.literal_eval(call.args[0])
        for call in calls
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("mistake", "alternative", "harmless")
    }


def bound_by(node: ast.stmt) -> set[str]:
    """Empty for a statement that may do more than give names their values."""
    if isinstance(node, DEFINITIONS):
        return {node.name}
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        return {(each.asname or each.name).partition(".")[0] for each in node.names} - {"*", "annotations"}
    if isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign)):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return {each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)}
    return set()


def _is_table(node: ast.stmt) -> bool:
    return not isinstance(node, DEFINITIONS) and any(getattr(each, "id", "") in _TABLES for each in ast.walk(node))


def _is_autouse(node: ast.stmt) -> bool:
    return any("autouse" in ast.dump(each) for each in getattr(node, "decorator_list", []))


def _with_helpers(roots: list[ast.stmt], candidates: list[ast.stmt]) -> list[ast.stmt]:
    kept = list(roots)
    for node in kept:
        # A test's parameters name its fixtures.
        used = {getattr(each, "id", None) or getattr(each, "arg", None) for each in ast.walk(node)}
        kept += [other for other in candidates if other not in kept and bound_by(other) & used]
    return kept


def _only(source: str, kept: list[ast.stmt], decorators: list[ast.expr]) -> str:
    """Each kept statement with the comments and blank lines above it, but less these decorators."""
    lines, starts = source.split("\n"), {node.lineno: node for node in kept}
    numbers: set[int] = set()
    end = 0
    for node in ast.parse(source).body:
        if node.lineno in starts:
            numbers.update(range(end, node.end_lineno or 0))
        end = node.end_lineno or 0
    for call in decorators:
        numbers.difference_update(range(call.lineno - 1, call.end_lineno or 0))
    return "\n".join(lines[number] for number in sorted(numbers)).strip("\n") + "\n"
