"""Otter's tests as plain Python that needs only IPython. It is code and not text, so that the marker can guard it."""

import ast
import builtins
import re
import symtable
from textwrap import indent
from typing import Any, NamedTuple

from chalkgrad.authoring.otter.reading import Question, settings_in
from chalkgrad.errors import UsageError
from chalkgrad.marks import total
from chalkgrad.notebooks.cells import Cell, mapping, text_of

_CONFIG = re.compile(
    r"""\s*(?:.\s*=\s*)?["']+\s*#\s*BEGIN\s*TEST\s*CONFIG(.*?)^["']+;?\s*#\s*END\s*TEST\s*CONFIG[^\n]*""",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_DOCTEST = """\
from sys import __displayhook__ as _show
from IPython.utils.capture import capture_output as _capture
{definition}with _capture() as _output{printing}:
{steps}
_got = _output.stdout.removesuffix("\\n")
assert _got {comparison}, {message}"""
_AS_NUMPY_1 = ', __import__("numpy").printoptions(legacy="1.25")'
# Under nbgrader, a warning that is still shown would cost the test its points.
_PASSED = "from IPython.display import clear_output as _clear\n_clear()\nprint({!r})"


class Test(NamedTuple):
    code: str
    is_hidden: bool
    points: Any
    success: str


class _AsAtAPrompt(ast.NodeTransformer):
    """A doctest shows the value of every expression, and its names are global even where we put it in a function."""

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
            return node
        match self.generic_visit(node):
            case ast.Expr(value=value) if not ast.unparse(value).startswith("print("):
                return ast.Expr(ast.Call(ast.Name("_show"), [value], []))
            case ast.Call(func=ast.Name(id="vars" | "locals" | "dir" as name), args=[]):
                return ast.parse("sorted(globals())" if name == "dir" else "globals()", mode="eval").body
            case ast.ImportFrom(names=[ast.alias(name="*")]):
                return ast.parse(f"exec({ast.unparse(node)!r}, globals())").body
        return node


def _doctest(tree: ast.Module, cell: Cell, is_hidden: bool, as_numpy_1: bool) -> str:
    expected = "".join(
        text_of(each.get("text") or mapping(each.get("data")).get("text/plain"))
        for each in map(mapping, cell.saved.get("outputs") or ())
        if each.get("name") == "stdout" or each.get("output_type") == "execute_result"
    ).removesuffix("\n")
    steps, definition = ast.unparse(_AsAtAPrompt().visit(tree)) or "pass", ""
    symbols = symtable.symtable(steps, "test", "exec").get_symbols()
    bound = ", ".join(each.get_name() for each in symbols if each.is_assigned() or each.is_imported())
    if bound or "globals()" in steps:
        # A test works on a copy of the notebook's names, which neither the answer nor a later cell sees.
        definition = "def _test():\n" + indent(f"global {bound}\n" * bool(bound) + steps, "    ") + "\n"
        steps = "exec(_test.__code__, globals().copy())"
    # A doctest takes True for 1.
    truth = {"1": "True", "0": "False"}.get(expected)
    message = repr(f"Expected {expected or 'nothing'}, got ") + " + (_got or 'nothing')"
    return _DOCTEST.format(
        definition=definition,
        printing=_AS_NUMPY_1 * as_numpy_1,
        steps=indent(steps, "    "),
        comparison=f"in {(expected, truth)!r}" if truth else f"== {expected!r}",
        message=repr("The output is not the expected one.") if is_hidden else message,
    )


def _function_test(tree: ast.Module, cell: Cell) -> str:
    """Otter passes each argument by its name, and keeps the notebook's other names from the function."""
    if not (tree.body and isinstance(function := tree.body[0], ast.FunctionDef)) or len(tree.body) > 2:
        raise UsageError(f"with `ok_format: false`, the test in cell {cell.number} has to be a function and its call")
    names = [each.arg for each in (*function.args.args, *function.args.kwonlyargs)]
    used = {each.id for each in ast.walk(function) if isinstance(each, ast.Name)} & vars(builtins).keys()
    arguments = ", ".join(f"{name}=globals()" + f".get({name!r})" * (name != "env") for name in names)
    lines = [f"from builtins import {', '.join(sorted(used))}"] * bool(used)
    lines += [ast.unparse(function), f"{function.name}({arguments})"]
    return "def _test():\n" + indent("\n".join(lines), "    ") + "\n_test()"


def _test(cell: Cell, is_doctest: bool, as_numpy_1: bool) -> Test:
    found = _CONFIG.match(cell.source)
    if not found and re.search(r"BEGIN\s*TEST\s*CONFIG", cell.source, re.IGNORECASE):
        raise UsageError(
            f"the test config in cell {cell.number} has to come first, and end with `# END TEST CONFIG`. "
            "To hide such a test, write `hidden: true` in its config"
        )
    settings = settings_in(found[1], f"cell {cell.number}") if found else {}
    is_hidden = bool(settings.get("hidden", re.match(r"\s*#.*\bhidden\b", cell.source, re.IGNORECASE)))
    try:
        tree = ast.parse(cell.source[found.end() if found else 0 :])
        code = _doctest(tree, cell, is_hidden, as_numpy_1) if is_doctest else _function_test(tree, cell)
    except SyntaxError as error:
        raise UsageError(f"the test in cell {cell.number} is not Python: {error.msg}") from error
    if failure := settings.get("failure_message"):
        code = f"try:\n{indent(code, '    ')}\nexcept Exception as _error:\n    raise AssertionError({str(failure)!r}) from _error"
    return Test(code, is_hidden, settings.get("points"), str(settings.get("success_message") or ""))


def tests_of(question: Question, is_doctest: bool, as_numpy_1: bool) -> list[Test]:
    """Tests without points share what the question has left. With no points anywhere, it is worth 1."""
    cells = [cell for block, cell in question.cells if block == "tests"]
    if other := next((cell for cell in cells if cell.kind != "code"), None):
        raise UsageError(f"cell {other.number} is among the tests of {question.name}, and is not code")
    tests = [_test(cell, is_doctest, as_numpy_1) for cell in cells]
    whole: Any = question.settings.get("points")
    points = [each.points for each in tests]
    if isinstance(whole, list):
        whole, points = None, whole
    elif isinstance(whole, dict):
        whole = whole.get("each", 1) * len(tests)
    given = [each for each in (whole, *points) if each is not None]
    if len(points) != len(tests) or not all(type(each) in (int, float) and 0 <= each < 1e9 for each in given):
        raise UsageError(f"the points of {question.name} have to be a number from 0 up, or one for each test")
    fixed = sum(each or 0 for each in points)
    left = (fixed or 1 if whole is None else whole) - fixed
    if left < -1e-9:
        raise UsageError(f"the tests of {question.name} have more points than the question")
    share = max(left, 0) / max(points.count(None), 1)
    points = [share if own is None else own for own in points]
    # Marks are rounded, and three thirds must still make a whole.
    sums = [total(points[:count]) for count in range(len(tests) + 1)]
    return [test._replace(points=total([sums[place + 1], -sums[place]])) for place, test in enumerate(tests)]


def passed(tests: list[Test]) -> str:
    """How a cell with these tests ends."""
    return _PASSED.format(" ".join(each.success for each in tests if each.success) or "Passed.")
