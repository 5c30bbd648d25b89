"""The `.py` files beside an assignment's script. Each function or class with a solution region in one is an exercise."""

import ast
import graphlib
from dataclasses import dataclass

import nbformat
from nbformat import NotebookNode

from chalkgrad.course import Assignment
from chalkgrad.errors import CourseError
from chalkgrad.notebooks.cells import CHECK_LINE
from chalkgrad.notebooks.items import tagged
from chalkgrad.notebooks.modules import as_cell, as_text
from chalkgrad.program.statements import parse, statements_in

MODULE_TAG = "module"
_REGION = "BEGIN SOLUTION"


@dataclass(frozen=True)
class Modules:
    given: dict[str, str]
    """By file name: those that the notebook imports, and in which there is nothing to do."""
    worked: dict[str, str]
    """Those with solution regions, and those that import one. Each comes after those that it imports."""

    @classmethod
    def of(cls, assignment: Assignment, cells: list[NotebookNode]) -> "Modules":
        """Any other file, such as one that draws the pictures, is the author's own."""
        paths = (path for path in sorted(assignment.script.parent.glob("*.py")) if path != assignment.script)
        sources = {path.name: as_text(path.read_bytes()) for path in paths}
        needs = {name: _imported_by(source) & sources.keys() for name, source in sources.items()}
        used = [name for name, source in sources.items() if _REGION in source]
        used += sorted(
            {name for cell in cells if cell.cell_type == "code" for name in _imported_by(cell.source)} & sources.keys()
        )
        for name in used:
            used += sorted(needs[name] - set(used))
        try:
            order = list(graphlib.TopologicalSorter({name: sorted(needs[name]) for name in used}).static_order())
        except graphlib.CycleError as error:
            raise CourseError(f"These modules import each other: {', '.join(error.args[1][1:])}.") from None
        worked: dict[str, str] = {}
        for name in order:
            if isinstance(tree := parse(sources[name]), SyntaxError):
                raise CourseError(f"{name} has a syntax error in line {tree.lineno}: {tree.msg}")
            if _REGION in sources[name] or needs[name] & worked.keys():
                worked[name] = sources[name]
        return cls({name: sources[name] for name in order if name not in worked}, worked)

    def with_answer_cells(self, cells: list[NotebookNode]) -> list[NotebookNode]:
        """The script's cells, with one for each of the modules' exercises: where the script has it, or above its check."""
        answers = self._answers()
        placed = {tagged(cell.metadata.get("tags", []), MODULE_TAG) for cell in cells}
        found = []
        for cell in cells:
            check = CHECK_LINE.search(cell.source) if cell.cell_type == "code" else None
            if check and check[1] in answers and check[1] not in placed:
                found.append(nbformat.v4.new_code_cell(metadata={"tags": [f"{MODULE_TAG}:{check[1]}"]}))
            found.append(cell)
        for cell in found:
            if name := tagged(cell.metadata.get("tags", []), MODULE_TAG):
                if name not in answers:
                    raise CourseError(f"No module beside the script has a solution region in `{name}`.")
                cell.metadata["chalkgrad"], cell.source = {"file": answers[name][0]}, answers.pop(name)[1]
        for name, (file, _) in answers.items():
            raise CourseError(f'`{name}` in {file} needs a cell in the script that starts `with check("{name}"):`.')
        return found

    def _answers(self) -> dict[str, tuple[str, str]]:
        """For each exercise, its file and a cell's source: all that is given in these modules, and then its definition."""
        given, own = [], {}
        for file, source in self.worked.items():
            text = as_cell(source, self.worked, is_module=True)
            statements, lines = statements_in(text), text.split("\n")
            # A region's last marker is a comment, which lies outside the statement.
            ends = [*(each.line - 1 for each in statements[1:]), len(lines)]
            if _REGION in "\n".join(lines[: statements[0].line - 1]):
                raise CourseError(f"Each solution region in {file} must lie inside a function or a class.")
            for statement, end in zip(statements, ends, strict=True):
                whole = "\n".join(lines[statement.line - 1 : end]).rstrip()
                if _REGION not in whole:
                    given += [statement.source] * (statement.source != "pass")
                elif statement.is_definition and _REGION in statement.source:
                    own[next(iter(statement.binds))] = file, whole
                else:
                    raise CourseError(f"Each solution region in {file} must lie inside a function or a class.")
        return {name: (file, "\n\n\n".join([*given, whole])) for name, (file, whole) in own.items()}


def _imported_by(source: str) -> set[str]:
    nodes = [node for each in statements_in(source) if each.node for node in ast.walk(each.node)]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return {f"{name}.py" for name in (*names, *(node.module for node in nodes if isinstance(node, ast.ImportFrom)))}


def loading(exercise: str, file: str) -> str:
    """What stands in the script and in the release, in the place of that exercise's answer."""
    return f'# Write `{exercise}` in {file}. Save that file, and run this cell.\ncheck.load("{file}")'
