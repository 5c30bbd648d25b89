"""Keeping what only an LMS's sheets have: names, ids, Moodle's teams and drafts, and who is excused."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from nbgrader import api

from chalkgrad.course import LMS_RECORD, Course, lms_record
from chalkgrad.errors import SubmissionError
from chalkgrad.gradebook.deadlines import Deadlines
from chalkgrad.gradebook.roster import Roster, people_in
from chalkgrad.gradebook.term_tables import EXCUSES, put
from chalkgrad.lms.cells import is_excused
from chalkgrad.lms.columns import named_columns
from chalkgrad.lms.fill import Filler
from chalkgrad.lms.matching import Matcher, with_aliases
from chalkgrad.lms.students import StudentIds
from chalkgrad.lms.undo import Undoable


def learn_from(course: Course, gradebook: api.Gradebook, filler: Filler, files: Undoable) -> None:
    name, roster = filler.name, Roster(course, gradebook)
    matcher, matches = filler.match(roster)
    teams = {
        folder: {person: matcher.identity(person, "Moodle") for person in match.rows}
        for (folder, _), match in matches.items()
        if match.group and not match.problem
    }
    filler.has_new_teams = bool(teams)
    ids = StudentIds(course, roster, name, [who for members in teams.values() for who in members.values()])
    learnt: dict[str, dict[str, Any]] = defaultdict(dict)
    for (folder, student), match in matches.items():
        record = roster.records[name, folder]
        if record and match.is_draft is not None:
            learnt[folder]["draft"] = match.is_draft and learnt[folder].get("draft", True)
        if match.group and folder in teams:
            try:
                learnt[folder] |= ids.enter_group(folder, match.group, teams[folder])
            except SubmissionError as error:
                filler.result.attention.append(
                    f"{folder}: its members get no credit in the term's totals, because {error}"
                )
        elif not match.problem:
            who = with_aliases(people_in(folder, record)[student], match.rows[0])
            ids.enter(student, who, match.rows[0])
            if record and "members" not in record:
                learnt[folder]["aliases"] = list(who.aliases)
    for folder, values in learnt.items():
        _record(course.folder("submitted", name, folder), values, files)
    filler.result.notes += remember_excuses(course, gradebook, matcher, name, [filler.column.index])


def count_drafts(course: Course, name: str, files: Undoable) -> None:
    """This holds for the term too, until the work changes."""
    for folder in (course.folder("submitted", name, student) for student in course.students(name)):
        if lms_record(folder).get("draft"):
            _record(folder, {"draft_counts": True}, files)


def _record(folder: Path, values: dict[str, Any], files: Undoable) -> None:
    if (record := lms_record(folder)) | values != record:
        files.write(folder / LMS_RECORD, json.dumps(record | values).encode())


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
