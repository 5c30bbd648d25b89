"""Marks into the cells of an LMS's own sheet."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from chalkgrad.gradebook.lateness import LateWork
from chalkgrad.gradebook.roster import Identity, Roster, people_in
from chalkgrad.gradebook.standing import Standing
from chalkgrad.lms.cells import is_excused, name_words, number, plain
from chalkgrad.lms.columns import entry_in
from chalkgrad.lms.matching import Claim, Match, Matcher
from chalkgrad.lms.sheet import Column, Person, Sheet
from chalkgrad.marks import mark_text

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


class Filler:
    def __init__(self, name: str, sheet: Sheet, column: Column, before_penalties: bool, result: Exported) -> None:
        self.name, self.column, self.result = name, column, result
        self._sheet, self._before_penalties = sheet, before_penalties
        self.has_new_teams = False
        result.notes.append(
            f"Filling {sheet.system}'s column {column.title!r}, out of {mark_text(column.points or 0)}."
        )

    def match(self, roster: Roster, gone: Iterable[str] = ()) -> tuple[Matcher, dict[tuple[str, str], Match]]:
        """By folder and student. Work that is `gone` must not contest a row with the work that took its place."""
        records = {folder: record for (name, folder), record in roster.records.items() if name == self.name}
        matcher = Matcher(self._sheet, map(Identity.from_record, records.values()))
        claims = {
            (folder, student): Claim(who, [student, *roster.aliases(student)], "members" not in record)
            for folder in dict.fromkeys((*records, *gone))
            for record in [records.get(folder, {})]
            for student, who in people_in(folder, record).items()
        }
        present = {key: claim for key, claim in claims.items() if key[0] in records}
        return matcher, matcher.match(claims) | matcher.match(present)

    def filled(self, output: Path, everyone: list[Standing], late: LateWork) -> bytes:
        result, roster, standing = self.result, late.roster, {each.student: each for each in everyone}
        matcher, matches = self.match(roster, standing)
        present = {key for key in matches if (self.name, key[0]) in roster.records}
        used = {person.row for key in present for person in matches[key].rows}
        for (folder, student), match in matches.items():
            label = folder if student == folder else f"{student} (in {folder})"
            if match.problem and (folder, student) in present:
                link = f". Link it with `nbgrader db student add {student} --lms-user-id=USERNAME`"
                advice = link * (self._sheet.system == "Brightspace")
                result.attention.append(f"{label}: not filled in, because the sheet has {match.problem}{advice}")
            for person in () if match.problem else match.rows:
                if (folder, student) in present or person.row not in used:
                    self._fill_row(
                        person, f"{person.label} (in {folder})" if match.group else label, standing[folder], student
                    )
        absent = [person for person in matcher.people if person.row not in used]
        for person in absent:
            found = roster.find(matcher.identity(person, self._sheet.system).keys)
            if len(found) == 1 and (self.name, found[0]) in late.deadlines.excused:
                self._excuse(person, found[0])
        if absent:
            result.notes.append(f"No submission, so no mark: {'; '.join(person.label for person in absent)}")
            self._note_possible_groups(standing, matches)
        if result.replaced and self.has_new_teams:
            result.attention.append(
                "Marks were replaced, and teams are matched by name alone. Check that the worksheet is this assignment's."
            )
        if self._sheet.system == "Canvas":
            self._note_canvass_own_rules([each for each in everyone if each.scores])
        return self._sheet.table.as_file(output, self._sheet.other_marks(self.column))

    def _cell(self, person: Person) -> str:
        return self._sheet.table.cell(person.row, self.column.index)

    def _fill_row(self, person: Person, label: str, standing: Standing, student: str) -> None:
        own = standing.credits[student]
        if own.is_excused:
            self._excuse(person, label)
        elif own.mark is not None and standing.scores and standing.scores.out_of:
            self._fill_mark(person, label, (own.mark + own.penalty * self._before_penalties) / standing.scores.out_of)
        elif old := entry_in(self._cell(person)):
            self.result.attention.append(f"{label}: the sheet's earlier entry, {old}, is left as it was")

    def _excuse(self, person: Person, label: str) -> None:
        """Only Canvas takes an excuse from a sheet."""
        text = self._cell(person)
        if self._sheet.system == "Canvas" and not is_excused(text):
            self._sheet.table.fill(person.row, self.column.index, "EX")
            self.result.changed += 1
            self.result.replaced += bool(text)
            self.result.notes.append(f"{label}: excused, so {text or 'the empty cell'} is replaced by EX")
        elif not is_excused(text):
            self.result.notes.append(
                f"{label}: excused, so no mark is written. Exempt them in {self._sheet.system} too"
            )

    def _fill_mark(self, person: Person, label: str, share: float) -> None:
        sheet, result, points, text = self._sheet, self.result, self.column.points or 0, self._cell(person)
        mark, old = round(share * points, 2), number(entry_in(text), sheet.decimal or ".")
        if old is None and entry_in(text):
            result.notes.append(
                f"{label}: the sheet has {text!r}, which is left as it was. The mark would be {mark_text(mark)}"
            )
            return
        result.filled += 1
        if mark != old or text != entry_in(text):
            sheet.fill(person.row, self.column, mark)
            result.changed += 1
            if old not in (None, mark):
                result.replaced += 1
                result.notes.append(f"{label}: {text} is replaced by {mark_text(mark)}")
            if plain(sheet.table.cell(person.row, sheet.find("gradecanbechanged"))) == "no":
                result.attention.append(f"{label}: the grade is locked or overridden in Moodle, which will skip it")
        if mark > points:
            line = f"{label}: {mark_text(mark)} is above the maximum of {mark_text(points)}"
            if sheet.system in _ABOVE_MAXIMUM:
                result.attention.append(f"{line}, {_ABOVE_MAXIMUM[sheet.system]}")
            else:
                result.notes.append(line)

    def _note_canvass_own_rules(self, marked: list[Standing]) -> None:
        if not self._before_penalties and any(own.penalty for each in marked for own in each.credits.values()):
            self.result.notes.append(
                "These marks include late penalties. If Canvas's own late policy is on, it will deduct again: "
                "turn it off, or export with --before-penalties."
            )
        if any(len({(own.mark, own.is_excused) for own in each.credits.values()}) > 1 for each in marked):
            self.result.notes.append("A group's members have different marks, so have Canvas grade them individually.")

    def _note_possible_groups(self, standing: dict[str, Standing], matches: dict[tuple[str, str], Match]) -> None:
        """Canvas gives a group's file the group's name and one member's id. A person's is their own names, run together."""
        for (folder, _), match in matches.items():
            lms = standing[folder].lms
            if lms.get("system") == "Canvas" and "members" not in lms and not match.problem:
                squeezed, words = "".join(name_words(lms.get("name", ""))), name_words(match.rows[0].name)
                if (
                    words
                    and "*" not in "".join(words)
                    and re.sub("|".join(sorted(words, key=len, reverse=True)), "", squeezed)
                ):
                    self.result.notes.append(
                        f"{folder}: only {match.rows[0].name} got this mark. If it is a group's, collect again with --groups"
                    )
