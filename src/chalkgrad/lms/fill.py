"""Marks into the cells of an LMS's own sheet."""

import json
from dataclasses import dataclass, field

from chalkgrad.course import LMS_RECORD, Course
from chalkgrad.errors import SubmissionError
from chalkgrad.files import write_files
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.roster import Identity, Roster, people_in
from chalkgrad.gradebook.standing import Standing
from chalkgrad.lms.cells import name_words, number, plain
from chalkgrad.lms.columns import is_blank
from chalkgrad.lms.matching import Claim, Match, Matcher, with_aliases
from chalkgrad.lms.sheet import Column, Person, Sheet
from chalkgrad.lms.students import StudentIds

_ABOVE_MAXIMUM = {
    "Moodle": "so Moodle will skip it. Raise the maximum, or lower the mark",
    "Brightspace": "which Brightspace refuses unless the grade item is set to Can Exceed",
}


@dataclass
class Exported:
    filled: int = 0
    changed: int = 0
    replaced: int = 0
    pages: int = 0
    notes: list[str] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)


def fill_sheet(
    course: Course, name: str, sheet: Sheet, column: Column, everyone: list[Standing], result: Exported
) -> None:
    matcher = Matcher(sheet, [Identity.from_record(each.lms) for each in everyone])
    with open_gradebook(course) as gradebook:
        roster = Roster(course, gradebook)
        claims = {
            (each.student, student): Claim(who, [student, *roster.aliases(student)], "members" not in each.lms)
            for each in everyone
            for student, who in people_in(each.student, each.lms).items()
        }
        # Work that is gone must not contest a row with the work that took its place.
        present = {key: claim for key, claim in claims.items() if (name, key[0]) in roster.records}
        matches = matcher.match(claims) | matcher.match(present)
        _learn(course, name, roster, matcher, {key: matches[key] for key in present}, result)
        gradebook.db.commit()
    standing = {each.student: each for each in everyone}
    used = {person.row for key in present for person in matches[key].rows}
    for (folder, student), match in matches.items():
        label, scores = folder if student == folder else f"{student} (in {folder})", standing[folder].scores
        if match.problem and (folder, student) in present:
            advice = ""
            if sheet.system == "Brightspace":
                advice = f". Link it with `nbgrader db student add {student} --lms-user-id=USERNAME`"
            result.attention.append(f"{label}: not filled in, because the sheet has {match.problem}{advice}")
        for person in () if match.problem else match.rows:
            who = f"{person.label} (in {folder})" if match.group else label
            old = sheet.table.cell(person.row, column.index)
            if scores and scores.out_of:
                _fill_cell(sheet, column, person, who, scores.total / scores.out_of, result)
            elif not is_blank(old) and ((folder, student) in present or person.row not in used):
                result.attention.append(f"{who}: the sheet's earlier entry, {old}, is left as it was")
    if result.replaced and any(match.group for match in matches.values()):
        result.attention.append(
            "Marks were replaced, and teams are matched by name alone. Check that the worksheet is this assignment's."
        )
    if absent := [person.label for person in matcher.people if person.row not in used]:
        result.notes.append(f"No submission, so left as they were: {'; '.join(absent)}")
        _note_possible_groups(claims, matches, result)


def _fill_cell(sheet: Sheet, column: Column, person: Person, label: str, share: float, result: Exported) -> None:
    points, text = column.points or 0, sheet.table.cell(person.row, column.index)
    mark, old = round(share * points, 2), number(text, sheet.decimal or ".")
    if old is None and not is_blank(text):
        result.notes.append(f"{label}: the sheet has {text!r}, which is left as it was. The mark would be {mark:g}")
        return
    result.filled += 1
    if mark != old:
        sheet.fill(person.row, column, mark)
        result.changed += 1
        if old is not None:
            result.replaced += 1
            result.notes.append(f"{label}: {text} is replaced by {mark:g}")
        if plain(sheet.table.cell(person.row, sheet.find("gradecanbechanged"))) == "no":
            result.attention.append(f"{label}: the grade is locked or overridden in Moodle, which will skip it")
    if mark > points:
        line = f"{label}: {mark:g} is above the maximum of {points:g}"
        if sheet.system in _ABOVE_MAXIMUM:
            result.attention.append(f"{line}, {_ABOVE_MAXIMUM[sheet.system]}")
        else:
            result.notes.append(line)


def _learn(
    course: Course, name: str, roster: Roster, matcher: Matcher, matches: dict[tuple[str, str], Match], result: Exported
) -> None:
    """Keep the names, ids and groups that only the sheet has, for formgrader and for the term."""
    teams = {
        folder: {person: matcher.identity(person, "Moodle") for person in match.rows}
        for (folder, _), match in matches.items()
        if match.group and not match.problem
    }
    ids = StudentIds(course, roster, name, [who for members in teams.values() for who in members.values()])
    for (folder, student), match in matches.items():
        record, learnt = roster.records[name, folder], {}
        if match.group and folder in teams:
            try:
                learnt = ids.enter_group(folder, match.group, teams[folder])
            except SubmissionError as error:
                result.attention.append(f"{folder}: its members get no credit in the term's totals, because {error}")
        elif not match.problem:
            who = with_aliases(people_in(folder, record)[student], match.rows[0])
            ids.enter(student, who, match.rows[0])
            if record and "members" not in record:
                learnt = {"aliases": list(who.aliases)}
        if record | learnt != record:
            write_files(course.folder("submitted", name, folder), {LMS_RECORD: json.dumps(record | learnt).encode()})


def _note_possible_groups(
    claims: dict[tuple[str, str], Claim], matches: dict[tuple[str, str], Match], result: Exported
) -> None:
    """Canvas gives a group's file the group's name and one member's id, and its sheet has no groups."""
    for key, claim in claims.items():
        match = matches[key]
        if claim.who.system == "Canvas" and claim.may_be_group and claim.who.name and not match.problem:
            squeezed, words = "".join(name_words(claim.who.name)), name_words(match.rows[0].name)
            if words and not any(word in squeezed or "*" in word for word in words):
                result.notes.append(
                    f"{key[0]}: only {match.rows[0].name} got this mark. If it is a group's, collect again with --groups"
                )
