"""Opening nbgrader's gradebook, and keeping its list of graded cells in line with the assignment."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import nbformat
from nbgrader import api, utils
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from chalkgrad.course import Assignment, Course
from chalkgrad.errors import CourseError
from chalkgrad.notebooks.built import read_release
from chalkgrad.notebooks.cells import CHECK_PREFIX, read_notebook
from chalkgrad.notebooks.items import items
from chalkgrad.settings import activate_environment


def database_url(course: Course) -> str:
    """The configured database, with a bound on the wait for a lock."""
    url = make_url(course.config.CourseDirectory.get("db_url", None) or "sqlite:///gradebook.db")
    wait = course.settings.gradebook_wait
    if url.get_backend_name() == "sqlite":
        url = url.set(database=str(course.root / (url.database or ""))).update_query_dict({"timeout": str(wait)})
    elif url.get_backend_name() == "postgresql" and "options" not in url.query:
        url = url.update_query_dict({"options": f"-c lock_timeout={max(1, int(wait * 1000))}", "connect_timeout": "10"})
    return url.render_as_string(hide_password=False)


@contextmanager
def open_gradebook(course: Course) -> Iterator[api.Gradebook]:
    activate_environment()
    try:
        gradebook = api.Gradebook(database_url(course), course.settings.course_id or "default_course")
    except (ArgumentError, ImportError) as error:
        raise CourseError(f"CourseDirectory.db_url cannot be used: {error}") from error
    except (DBAPIError, api.InvalidEntry) as error:
        raise explained(course, error) from error
    try:
        with gradebook:
            yield gradebook
    except (DBAPIError, api.InvalidEntry) as error:
        raise explained(course, error) from error


def explained(course: Course, error: Exception) -> CourseError:
    reason = " ".join(str(getattr(error, "orig", error)).split())
    if "locked" in reason or "lock timeout" in reason:
        return CourseError(
            f"The gradebook stayed locked for {course.settings.gradebook_wait:g} s. Close the program that is writing "
            "to it, and run this again: what was already recorded is kept."
        )
    return CourseError(f"The gradebook cannot be used: {reason}")


def register(course: Course, assignments: list[Assignment], points: dict[str, float] | None = None) -> None:
    """`points` are the graders' own, which may be newer than the notebook's."""
    with open_gradebook(course) as gradebook:
        for assignment in assignments:
            _sync_cells(gradebook, assignment, points)


def _sync_cells(gradebook: api.Gradebook, assignment: Assignment, points: dict[str, float] | None) -> None:
    """Record the graded cells. nbgrader refuses new ones once there are submissions; here these gain empty rows."""
    saved = assignment.master.read_bytes()
    master = nbformat.v4.rwbase.rejoin_lines(nbformat.from_dict(json.loads(saved)))
    stubs = {cell.name: cell.source for cell in read_release(assignment).cells}
    for cell in master.cells:
        # As `nbgrader generate_assignment` records them: with the stubs, and still with any hidden tests.
        if utils.is_solution(cell):
            cell.source = stubs.get(cell.metadata.nbgrader.grade_id, "")
        elif utils.is_grade(cell) and points:
            cell.metadata.nbgrader.points = points[cell.metadata.nbgrader.grade_id.removeprefix(CHECK_PREFIX)]

    bonuses = {each.graded_as for each in items(read_notebook(saved)).values() if each.bonus}

    db = gradebook.db
    entry = db.query(api.Assignment).filter_by(name=assignment.name).one_or_none()
    entry = entry or api.Assignment(assignment.name, course_id=gradebook.course_id)
    notebook = next((each for each in entry.notebooks if each.name == assignment.name), None)
    notebook = notebook or api.Notebook(name=assignment.name, assignment=entry)
    notebook.kernelspec = json.dumps(master.metadata.kernelspec)
    db.add(notebook)
    unused = {(type(row), row.name): row for row in (*notebook.grade_cells, *notebook.solution_cells)}
    unused |= {(api.SourceCell, row.name): row for row in notebook.source_cells}

    def record(kind: type, name: str, rows_for_students: type | None = None, **values: object) -> None:
        if (row := unused.pop((kind, name), None)) is None:
            row = kind(id=api.new_uuid(), name=name, notebook=notebook, **values)
            db.add(row)
            for submitted in notebook.submissions if rows_for_students else ():
                db.add(rows_for_students(cell=row, notebook=submitted))  # type: ignore[misc]
        if kind is api.GradeCell and row.max_score != values["max_score"]:
            # A manual mark was given on the old scale.
            for grade in (each for each in row.grades if each.manual_score is not None):
                grade.needs_manual_grade = True
        for column, value in values.items():
            setattr(row, column, value)

    for cell in (cell for cell in master.cells if "nbgrader" in cell.metadata):
        flags = cell.metadata.nbgrader
        kept = {"source": cell.source, "checksum": utils.compute_checksum(cell), "locked": utils.is_locked(cell)}
        record(api.SourceCell, flags.grade_id, cell_type=cell.cell_type, **kept)
        if utils.is_grade(cell):
            # nbgrader's totals are sums, so a bonus is a score out of 0.
            out_of = 0.0 if flags.grade_id in bonuses else float(flags.points)
            record(api.GradeCell, flags.grade_id, api.Grade, cell_type=cell.cell_type, max_score=out_of)
        if utils.is_solution(cell):
            record(api.SolutionCell, flags.grade_id, api.Comment)
    for row in unused.values():
        _remove(gradebook, row)
    db.commit()


def _remove(gradebook: api.Gradebook, cell: api.BaseCell | api.SourceCell) -> None:
    grades, comments = getattr(cell, "grades", None) or [], getattr(cell, "comments", None) or []
    by_hand = [each for each in grades if each.manual_score is not None or each.extra_credit]
    if by_hand or any(each.manual_comment for each in comments):
        raise CourseError(
            f"The cell {cell.name} is gone from the assignment, but has manual marks or comments in the gradebook. "
            "Put it back, or clear them in formgrader."
        )
    for row in (*grades, *comments, cell):
        gradebook.db.delete(row)
