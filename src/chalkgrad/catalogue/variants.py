"""Other answers to an exercise: the catalogue read as notebook cells, and the reference with one of them put in."""

import ast
import pickle
from dataclasses import dataclass
from pathlib import Path

from chalkgrad.errors import CourseError
from chalkgrad.notebooks.cells import Notebook, Role
from chalkgrad.program.program import Placed, Program
from chalkgrad.program.statements import DEFINITIONS, statements_in


@dataclass(frozen=True)
class Variant:
    """`source` takes the place of the exercise's answer cell."""

    exercise: str
    name: str
    source: str
    advice: str = ""
    rtol: float = 1e-6
    edge: str = ""


def reference_program(master: Notebook, roots: set[str], variant: Variant | None = None) -> Program:
    statements: list[Placed] = []
    for cell in (cell for cell in master.cells if cell.role in (Role.SETUP, Role.ANSWER)):
        source = variant.source if variant and variant.exercise == cell.name else cell.source
        statements += [Placed(statement, f"cell {cell.number}") for statement in statements_in(source)]
    return Program(statements, roots)


@dataclass(frozen=True)
class Catalogue:
    variants: list[Variant]
    harmless: dict[tuple[str, str], str]
    """Why a mutant is still right, by its exercise and changed line."""

    def of(self, exercise: str) -> list[Variant]:
        return [variant for variant in self.variants if variant.exercise == exercise]


def catalogue_files(path: Path) -> list[Path]:
    """`mistakes.py`, and those such as `mistakes_from_09_softmax.py` that `compose` writes beside it."""
    return [*[path] * path.exists(), *sorted(path.parent.glob(f"{path.stem}_from_*.py"))]


def read_catalogue(path: Path, decorator: str, master: Notebook) -> Catalogue:
    """The entries of the `catalogue_files` that are marked with `decorator`."""
    parts = [_read_file(file, decorator, master) for file in catalogue_files(path)]
    variants = [variant for part in parts for variant in part.variants]
    return Catalogue(variants, {key: reason for part in parts for key, reason in part.harmless.items()})


def _read_file(path: Path, decorator: str, master: Notebook) -> Catalogue:
    references = {cell.name: cell.source for cell in master.having(Role.ANSWER)}
    catalogue = Catalogue([], {})
    try:
        body = ast.parse(path.read_bytes(), path.name).body
        entries = [node for node in body if isinstance(node, DEFINITIONS) and _calls(node.decorator_list, decorator)]
        helpers = [ast.unparse(_Renamer().visit(node)) for node in body if node not in entries]
        helpers = [source for source in helpers if not source.startswith("from chalkgrad")]
        for entry in entries:
            for call in _calls(entry.decorator_list, decorator):
                exercise, *advice = map(ast.literal_eval, call.args)
                if exercise not in references:
                    raise ValueError(f"{entry.name} is for `{exercise}`, which is no exercise")
                options = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
                source = _as_cell(entry, exercise, references[exercise], helpers)
                catalogue.variants.append(Variant(exercise, entry.name, source, *advice, **options))
        for call in _calls([node.value for node in body if isinstance(node, ast.Expr)], "harmless"):
            exercise, reason, *lines = map(ast.literal_eval, call.args)
            catalogue.harmless.update({(exercise, line): reason for line in lines})
    except (SyntaxError, ValueError, TypeError) as error:
        raise CourseError(f"autograder/{path.parent.name}/{path.name} does not load: {error}") from error
    return catalogue


def _calls(nodes: list[ast.expr], name: str) -> list[ast.Call]:
    return [node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") == name]


class _Renamer(ast.NodeTransformer):
    """Turns `notebook.x` into `x`, and an entry's own name into the exercise's."""

    def __init__(self, old: str = "", new: str = "") -> None:
        self._old, self._new = old, new

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id == "notebook":
            return ast.Name(node.attr, node.ctx)
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(self._new, node.ctx) if node.id == self._old else node


def _as_cell(
    entry: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, exercise: str, reference: str, helpers: list[str]
) -> str:
    """The reference's cell with the entry for its answer, after the helpers that the entry uses."""
    # A copy, made several times faster than by `deepcopy`.
    answer = _Renamer(entry.name, exercise).visit(pickle.loads(pickle.dumps(entry)))
    answer.name, answer.decorator_list = exercise, []
    cell = ast.parse(reference).body
    index = next((i for i, node in enumerate(cell) if isinstance(node, DEFINITIONS) and node.name == exercise), None)
    if index is None:
        raise ValueError(f"`{exercise}` is a value or a choice, whose wrong answers go in its line of the graders")
    original = cell[index]
    if isinstance(answer, ast.ClassDef) and isinstance(original, ast.ClassDef):
        replaced = {node.name for node in answer.body if isinstance(node, DEFINITIONS)}
        original.body = [node for node in original.body if getattr(node, "name", "") not in replaced] + answer.body
    else:
        cell[index] = answer
    source = "\n\n\n".join(map(ast.unparse, cell))
    candidates = [Placed(statement, "") for helper in helpers for statement in statements_in(helper)]
    wanted = {name for statement in statements_in(source) for name in statement.reads}
    return "\n\n\n".join([*(each.statement.source for each in Program(candidates, wanted).needed), source])
