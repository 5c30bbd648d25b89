"""Feedback in a zip, named as the LMS named the submissions, which is how it hands them back."""

import json
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any

from chalkgrad.course import Assignment, Course
from chalkgrad.files import zipped
from chalkgrad.gradebook.scores import Scores
from chalkgrad.gradebook.standing import Standing
from chalkgrad.kinds.protocol import kind_of
from chalkgrad.lms.fill import Exported
from chalkgrad.marks import mark_text
from chalkgrad.pages.figures import put_figures_back

_HOW_TO_UPLOAD = {
    "Canvas": "Upload the feedback with Re-Upload Submissions. Canvas gives each file the name of the student's own, so "
    "a notebook is answered with a notebook.",
    "Moodle": "Upload the marks first, and then the feedback: Moodle skips a worksheet's rows that are older than the "
    "feedback.",
    "Brightspace": "Upload the feedback with Add Feedback Files.",
    "Blackboard": "Blackboard takes no zip of feedback. Attach each page to the attempt that it is named after.",
}


def pack_feedback(
    course: Course, assignment: Assignment, marked: list[Standing], output: Path, result: Exported
) -> None:
    """The pages are written afresh, to agree with the sheet. A group's one page goes back under its one name."""
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        list(kind_of(assignment).write_feedback(course, [each.student for each in marked], jobs=None))
        for each in marked:
            folder = course.folder("feedback", assignment.name, each.student)
            files = {page.name: page.read_bytes() for page in sorted(folder.glob("*.html"))}
            if each.lms.get("system") == "Canvas" and each.scores:
                files = _for_canvas(course, assignment, each, each.scores, files)
            if not files:
                result.attention.append(
                    f"{each.student}: there is no feedback page; run `chalkgrad grade {assignment.name} --feedback`"
                )
            for name, data in files.items():
                archive.writestr(each.lms.get("prefix", f"{each.student}/") + name, data)
            result.pages += len(files)
    if any(each.lms.get("system") == "Canvas" and "file" not in each.lms for each in marked):
        result.notes.append(
            "The names of some uploads are not on record. Collect the zip again, so that feedback fits them."
        )
    systems = {each.lms.get("system") for each in marked}
    result.notes += [line for system, line in _HOW_TO_UPLOAD.items() if system in systems]


def _for_canvas(
    course: Course, assignment: Assignment, standing: Standing, scores: Scores, pages: dict[str, bytes]
) -> dict[str, bytes]:
    """One file of the kind that the student uploaded. A page that Canvas renamed work.ipynb would not open."""
    kind = PurePosixPath(standing.lms.get("file", "")).suffix.lower()
    if kind == ".zip":
        return {f"{assignment.name}.zip": zipped(pages)} if pages else {}
    return {assignment.notebook_name: json.dumps(_notebook(course, assignment, standing, scores), indent=1).encode()}


def _notebook(course: Course, assignment: Assignment, standing: Standing, scores: Scores) -> dict[str, Any]:
    """The marked notebook, with what only the gradebook has. That of an ordinary assignment holds its hidden tests."""
    differ = len({own.penalty for own in standing.credits.values()}) > 1
    score = f"{mark_text(scores.total + scores.penalty * differ)} / {mark_text(scores.out_of)}"
    lines = [f"# Feedback on {assignment.name}", f"**Score: {score}**" + ", before each member's late penalty" * differ]
    for student, own in standing.credits.items():
        whose = f" for {student}, whose score is {mark_text(own.mark or 0)}" * (len(standing.credits) > 1)
        lines += (
            [f"Due {late.due}, and handed in {late}. Late penalty{whose}: {mark_text(own.penalty)}."]
            if (late := own.lateness)
            else []
        )
    if standing.marks is None:
        lines += [f"`{cell}`: {_verdict(scores, cell, None)}" for cell in sorted({*scores.cells, *scores.comments})]
        return {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [_text("feedback", lines)]}
    path = course.folder("autograded", assignment.name, standing.student) / assignment.notebook_name
    document: dict[str, Any] = json.loads(path.read_bytes())
    put_figures_back(document, path.parent)
    document["metadata"].pop("chalkgrad", None)
    cells = [_text("feedback", lines)]
    for cell in document["cells"]:
        flags = cell["metadata"].pop("nbgrader", {})
        cells.append(cell)
        if verdict := _verdict(scores, flags.get("grade_id", ""), flags.get("points")):
            cells.append(_text(f"feedback-{len(cells)}", [verdict]))
    return document | {"cells": cells}


def _verdict(scores: Scores, cell: str, points: float | None) -> str:
    parts = []
    if scores.is_unmarked(cell) and not scores.cells[cell]:
        parts.append("**Not marked yet.**")
    elif cell in scores.cells:
        parts.append(f"**Mark: {mark_text(scores.cells[cell])}{'' if points is None else f' / {mark_text(points)}'}**")
    return "\n\n".join([*parts, *filter(None, [scores.comments.get(cell)])])


def _text(cell_id: str, paragraphs: list[str]) -> dict[str, Any]:
    return {"cell_type": "markdown", "id": cell_id, "metadata": {}, "source": "\n\n".join(paragraphs)}
