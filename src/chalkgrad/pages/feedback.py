"""A student's feedback page: the total, why each mark was lost, and their notebook. It needs no network and no script."""

import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from chalkgrad.course import Assignment, Course, receipts_in
from chalkgrad.errors import ChalkgradError, SubmissionError
from chalkgrad.files import write_whole
from chalkgrad.folders import put_in_place, stage_folder
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.entries import UNEXPLAINED
from chalkgrad.gradebook.lateness import LateWork
from chalkgrad.gradebook.scores import Scores
from chalkgrad.marks import Marks, total
from chalkgrad.markup.code import CODE_STYLES
from chalkgrad.notebooks.attached import attached_in
from chalkgrad.notebooks.cells import CHECK_PREFIX, Notebook, Role
from chalkgrad.pages.cells import cell_html, pictures_in
from chalkgrad.pages.marked_notebook import NOTES, OWN_PREFIX, read_marked
from chalkgrad.pages.results import results
from chalkgrad.pages.templates import template
from chalkgrad.pages.views import notes

_FORMULA = '<math display="block"'


class Page(NamedTuple):
    """One to write."""

    student: str
    marked: Path
    scores: Scores
    target: Path
    is_for_release: bool = False
    """Whether it is for the student. It then has its folder to itself, with the receipts that nbgrader needs."""


def feedback_page(student: str, marked: Path, scores: Scores, is_for_release: bool = True, banner: str = "") -> str:
    """`marked` is the student's notebook in `autograded/`. For the staff, the page has only the student's own cells."""
    try:
        notebook = read_marked(marked)
        marks = Marks.from_dict(notebook.own_metadata["marks"])
    except (ValueError, KeyError) as error:
        raise SubmissionError(f"{marked} is not as `chalkgrad grade` left it; grade it again with --force") from error
    if is_for_release and notebook.own_metadata.get(UNEXPLAINED):
        raise SubmissionError(f"its lost marks are not explained yet; run `chalkgrad grade {marks.assignment}`")
    return _rendered(student, notebook, marked.parent, marks, scores, is_for_release, banner)


def attempt_page(student: str, marked: Path, marks: Marks, banner: str) -> str:
    """With only these `marks`, and nothing from the gradebook."""
    cells = {CHECK_PREFIX + each.name: each.earned for each in marks.exercises}
    later = (*marks.withheld, *marks.written)
    out_of = total([marks.points, *(each.points for each in later if not each.bonus)])
    scores = Scores(out_of, cells=cells, unmarked=[each.name for each in later if each.answered])
    return _rendered(student, read_marked(marked), marked.parent, marks, scores, True, banner)


def _rendered(
    student: str, notebook: Notebook, folder: Path, marks: Marks, scores: Scores, is_for_release: bool, banner: str
) -> str:
    found, pictures = results(notebook, marks, scores), pictures_in(folder)
    cells = []
    for cell in (cell for cell in notebook.cells if cell.name != NOTES and cell.role is not Role.CHECK):
        result = found.get(cell.name)
        if is_for_release or result or cell.name.startswith(OWN_PREFIX):
            # Colouring code takes longer than all the rest of a page, and staff come for what lost marks.
            is_coloured = is_for_release or bool(result and result.fell_short)
            # A wide formula scrolls, which the keyboard must be able to do too.
            shown = cell_html(cell, pictures, is_coloured).replace(_FORMULA, f'{_FORMULA} tabindex="0"')
            cells.append((Markup(shown), result))
    page = template("feedback.html").render(
        assignment=marks.assignment,
        student=student,
        banner=banner,
        scores=scores,
        results=list(found.values()),
        open_points=total([each.points for each in found.values() if each.is_unmarked]),
        notes=notes(marks),
        attached=attached_in(notebook.own_metadata),
        cells=cells,
        is_whole=is_for_release,
        code_styles=Markup(CODE_STYLES),
    )
    # A file's name may hold bytes that are no characters.
    return page.encode(errors="replace").decode()


def _write(page: Page) -> str:
    """Whole or not at all, since `nbgrader release_feedback` takes any page that it finds. Returns why not."""
    folder = page.target.parent
    try:
        text = feedback_page(page.student, page.marked, page.scores, page.is_for_release)
        if page.is_for_release:
            files = receipts_in(page.marked.parent) | {page.target.name: text.encode()}
            put_in_place(stage_folder(folder, files), folder)
        else:
            write_whole(page.target, text)
    except OSError as error:
        return f"no page was written: {error.filename}: {error.strerror}"
    except SubmissionError as error:
        return f"no page was written: {error}"
    return ""


def write_all(pages: list[Page], jobs: int | None) -> Iterator[tuple[Page, str]]:
    """Yields each page, with why it could not be written if so."""
    # The first page works out what all of them share, and the workers inherit it.
    yield from ((page, _write(page)) for page in pages[:1])
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
        yield from zip(pages[1:], pool.map(_write, pages[1:], chunksize=8), strict=True)


def write_pages(
    course: Course,
    assignment: Assignment,
    students: list[str],
    jobs: int | None,
    attention: list[tuple[str, str]] | None = None,
) -> Iterator[int]:
    """Into `feedback/`, yielding the number so far. Every page is written, since a manual mark may have changed.

    A student whose page cannot be written is added to `attention`. With no such list, that is an error at the end.
    """
    with open_gradebook(course) as gradebook:
        scores = LateWork(course, gradebook).scores(assignment.name)
    pages, failures, written = [], [], 0
    for student in students:
        marked = course.folder("autograded", assignment.name, student) / assignment.notebook_name
        target = course.folder("feedback", assignment.name, student) / f"{assignment.name}.html"
        if student in scores and os.path.exists(marked):
            pages.append(Page(student, marked, scores[student], target, is_for_release=True))
    for page, problem in write_all(pages, jobs):
        if problem:
            failures.append((page.student, problem))
        else:
            written += 1
            yield written
    if attention is not None:
        attention += failures
    elif failures:
        raise ChalkgradError("\n".join(f"{student}: {problem}" for student, problem in failures))
