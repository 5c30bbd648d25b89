"""`chalkgrad handout`: what students get, as a zip or as one notebook, in one of three editions."""

import base64
import json
from enum import Enum
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from chalkgrad.authoring.master import as_bytes
from chalkgrad.authoring.pictures import named_in
from chalkgrad.core.record import RECORD_FILE
from chalkgrad.course import Assignment, Course
from chalkgrad.errors import CourseError, UsageError
from chalkgrad.files import read_files, write_whole, zipped
from chalkgrad.kinds.ordinary.stubs import Regions, stubs_of
from chalkgrad.notebooks import editions
from chalkgrad.notebooks.built import read_master
from chalkgrad.notebooks.cells import CHECK_PREFIX, Notebook
from chalkgrad.notebooks.editions import SUMMARY_ID
from chalkgrad.notebooks.items import items


class Edition(Enum):
    """The value ends the file's name, where the instructor gives only a folder."""

    STUDENTS = ""
    EXAM = "-exam"
    SOLUTIONS = "-solutions"


def write_handout(course: Course, assignment: Assignment, output: Path, edition: Edition, single_file: bool) -> Path:
    suffix = ".ipynb" if single_file else ".zip"
    target = output / f"{assignment.name}{edition.value}{suffix}" if output.is_dir() or not output.suffix else output
    if target.suffix.lower() != suffix:
        hint = "--single-file writes a notebook" if single_file else "It is a zip, unless you add --single-file"
        raise UsageError(f"{hint}, so the name should end in {suffix}, not {target.suffix}.")
    # Whatever lies in these reaches students with the next build, or is deleted by it.
    if any(target.resolve().is_relative_to(course.folder(step, "any").parent) for step in ("source", "release")):
        raise UsageError("Write the handout outside source/ and release/, whose files all go to students.")
    data = handout_file(course, assignment, edition, single_file)
    try:
        write_whole(target, data)
    except OSError as error:
        raise UsageError(f"{target} cannot be written: {error.strerror}.") from error
    return target


def handout_file(course: Course, assignment: Assignment, edition: Edition, single_file: bool) -> bytes:
    files = read_files(assignment.release, links=True)
    if not files or not files.keys() >= set(assignment.notebook_names):
        raise CourseError(f"{assignment.name} has no release. Run `chalkgrad build {assignment.name}`.")
    if edition is Edition.STUDENTS and not single_file and assignment not in course.with_graders():
        # nbgrader's own `generate_assignment` copies Python files with their solutions.
        return _in_folder(assignment.name, files | stubs_of(files, Regions.of(course.config)))
    assignment.require_graders("only the plain zip can be made of it")
    master = read_master(assignment)
    notebook = nbformat.reads(files.pop(assignment.notebook_name).decode(), as_version=4)
    if edition is Edition.EXAM:
        _remove_checks(notebook, master)
        files[RECORD_FILE] = _without_cases(files.get(RECORD_FILE, b"{}"))
    elif edition is Edition.SOLUTIONS:
        _fill_in(notebook, master)
    if not single_file:
        return _in_folder(assignment.name, {assignment.notebook_name: as_bytes(notebook), **files})
    _take_in(notebook, files)
    return as_bytes(notebook)


def _remove_checks(notebook: NotebookNode, master: Notebook) -> None:
    checks = {SUMMARY_ID, *(CHECK_PREFIX + name for name in master.exercises)}
    notebook.cells = [cell for cell in notebook.cells if cell.id not in checks]
    notebook.cells.insert(0, nbformat.v4.new_markdown_cell(editions.EXAM_NOTE, id="exam"))


def _without_cases(record: bytes) -> bytes:
    """Only the names stay, by which a cell can say that it waits for an answer."""
    whole = json.loads(record)
    return json.dumps(
        {"files": whole.get("files", []), "exercises": {name: {} for name in whole.get("exercises", ())}}
    ).encode()


def _fill_in(notebook: NotebookNode, master: Notebook) -> None:
    answers = items(master)
    for cell in (cell for cell in notebook.cells if cell.id in answers):
        cell.source = answers[cell.id].model_answer
        pictures = answers[cell.id].cell.saved.get("attachments", {})
        if shown := {name: data for name, data in pictures.items() if name in named_in(cell.source)}:
            cell.attachments = shown


def _take_in(notebook: NotebookNode, files: dict[str, bytes]) -> None:
    for cell in notebook.cells:
        for name, bundle in list(cell.get("attachments", {}).items()):
            cell.source = editions.with_inline_picture(cell.source, name, *next(iter(bundle.items())))
            if name not in named_in(cell.source):
                del cell.attachments[name]
    source = editions.unpacking(base64.b64encode(zipped(files)).decode())
    # Colab and JupyterLab each have their own way to fold a cell.
    folded = {"cellView": "form", "jupyter": {"source_hidden": True}}
    first = next((index for index, cell in enumerate(notebook.cells) if cell.cell_type == "code"), 0)
    notebook.cells.insert(first, nbformat.v4.new_code_cell(source, id="files", metadata=folded))


def _in_folder(name: str, files: dict[str, bytes]) -> bytes:
    return zipped({f"{name}/{file}": data for file, data in files.items()})
