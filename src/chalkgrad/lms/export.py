"""`chalkgrad export`: from the gradebook to a sheet."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from chalkgrad.course import Assignment, Course
from chalkgrad.errors import ChalkgradError, UsageError
from chalkgrad.files import replacing, write_whole
from chalkgrad.gradebook.lateness import LateWork
from chalkgrad.gradebook.standing import Standing, read_standings, standings
from chalkgrad.gradebook.term import read_term
from chalkgrad.lms.columns import choose_column
from chalkgrad.lms.feedback import pack_feedback
from chalkgrad.lms.fill import Exported, Filler
from chalkgrad.lms.learn import count_drafts, learn_from
from chalkgrad.lms.sheet import Sheet, read_sheet
from chalkgrad.lms.table import rows_as_file
from chalkgrad.lms.undo import all_or_nothing
from chalkgrad.marks import mark_text
from chalkgrad.notebooks.cells import CHECK_PREFIX

Row = list[str | float]


@dataclass(frozen=True)
class Options:
    """As `chalkgrad export` spells them."""

    into: Path | None = None
    column: str | None = None
    feedback: Path | None = None
    drafts: bool = False
    before_penalties: bool = False


def export_marks(course: Course, assignment: Assignment, output: Path, options: Options) -> Exported:
    paths = [path.resolve() for path in (output, options.into, options.feedback) if path]
    if len(set(paths)) < len(paths):
        raise UsageError("--output, --into and --feedback must be different files, so that the original is kept.")
    if (options.column or options.before_penalties) and not options.into:
        raise UsageError("--column and --before-penalties go with --into.")
    result, packed, filler = Exported(), Exported(), None
    if options.into:
        sheet = _marks_sheet(options.into)
        column = choose_column(sheet, assignment.name, options.column, course.names())
        filler = Filler(assignment.name, sheet, column, options.before_penalties, result)
    zip_target = replacing(options.feedback) if options.feedback else contextlib.nullcontext()
    with replacing(output) as partial, zip_target as pages, partial.open("wb") as file:
        # The pages come first, since they may be refused. They are made again if the sheet changes what they say.
        before = _marked(standings(course, assignment)) if pages else []
        if pages:
            pack_feedback(course, assignment, before, pages, packed)
        with all_or_nothing(course) as (gradebook, files):
            if filler:
                learn_from(course, gradebook, filler, files)
            if options.drafts:
                count_drafts(course, assignment.name, files)
            late = LateWork(course, gradebook)
            late.record_penalties(assignment.name)
            everyone = list(read_standings(course, gradebook, assignment, late))
            _list_standings(everyone, result)
            if filler:
                file.write(filler.filled(output, everyone, late))
            else:
                result.filled = sum(len(each.credits) for each in _marked(everyone))
                file.write(rows_as_file(output, _table(everyone)))
            file.flush()
        after = _marked(everyone)
        if pages and [(each.student, each.credits) for each in after] != [
            (each.student, each.credits) for each in before
        ]:
            pack_feedback(course, assignment, after, pages, packed := Exported())
    result.pages = packed.pages
    result.notes += packed.notes
    result.attention += packed.attention
    return result


def _marked(everyone: list[Standing]) -> list[Standing]:
    return [each for each in everyone if each.scores]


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
    waiting = (
        each for each in scores.unmarked if each in scores.by_hand or not (marks and each.startswith(CHECK_PREFIX))
    )
    return sorted(each.removeprefix(CHECK_PREFIX) if marks else each for each in waiting)


def _list_standings(everyone: list[Standing], result: Exported) -> None:
    for each in everyone:
        result.attention += [f"{each.student}: {line}" for line in each.attention]
        if waiting := _waiting_for_a_person(each):
            result.attention.append(f"{each.student}: still to mark by hand: {', '.join(waiting)}")
        for student, own in each.credits.items() if each.scores else ():
            if late := own.lateness:
                result.notes.append(f"{student}: {late} (due {late.due}); late penalty {mark_text(own.penalty)}")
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
        notes = each.attention + ["some answers are still to mark by hand"] * bool(_waiting_for_a_person(each))
        group = [f"in {each.lms.get('group')}"] * ("members" in each.lms)
        for student, own in each.credits.items():
            marks: Row = [""] * (len(cells) + 3)
            if (scores := each.scores) and own.mark is not None:
                marks = [
                    "" if scores.is_unmarked(cell) and not scores.cells[cell] else scores.cells.get(cell, 0)
                    for cell in cells
                ]
                marks += [own.penalty, own.mark, scores.out_of]
            remarks = [str(own.lateness)] * bool(own.lateness) + ["excused"] * own.is_excused
            rows.append([student, *marks, "; ".join(notes + remarks + group)])
    return rows


def export_term(course: Course, output: Path) -> Exported:
    term = read_term(course)
    titles = [each.name for each in term.assignments]
    rows: list[Row] = [
        ["student", "name", *titles, "total", "out_of", "percent", "late_days", "free_days_left", "notes"]
    ]
    for student in term.students:
        marks: Row = [
            "EX" if work.state == "excused" else "" if work.mark is None else work.mark
            for work in student.work.values()
        ]
        totals: Row = ["", "", ""]
        if student.share is not None:
            totals = [student.total, student.out_of, round(100 * student.share, 2)]
        notes = [f"{name}: {work.note}" for name, work in student.work.items() if work.note]
        notes += [f"{name}: dropped" for name in student.dropped]
        notes += [f"falling behind: {reason}" for reason in student.behind]
        rows.append(
            [student.id, student.name, *marks, *totals, student.late_days, student.free_days_left, "; ".join(notes)]
        )
    write_whole(output, rows_as_file(output, rows))
    shares = ", ".join(f"{each.name} (out of {mark_text(each.out_of)}) {each.share:.1%}" for each in term.assignments)
    notes = [f"Weights so far: {shares}."]
    notes += [f"{each.name} is due {course.show_time(each.due)}." for each in term.assignments if each.due]
    notes += [f"{each.id} is falling behind: {'; '.join(each.behind)}" for each in term.students if each.behind]
    return Exported(len(term.students), notes=notes, attention=term.attention)
