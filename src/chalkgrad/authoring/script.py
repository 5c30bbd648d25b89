"""An assignment's two forms: the script in `solutions/` and nbgrader's master notebook in `source/`.

The script holds what the author writes, and its pictures lie beside it. The notebook adds what `master` derives.
"""

import re
from typing import Any

import jupytext
import nbformat
from nbformat import NotebookNode

from chalkgrad.authoring.modules import MODULE_TAG, loading
from chalkgrad.authoring.pictures import detach
from chalkgrad.course import Assignment
from chalkgrad.errors import CourseError
from chalkgrad.files import digest
from chalkgrad.notebooks.editions import SUMMARY, without_reminders
from chalkgrad.notebooks.items import tagged

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
GUARD = '# BEGIN HIDDEN TESTS\n__import__("selfcheck").refuse_to_award_marks()\n# END HIDDEN TESTS\n'
_DERIVED_CHECK = re.compile(r'with check\("\w+"\):\n    check\.form\(.*\)')
# Metadata that a build derives, or that an editor leaves behind unasked.
_NOT_THE_AUTHORS = {
    *("nbgrader", "editable", "deletable", "trusted", "collapsed", "scrolled", "execution", "ExecuteTime", "id"),
    *("lines_to_next_cell", "lines_to_end_of_cell_marker", "cell_marker", "region_name", "vscode", "pycharm"),
    *("colab", "outputId", "executionInfo", "chalkgrad"),
}
NEW_CELL: dict[str, Any] = {
    "code": nbformat.v4.new_code_cell,
    "markdown": nbformat.v4.new_markdown_cell,
    "raw": nbformat.v4.new_raw_cell,
}


def own_metadata(cell: NotebookNode) -> dict[str, Any]:
    def says_something(value: Any) -> bool:
        return any(map(says_something, value.values())) if isinstance(value, dict) else value not in ("", [], None)

    kept = {key: value for key, value in cell.metadata.items() if key not in _NOT_THE_AUTHORS and says_something(value)}
    flags, tags = cell.metadata.get("nbgrader", {}), list(kept.get("tags", []))
    # nbgrader's toolbar calls this a manually graded answer. Without the tags its model answer would be released.
    if flags.get("grade") and flags.get("solution") and not tagged(tags, "written"):
        name = re.sub(r"\W", "_", flags.get("grade_id", ""))
        kept["tags"] = [*tags, f"written:{name}", f"points:{float(flags.get('points', 0)):g}"]
    return kept


def _as_written(cell: NotebookNode) -> str:
    if file := cell.metadata.get("chalkgrad", {}).get("file"):
        return loading(tagged(cell.metadata.tags, MODULE_TAG), file)
    return without_reminders(cell.source).replace(GUARD, "").strip("\n")


def as_script(cells: list[NotebookNode]) -> str:
    written = [
        NEW_CELL[cell.cell_type](source, metadata=own_metadata(cell))
        for cell in cells
        if not _DERIVED_CHECK.fullmatch(source := _as_written(cell)) and source != SUMMARY
    ]
    keys = sorted({key for cell in written for key in cell.metadata})
    filters = {"notebook_metadata_filter": "-all", "cell_metadata_filter": ",".join([*keys, "-all"])}
    bare = nbformat.v4.new_notebook(cells=written, metadata={"jupytext": filters, "kernelspec": KERNEL})
    return str(jupytext.writes(bare, "py:percent"))


def cells_of(script: str) -> list[NotebookNode]:
    return list(jupytext.reads(script, "py:percent").cells)


def current_script(assignment: Assignment) -> tuple[str, dict[str, bytes]]:
    """The script of whichever form was edited since the last build, and the pictures that only the notebook has."""
    path = assignment.master
    script = assignment.script.read_text("utf-8-sig") if assignment.script.exists() else None
    if not path.exists():
        if script is None:
            raise CourseError(
                f"There is neither solutions/{assignment.name}/{assignment.script.name} nor its notebook."
            )
        return script, {}
    try:
        notebook = nbformat.reads(path.read_text("utf-8-sig"), as_version=4)
        pasted = detach(notebook, assignment.script.parent, everything=script is None)
    except Exception as error:
        raise CourseError(f"{path.name} in source/ is damaged. Delete it to build from the script.") from error
    built, from_notebook = notebook.metadata.get("chalkgrad", {}).get("script"), as_script(notebook.cells)
    if script is None or digest(script) == built:
        return from_notebook, pasted
    if digest(from_notebook) == built or from_notebook == as_script(cells_of(script)):
        return script, pasted
    raise CourseError(
        f"Both solutions/{assignment.name} and source/{assignment.name} were edited. "
        "Move the edits into one of them, delete the other file, and build again."
    )
