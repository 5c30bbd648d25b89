"""An assignment's two forms: the script in `solutions/` and nbgrader's master notebook in `source/`.

The script holds what the author writes. The notebook adds what is derived: ids, points and nbgrader's metadata.
"""

import ast
import re
from collections import Counter
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode

from chalkgrad.course import Assignment, digest
from chalkgrad.errors import CourseError
from chalkgrad.notebooks.cells import CHECK_LINE, CHECK_PREFIX
from chalkgrad.notebooks.statements import DEFINITIONS, parse

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_GUARD = '# BEGIN HIDDEN TESTS\n__import__("selfcheck").refuse_to_award_marks()\n# END HIDDEN TESTS\n'
_POINTS = r"(?: \([\d.]+ points?\))?$"
_ONLY_TAGS = {"notebook_metadata_filter": "-all", "cell_metadata_filter": "tags,-all"}


def as_script(notebook: NotebookNode) -> str:
    cells = []
    for cell in notebook.cells:
        tags = {"tags": list(cell.metadata.tags)} if cell.metadata.get("tags") else {}
        new_cell: Any = nbformat.v4.new_code_cell if cell.cell_type == "code" else nbformat.v4.new_markdown_cell
        cells.append(new_cell(cell.source.replace(_GUARD, "").strip("\n"), metadata=tags))
    bare = nbformat.v4.new_notebook(cells=cells, metadata={"jupytext": dict(_ONLY_TAGS), "kernelspec": KERNEL})
    return str(jupytext.writes(bare, "py:percent"))


def _from_script(script: str) -> NotebookNode:
    return jupytext.reads(script, "py:percent")  # type: ignore[no-any-return]


def current_script(assignment: Assignment) -> str:
    """The script of whichever twin was edited since the last build."""
    path = assignment.source / assignment.notebook_name
    script = assignment.script.read_text("utf-8-sig") if assignment.script.exists() else None
    if not path.exists():
        if script is None:
            raise CourseError(
                f"There is neither solutions/{assignment.name}/{assignment.script.name} nor its notebook."
            )
        return script
    try:
        notebook = nbformat.reads(path.read_text("utf-8-sig"), as_version=4)
    except Exception as error:
        raise CourseError(f"{path.name} in source/ is damaged. Delete it to build from the script.") from error
    built, from_notebook = notebook.metadata.get("chalkgrad", {}).get("script"), as_script(notebook)
    if script is None or digest(script) == built:
        return from_notebook
    if digest(from_notebook) == built or from_notebook == as_script(_from_script(script)):
        return script
    raise CourseError(
        f"Both solutions/{assignment.name} and source/{assignment.name} were edited. "
        "Move the edits into one of them, delete the other file, and build again."
    )


def as_master(script: str, assignment: str, points: dict[str, float] | None = None) -> NotebookNode:
    """Without `points`, every exercise is worth 0: enough to load the graders, which then tell the points."""
    cells = _from_script(script).cells
    counts: Counter[str] = Counter()
    headings = {}
    for cell in cells:
        tags = cell.metadata.get("tags", [])
        name, flags = _identify(cell, tags)
        if flags.get("grade") and cell.cell_type == "code":
            flags["points"] = (points or {}).get(name.removeprefix(CHECK_PREFIX), 0.0)
            headings[rf"Exercise\b.*`{name.removeprefix(CHECK_PREFIX)}`"] = flags["points"]
            cell.source = _GUARD + cell.source
        counts[name] += 1
        if counts[name] > 1 and (flags.get("grade") or flags.get("solution")):
            raise CourseError(f"Two cells would both be called {name}.")
        cell.id = f"{name}_{counts[name]}" if counts[name] > 1 else name
        cell.metadata = nbformat.from_dict({"tags": tags} if tags else {})
        if flags:
            defaults = {"grade": False, "locked": False, "solution": False, "task": False, "schema_version": 3}
            cell.metadata["nbgrader"] = nbformat.from_dict({**defaults, **flags, "grade_id": cell.id})
    _require_pairs(cells)
    for pattern, worth in headings.items():
        if not any(_state_points(cell, pattern, worth) for cell in cells):
            raise CourseError(f"No heading reads like `### Exercise: {pattern[12:]}`, to say what it is worth.")
    for question, answer in zip(cells, cells[1:], strict=False):
        if answer.cell_type == "markdown" and "nbgrader" in answer.metadata:
            _state_points(question, r"Question\b", answer.metadata.nbgrader.points)
    notebook = nbformat.v4.new_notebook(
        cells=cells, metadata={"kernelspec": KERNEL, "language_info": {"name": "python"}}
    )
    notebook.metadata["chalkgrad"] = {"assignment": assignment, "script": digest(as_script(notebook))}
    return notebook  # type: ignore[no-any-return]


def _identify(cell: NotebookNode, tags: list[str]) -> tuple[str, dict[str, Any]]:
    """A cell's name and nbgrader flags, from its content and tags."""
    if cell.cell_type == "markdown":
        tagged = dict(tag.split(":", 1) for tag in tags if ":" in tag)
        if "written" not in tagged and "points" not in tagged:
            return "text", {}
        if not (tagged.get("written", "").isidentifier() and re.fullmatch(r"\d+(\.\d+)?", tagged.get("points", ""))):
            raise CourseError(f'A written answer needs tags like ["written:why_it_fails", "points:2"], not {tags}.')
        return tagged["written"], {"grade": True, "solution": True, "points": float(tagged["points"])}
    if "BEGIN SOLUTION" in cell.source:
        return _answer_name(cell.source), {"solution": True}
    if check := CHECK_LINE.search(cell.source):
        return CHECK_PREFIX + check[1], {"grade": True, "locked": True}
    return ("setup", {"locked": True}) if "setup" in tags else ("experiment", {})


def _answer_name(source: str) -> str:
    tree = parse(source)
    if isinstance(tree, SyntaxError):
        raise CourseError(f"An answer cell has a syntax error: {tree.msg}: {(tree.text or '').strip()}")
    markers = re.findall(r"(BEGIN|END) SOLUTION", source)
    if markers != ["BEGIN", "END"] * (len(markers) // 2):
        raise CourseError(f"BEGIN SOLUTION and END SOLUTION do not pair up in: {source.splitlines()[0]}")
    names = [node.name for node in tree.body if isinstance(node, DEFINITIONS)]
    if len(names) != 1 or not all(isinstance(node, (*DEFINITIONS, ast.Import, ast.ImportFrom)) for node in tree.body):
        raise CourseError(
            f"An answer cell must hold one function or class. This one does not: {source.splitlines()[0]}"
        )
    return names[0]


def _require_pairs(cells: list[NotebookNode]) -> None:
    graded = [cell for cell in cells if cell.cell_type == "code" and "nbgrader" in cell.metadata]
    answers = {cell.id for cell in graded if cell.metadata.nbgrader.solution}
    checked = {cell.id.removeprefix(CHECK_PREFIX) for cell in graded if cell.metadata.nbgrader.grade}
    for name in sorted(answers ^ checked):
        raise CourseError(f'`{name}` needs both an answer cell and a cell that starts `with check("{name}"):`.')


def _state_points(cell: NotebookNode, heading: str, points: float) -> bool:
    if cell.cell_type != "markdown":
        return False
    worth = f" ({points:g} point{'' if points == 1 else 's'})"
    cell.source, count = re.subn(rf"(?m)^(#+ {heading}.*?){_POINTS}", rf"\1{worth}", cell.source)
    return bool(count)
