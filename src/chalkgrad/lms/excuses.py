"""Remembering who a sheet says is excused."""

from nbgrader import api

from chalkgrad.course import Course
from chalkgrad.errors import SubmissionError
from chalkgrad.gradebook.deadlines import Deadlines
from chalkgrad.gradebook.roster import Roster
from chalkgrad.gradebook.term_tables import EXCUSES, put
from chalkgrad.lms.cells import is_excused
from chalkgrad.lms.columns import named_columns
from chalkgrad.lms.matching import Matcher
from chalkgrad.lms.students import StudentIds


def remember_excuses(
    course: Course, gradebook: api.Gradebook, matcher: Matcher, name: str, own: list[int]
) -> list[str]:
    """From the columns whose titles name an assignment, and from those that are `name`'s own. Returns notes."""
    sheet = matcher.sheet
    columns = named_columns(sheet, course.names()) | dict.fromkeys(own, name)
    found = [
        (assignment, person)
        for index, assignment in columns.items()
        for person in matcher.people
        if is_excused(sheet.table.cell(person.row, index))
    ]
    if not found:
        return []
    roster = Roster(course, gradebook)
    known, notes = Deadlines(course, gradebook, roster).excused, []
    identities = {person: matcher.identity(person, sheet.system) for person in matcher.people}
    ids = StudentIds(course, roster, name, list(identities.values()))
    for assignment, person in found:
        try:
            student = ids.student(identities[person])
        except SubmissionError as error:
            notes.append(f"{person.label}: the sheet's EX for {assignment} is not recorded, because {error}")
            continue
        if (assignment, roster.person(student)) not in known:
            ids.enter(student, identities[person], person)
            put(gradebook, EXCUSES, assignment=assignment, student=student)
            notes.append(f"{student}: excused from {assignment}, as {sheet.path.name} says")
    return notes
