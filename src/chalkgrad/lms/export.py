"""`chalkgrad export`: from the gradebook to a sheet."""

from pathlib import Path

from chalkgrad.course import Assignment, Course
from chalkgrad.errors import ChalkgradError, UsageError
from chalkgrad.gradebook.roster import people_in
from chalkgrad.gradebook.standing import Standing, standings
from chalkgrad.gradebook.term import read_term
from chalkgrad.lms.columns import choose_column
from chalkgrad.lms.feedback import pack_feedback
from chalkgrad.lms.fill import Exported, fill_sheet
from chalkgrad.lms.sheet import Sheet, read_sheet
from chalkgrad.lms.table import write_rows
from chalkgrad.notebooks.cells import CHECK_PREFIX

Row = list[str | float]


def export_marks(
    course: Course, assignment: Assignment, output: Path, into: Path | None, title: str | None, pages: Path | None
) -> Exported:
    if len({path.resolve() for path in (output, into, pages) if path}) < 1 + bool(into) + bool(pages):
        raise UsageError("--output, --into and --feedback must be different files, so that the original is kept.")
    if title and not into:
        raise UsageError("--column goes with --into.")
    result = Exported()
    sheet = _marks_sheet(into) if into else None
    column = choose_column(sheet, assignment.name, title, course.names()) if sheet else None
    everyone = list(standings(course, assignment))
    if sheet and column:
        result.notes.append(f"Filling {sheet.system}'s column {column.title!r}, out of {column.points:g}.")
    _list_standings(everyone, result)
    if sheet and column:
        fill_sheet(course, assignment.name, sheet, column, everyone, result)
        sheet.table.save(output)
    else:
        result.filled = sum(len(people_in(each.student, each.lms)) for each in everyone if each.scores)
        write_rows(output, _table(everyone))
    if pages:
        pack_feedback(course, assignment, [each for each in everyone if each.scores], pages, result)
    return result


def _marks_sheet(path: Path) -> Sheet:
    sheet = read_sheet(path)
    if sheet is None or not sheet.system:
        raise ChalkgradError(
            f"{path} is no marks sheet that chalkgrad knows. It must be CSV or .xlsx, with Canvas's Student and ID "
            "columns, the Identifier column of Moodle's grading worksheet, Blackboard's Username and a column with its "
            "Total Pts, or Brightspace's OrgDefinedId or Username and a Points Grade column."
        )
    if sheet.system == "Brightspace" and sheet.find("endoflineindicator") is None:
        raise ChalkgradError(
            f"{path} has lost its End-of-Line Indicator column, which Brightspace needs. Export it again."
        )
    return sheet


def _waiting_for_a_person(standing: Standing) -> list[str]:
    """An exercise that was added since the marking waits for `grade`, which the standing says."""
    scores, marks = standing.scores, standing.marks
    if scores is None:
        return []
    return sorted(
        each for each in scores.unmarked if each in scores.by_hand or not (marks and each.startswith(CHECK_PREFIX))
    )


def _list_standings(everyone: list[Standing], result: Exported) -> None:
    for each in everyone:
        result.attention += [f"{each.student}: {line}" for line in each.attention]
        if waiting := _waiting_for_a_person(each):
            result.attention.append(f"{each.student}: still to mark by hand: {', '.join(waiting)}")
        if each.scores and each.lateness:
            result.notes.append(f"{each.student}: {each.lateness}; late penalty {each.scores.penalty:g}")
    if undated := sum(each.is_undated for each in everyone):
        result.notes.append(
            f"Submissions with no time, which count as on time: {undated}. `collect --times` dates them."
        )


def _table(everyone: list[Standing]) -> list[Row]:
    """A row for each student. The members of a group each have the group's marks."""
    cells: dict[str, None] = {}
    for each in everyone:
        if each.marks:
            cells |= dict.fromkeys(CHECK_PREFIX + exercise.name for exercise in each.marks.exercises)
            cells |= dict.fromkeys(answer.name for answer in each.marks.written)
        cells |= dict.fromkeys(sorted(each.scores.cells if each.scores else ()))
    named = {CHECK_PREFIX + one.name: one.name for each in everyone if each.marks for one in each.marks.exercises}
    titles = [named.get(cell, cell) for cell in cells]
    rows: list[Row] = [["student", *titles, "late_penalty", "total", "out_of", "notes"]]
    for each in everyone:
        marks: Row = [""] * (len(cells) + 3)
        if scores := each.scores:
            marks = [
                "" if cell in scores.unmarked and not scores.cells[cell] else scores.cells.get(cell, 0)
                for cell in cells
            ]
            marks += [scores.penalty, scores.total, scores.out_of]
        notes = each.attention + ["some answers are still to mark by hand"] * bool(_waiting_for_a_person(each))
        notes += [str(each.lateness)] * bool(each.lateness) + [f"in {each.lms.get('group')}"] * ("members" in each.lms)
        rows += [[student, *marks, "; ".join(notes)] for student in people_in(each.student, each.lms)]
    return rows


def export_term(course: Course, output: Path) -> Exported:
    term = read_term(course)
    titles = [each.name for each in term.assignments]
    rows: list[Row] = [
        ["student", "name", *titles, "total", "out_of", "percent", "late_days", "free_days_left", "notes"]
    ]
    for student in term.students:
        marks: Row = ["" if work.mark is None else work.mark for work in student.work.values()]
        totals: Row = ["", "", ""]
        if student.share is not None:
            totals = [student.total, student.out_of, round(100 * student.share, 2)]
        notes = [f"{name}: {work.note}" for name, work in student.work.items() if work.note]
        notes += [f"falling behind: {reason}" for reason in student.behind]
        rows.append(
            [student.id, student.name, *marks, *totals, student.late_days, student.free_days_left, "; ".join(notes)]
        )
    write_rows(output, rows)
    shares = ", ".join(f"{each.name} (out of {each.out_of:g}) {each.share:.1%}" for each in term.assignments)
    notes = [f"Weights so far: {shares}."]
    notes += [f"{each.id} is falling behind: {'; '.join(each.behind)}" for each in term.students if each.behind]
    return Exported(len(term.students), notes=notes, attention=term.attention)
