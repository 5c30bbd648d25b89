"""From the master notebook to what students get."""

import copy
from typing import Any

import nbformat
import numpy as np
from nbformat import NotebookNode
from nbgrader import preprocessors

from chalkgrad.authoring.modules import Modules, loading
from chalkgrad.authoring.pictures import named_in
from chalkgrad.authoring.script import GUARD, KERNEL
from chalkgrad.core import forms
from chalkgrad.core.precision import precision_words
from chalkgrad.core.values import NotPlainData, plain
from chalkgrad.course import Course
from chalkgrad.errors import CourseError
from chalkgrad.marking.graders import seeded
from chalkgrad.marking.proxy import Proxy, ReferenceFailed
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.notebooks.cells import CHECK_PREFIX
from chalkgrad.notebooks.items import GUIDE, Item, ItemKind

# The steps of `nbgrader generate_assignment`, less the gradebook. That command deletes the release before it finds
# out that it cannot add a cell, and cannot be asked what it would write.
_CLEARING = (
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.ClearOutput,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
)
_SEALING = (preprocessors.ComputeChecksums, preprocessors.CheckCellMetadata)


def derive_checks(master: NotebookNode, scheme: MarkScheme) -> None:
    """Fill in the visible check of each formula, value and choice. It is told the form, and no more."""
    cells = {cell.id: cell for cell in master.cells}
    for name, item in scheme.items.items():
        if item.kind is ItemKind.FORMULA:
            arguments = _example(item, scheme)
            try:
                shape = np.shape(getattr(Proxy(scheme.reference.ask), name)(*arguments))
            except ReferenceFailed as error:
                raise CourseError(str(error)) from None
            line = f"'formula', at={[np.asarray(each).tolist() for each in arguments]}, shape={shape}"
        elif item.kind is ItemKind.VALUE:
            numbers = forms.numbers_of(right := scheme.reference.namespace.names[name])
            line = f"'value', sort='{forms.sort_of(right)}'" if numbers is None else f"'value', shape={numbers.shape}"
        elif item.kind is ItemKind.CHOICE:
            line = f"'choice', options='{item.options}', several={item.several}"
        else:
            continue
        cells[CHECK_PREFIX + name].source = GUARD + f"with check('{name}'):\n    check.form({line})".replace("'", '"')


def _example(item: Item, scheme: MarkScheme) -> list[Any]:
    """Arguments as the graders draw them, rounded so that they are the same on every machine."""
    draw = scheme.short_answer(item.name).draw
    assert draw is not None
    arrays = [np.asarray(each) for each in draw(seeded("example", item.name))]
    short = np.vectorize(lambda number: float(f"{number:.3g}"), otypes=[float])
    rounded = [short(each) if each.dtype.kind == "f" else each for each in arrays]
    return [each if each.ndim else each.item() for each in rounded]


def _wanted(item: Item, scheme: MarkScheme) -> str:
    right, told = scheme.reference.namespace.names[item.name], scheme.short_answer(item.name)
    try:
        plain(right)
    except NotPlainData as error:
        raise CourseError(f"The value `{item.name}` cannot be compared: it is {error}.") from None
    if (numbers := forms.numbers_of(right)) is None:
        return forms.sort_of(right)
    return f"{forms.shape_words(numbers.shape)}, {precision_words(told.rtol, told.atol)}"


def released(course: Course, master: NotebookNode, scheme: MarkScheme) -> NotebookNode:
    notebook = _through(_CLEARING, course, copy.deepcopy(master))
    notebook.metadata.chalkgrad.pop("pictures", None)
    for cell in notebook.cells:
        if item := scheme.items.get(cell.id):
            cell.source = _stub(item, cell.source, scheme)
            if file := cell.metadata.get("chalkgrad", {}).get("file"):
                cell.metadata.chalkgrad.stub, cell.source = cell.source, loading(item.name, file)
        shown = {name: data for name, data in cell.pop("attachments", {}).items() if name in named_in(cell.source)}
        if shown:
            cell.attachments = shown
    return _through(_SEALING, course, notebook)


def released_modules(course: Course, modules: Modules) -> dict[str, bytes]:
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in modules.worked.values()])
    notebook.metadata.kernelspec = KERNEL
    for cell in notebook.cells:
        cell.metadata.nbgrader = {"solution": "BEGIN SOLUTION" in cell.source}
    stubs = (cell.source for cell in _through((preprocessors.ClearSolutions,), course, notebook).cells)
    return {
        name: source.encode() for name, source in (*modules.given.items(), *zip(modules.worked, stubs, strict=True))
    }


def _stub(item: Item, cleared: str, scheme: MarkScheme) -> str:
    if item.by_hand and GUIDE.search(cleared):
        raise CourseError(f"The marking guide of {item.name} is outside BEGIN SOLUTION, where students would see it.")
    if item.kind is ItemKind.WRITTEN_CODE:
        # Outside a function it would end Run All.
        return cleared.replace("\nraise NotImplementedError()", "")
    if item.kind is ItemKind.VALUE:
        return f"{item.name} = ...  # Replace the dots with {_wanted(item, scheme)}."
    if item.kind is ItemKind.CHOICE:
        return f"{item.name} = ...  # Replace the dots with {forms.choice_words(item.options, item.several)}."
    if item.kind is ItemKind.FORMULA:
        return f"# {forms.FORMULA_RULE}.\n# Keep its constants exact: write np.log(2), not 0.693.\n{cleared}"
    return cleared


def _through(steps: tuple[Any, ...], course: Course, notebook: NotebookNode) -> NotebookNode:
    try:
        for step in steps:
            notebook, _ = step(config=course.config).preprocess(notebook, {})
    except Exception as error:
        raise CourseError(f"nbgrader cannot make the release: {error}") from error
    return notebook
