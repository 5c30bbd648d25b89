"""The HTML that the page puts in its panes. Nothing else that it receives is treated as HTML."""

import functools
import html
import itertools
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pygments.formatters import HtmlFormatter

from chalkgrad.course import Assignment
from chalkgrad.marks import ExerciseMark, Marks, mark_text
from chalkgrad.markup.code import code_html
from chalkgrad.markup.pictures import Pictures
from chalkgrad.notebooks.attached import KINDS, attached_in, ending
from chalkgrad.notebooks.cells import Cell, Notebook, Role, mapping
from chalkgrad.notebooks.items import Item
from chalkgrad.pages.answer_work import AnswerWork, answer_work
from chalkgrad.pages.cells import cell_html, markdown_html, outputs_html, pictures_in
from chalkgrad.pages.marked_notebook import NOTES
from chalkgrad.pages.views import inline_html, lines_html

_NEAREST_FIGURES = 2


@functools.cache
def code_styles() -> str:
    themes = {"light": HtmlFormatter(style="default"), "dark": HtmlFormatter(style="github-dark")}
    return "\n".join(line for name, each in themes.items() for line in each.get_token_style_defs(f".{name} .code"))


def question_html(item: Item, assignment: Assignment) -> dict[str, str]:
    pictures = pictures_in(assignment.source)

    def text(source: str, cell: Cell | None) -> str:
        return markdown_html(source, cell.saved.get("attachments") if cell else None, pictures, by_staff=True)

    return {
        "question": text(item.question, item.question_cell),
        "model": code_html(item.model_answer) if item.cell.kind == "code" else text(item.model_answer, item.cell),
        "guide": text(item.guide, item.cell),
    }


def answer_html(notebook: Notebook, folder: Path, item: Item) -> str:
    pictures = pictures_in(folder)
    if not (cells := answer_work(notebook, item.name).cells):
        return '<p class="soft">This question is newer than the marked notebook. Run <code>chalkgrad grade</code>.</p>'
    parts = [cell_html(cell, pictures) for cell in cells]
    if not item.by_hand and "marks" in notebook.own_metadata:
        marks = Marks.from_dict(notebook.own_metadata["marks"])
        parts += [_checks_html(each) for each in marks.exercises if each.name == item.name]
    return "".join(parts)


def earlier_html(stored: dict[str, Any], notebook: Notebook, item: Item) -> str:
    """What the answer was when it was marked. Pictures that lay in files are gone."""
    earlier, pictures = AnswerWork.from_dict(stored), Pictures()
    parts = [cell_html(cell, pictures) for cell in earlier.cells]
    if parts and earlier.documents != answer_work(notebook, item.name).documents:
        parts.append('<p class="soft">The files beside the notebook have changed since.</p>')
    return "".join(parts)


def _checks_html(exercise: ExerciseMark) -> str:
    rows = [f"<p>{inline_html(exercise.note)}</p>"]
    for check in exercise.checks:
        verdict = '<b class="good">✓</b>' if check.passed else '<b class="bad">✗</b>'
        said = inline_html(": ".join(filter(None, [check.description, check.reason])))
        advice = f'<div class="soft">{lines_html(check.advice)}</div>' if check.advice else ""
        score = f"{mark_text(check.points * check.passed)}/{mark_text(check.points)}"
        rows.append(f'<div class="check">{verdict}<span>{score}</span><div>{said}{advice}</div></div>')
    return "".join(rows)


def figures_html(notebook: Notebook, item: Item) -> str:
    """The last figures above a written answer, which are those that its question is about."""
    above = itertools.takewhile(lambda cell: cell.name != item.name, notebook.cells) if item.by_hand else ()
    outputs = [output for cell in above for output in cell.saved.get("outputs", ())]
    figures = [each for each in outputs if mapping(each.get("data")).keys() & set(KINDS.values())]
    return outputs_html(Cell(0, "code", "", {"outputs": figures[-_NEAREST_FIGURES:]}))


def files_html(notebook: Notebook, assignment: str, answer: str, with_names: bool) -> str:
    parts = []
    for number, file in enumerate(attached_in(notebook.own_metadata), start=1):
        kind = f" ({ending(file.copy)})" if file.copy else ""
        name = inline_html(file.name) if with_names else f"File {number}{kind}"
        address = html.escape(f"file/{quote(assignment, safe='')}/{answer}/{number}")
        if not file.copy:
            parts.append(f"<p>{name} is only in submitted/: {inline_html(file.problem)}.</p>")
            continue
        parts.append(f'<p><a href="{address}" target="_blank" rel="noopener">{name}</a></p>')
        if ending(file.copy) in KINDS:
            parts.append(f'<img src="{address}" alt="A picture that was handed in">')
    return "".join(parts)


def notebook_html(notebook: Notebook, folder: Path, item: Item) -> str:
    """Without the notes at its top, which name the student's files."""
    pictures = pictures_in(folder)
    cells = [cell for cell in notebook.cells if cell.name != NOTES and cell.role is not Role.CHECK]
    return "".join(
        f'<div class="cell{" here" * (cell.name == item.name)}">{cell_html(cell, pictures)}</div>' for cell in cells
    )
