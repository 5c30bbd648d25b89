"""Student ids for an LMS's people and groups: the one that they had before, and never another's."""

import re
import unicodedata
from collections import Counter
from dataclasses import asdict
from typing import Any

from chalkgrad.course import Course
from chalkgrad.errors import SubmissionError
from chalkgrad.files import digest
from chalkgrad.gradebook.roster import Identity, Roster, people_in
from chalkgrad.lms.cells import plain, split_name
from chalkgrad.lms.sheet import Person


class StudentIds:
    def __init__(self, course: Course, roster: Roster, assignment: str, everyone: list[Identity]) -> None:
        """`everyone` are the people in a download, or in a sheet's groups, among whom there may be namesakes."""
        self._roster = roster
        self._may_create = course.config.Autograde.get("create_student", True)
        records = {folder: record for (name, folder), record in roster.records.items() if name == assignment and record}
        self._folders = {(each["system"], each["id"]): folder for folder, each in records.items()}
        self._group_folders = {plain(str(each["group"])): folder for folder, each in records.items() if "group" in each}
        # Letter case is ignored, as some file systems ignore it.
        self._taken = {folder.casefold() for folder in records}
        self._wanted = Counter[str]()
        self._expected: set[tuple[str, ...]] = set()
        self.expect(everyone)
        self._members: dict[tuple[str, str], str] = {}
        for folder, record in records.items():
            for student, who in people_in(folder, record).items() if "members" in record else ():
                self._members[who.system, who.id or student] = student
                if who.lasting_id:
                    self._folders.setdefault((who.system, who.id), folder)

    def expect(self, members: list[Identity]) -> None:
        """More people among whom there may be namesakes."""
        for who in members:
            if (key := (_wanted(who).casefold(), who.id or " ".join(who.aliases))) not in self._expected:
                self._expected.add(key)
                self._wanted[key[0]] += 1

    def earlier_folder(self, who: Identity, group: str = "") -> str | None:
        """Where this person's or group's work for the assignment already is."""
        return self._group_folders.get(plain(group)) or self._folders.get((who.system, who.id))

    def known_as(self, who: Identity) -> list[str]:
        """What the gradebook can add to the ids in a download."""
        folder = self._folders.get((who.system, who.id))
        students = self._roster.find(who.keys) or ([folder] if folder else [])
        return [each for student in students for each in (student, *self._roster.aliases(student))]

    def student(self, who: Identity) -> str:
        found = self._roster.find(who.keys)
        if len(found) > 1:
            raise SubmissionError(f"the gradebook has several students with these ids ({', '.join(found)})")
        if found and "/" not in found[0] and not found[0].startswith("."):
            return found[0]
        if member := self._members.get((who.system, who.id)):
            return member
        wanted = _wanted(who)
        same = self._roster.find({wanted.casefold()})[:1]
        if self.has_namesake(who) or wanted.casefold() in self._taken or any(self._differs(who, each) for each in same):
            return f"{wanted}_{who.id if who.id.isdigit() else digest(who.id, *who.aliases)[:6]}"
        return same[0] if same and who.system == "Moodle" else wanted

    def has_namesake(self, who: Identity) -> bool:
        is_shared = who.system == "Moodle" and who.name.casefold() in self._roster.shared_names
        return is_shared or self._wanted[_wanted(who).casefold()] > 1

    def _differs(self, who: Identity, student: str) -> bool:
        """Whether a student of the same name is known to be someone else. None of their ids is this person's."""
        has_email = any("@" in alias for alias in self._roster.aliases(student))
        has_id = any(each.lasting_id for each in self._roster.identities(student))
        return bool((who.email and has_email) or (who.lasting_id and has_id))

    def group(self, name: str) -> str:
        folder = safe_id(f"group_{name}" if name.isdigit() else name)
        if folder.casefold() in self._taken or self._roster.find({folder.casefold()}):
            folder = f"{folder}_{digest(name)[:6]}"
        self._taken.add(folder.casefold())
        return self._group_folders.setdefault(plain(name), folder)

    def enter(self, student: str, who: Identity, person: Person | None = None) -> None:
        """Put the student's name and ids in the gradebook. Canvas's and Blackboard's downloads hold no real name."""
        if self._may_create or self._roster.is_listed(student):
            name = split_name(who.name) if who.system in ("Moodle", "Brightspace") else ("", who.name)
            self._roster.enter(student, who, *name)
            if person:
                self._roster.enter(student, who, person.first, person.last)

    def enter_group(self, folder: str, name: str, members: dict[Person, Identity]) -> dict[str, Any]:
        """Returns what the submission's record must hold for every member to get its mark."""
        students = {person: self.student(who) for person, who in members.items()}
        for person, who in members.items():
            self.enter(students[person], who, person)
        if folder not in students.values():
            self._roster.enter(folder, Identity("", "", name), "", name)
        return {
            "group": name,
            "members": [{"student": students[person], **asdict(who)} for person, who in members.items()],
        }


def _wanted(who: Identity) -> str:
    if not who.id or not who.name:
        return safe_id(next(iter((*who.aliases, who.name or who.id))))
    if who.system == "Canvas" and " " in who.name:
        # As Canvas's download would name them.
        return safe_id(re.sub(r"\W", "", "".join(reversed(split_name(who.name)))).lower() + f"_{who.id}")
    if who.system in ("Canvas", "Brightspace"):
        return safe_id(f"{who.name[:40]}_{who.id}")
    return safe_id(who.id if who.system == "Blackboard" else who.name)


def safe_id(name: str) -> str:
    """nbgrader puts ids into glob patterns and URLs."""
    return re.sub(r"[^\w.@-]+", "_", unicodedata.normalize("NFC", name)).strip("._-")[:60] or "student"
