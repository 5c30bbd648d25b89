"""Who is who across the term: the gradebook's students, the folders in `submitted/`, and the LMS's people.

Two student ids are one person if they differ only in letter case, if an LMS gave both the same lasting id, or if one
is stored as an alias of the other.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from nbgrader import api

from chalkgrad.course import Course, lms_record
from chalkgrad.gradebook.term_tables import ALIASES, rows

_MAX_NAME_LENGTH = 128


@dataclass(frozen=True)
class Identity:
    """Someone as an LMS or a sheet knows them."""

    system: str
    id: str
    """The id in the LMS's download, if it is known."""
    name: str
    aliases: tuple[str, ...] = ()
    """Logins, student numbers and email addresses."""

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Identity":
        system, lms_id, name = (str(record.get(key, "")) for key in ("system", "id", "name"))
        return cls(system, lms_id, name, tuple(str(each) for each in _list(record.get("aliases"))))

    @property
    def lasting_id(self) -> str:
        """Moodle numbers its participants afresh for each assignment, as Canvas does for anonymous marking."""
        return self.id if self.system == "Blackboard" or (self.system != "Moodle" and self.id.isdigit()) else ""

    @property
    def email(self) -> str:
        return next((alias for alias in self.aliases if "@" in alias), "")

    @property
    def keys(self) -> set[str]:
        own = self.lasting_id.casefold() if self.system == "Blackboard" else _lms_key(self.lasting_id)
        return {own, *(alias.casefold() for alias in self.aliases)} - {""}


def _lms_key(lms_id: str) -> str:
    """An LMS's own number for one student may be the university's number for another."""
    return f"lms/{lms_id}" if lms_id.isdigit() else lms_id.casefold()


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def people_in(folder: str, record: dict[str, Any]) -> dict[str, Identity]:
    """Whose work a folder holds, by student id: its group's members, or its one owner."""
    members = [each for each in _list(record.get("members")) if isinstance(each, dict) and "student" in each]
    return {str(each["student"]): Identity.from_record(each) for each in members} or {
        folder: Identity.from_record(record)
    }


class Roster:
    def __init__(self, course: Course, gradebook: api.Gradebook) -> None:
        self._db = gradebook.db
        # Plain rows, which outlive the connection.
        self._rows: dict[str, Any] = {row.id: row for row in self._db.execute(api.Student.__table__.select())}
        self._editable: dict[str, api.Student] = {}
        self._aliases: dict[str, list[str]] = defaultdict(list)
        for student, alias in rows(gradebook, ALIASES):
            self._aliases[student].append(alias)
        self.records = {
            (name, folder): lms_record(course.folder("submitted", name, folder))
            for name in course.names()
            for folder in course.students(name)
        }
        self._identities: dict[str, list[Identity]] = defaultdict(list)
        names: Counter[tuple[str, str]] = Counter()
        for (name, folder), record in self.records.items():
            for student, who in people_in(folder, record).items():
                self._identities[student].append(who)
                names[name, who.name.casefold()] += 1
        self.shared_names = {name for (_, name), count in names.items() if name and count > 1}
        self.groups = {folder for _, folder in self.records} - self._identities.keys()
        # The instructor's own list comes first, so that its ids are the ones that stand for a person.
        # Last come those who were found to be another student.
        everyone = [*sorted(self._rows.keys() - self._identities.keys() - self.groups), *self._identities]
        ids = {*everyone}
        everyone.sort(key=lambda each: not ids.isdisjoint(self._aliases.get(each, ())))
        self._holders: dict[str, list[str]] = defaultdict(list)
        for student in everyone:
            for key in self._keys(student):
                self._holders[key].append(student)
        links = {key for own in self._identities.values() for who in own for key in who.keys}
        links |= {student.casefold() for student in everyone}
        self._person: dict[str, str] = {}
        self._ids: dict[str, list[str]] = defaultdict(list)
        for person in everyone:
            reached = [person]
            while reached:
                if (student := reached.pop()) not in self._person:
                    self._person[student] = person
                    self._ids[person].append(student)
                    reached += [other for key in self._keys(student) & links for other in self._holders[key]]
        self._folders = {(name, each): folder for name, folder in self.records for each in self.credited(name, folder)}

    def _keys(self, student: str) -> set[str]:
        keys = {student.casefold()}.union(*(who.keys for who in self._identities.get(student, ())))
        keys |= {alias.casefold() for alias in self._aliases.get(student, ())}
        if row := self._rows.get(student):
            keys |= {(row.email or "").casefold(), _lms_key(row.lms_user_id or "")}
        return keys - {""}

    @property
    def people(self) -> list[str]:
        return sorted(self._ids, key=str.casefold)

    def person(self, student: str) -> str:
        """The one id that stands for this student."""
        return self._person.get(student, student)

    def find(self, keys: set[str]) -> list[str]:
        return sorted({self.person(student) for key in keys for student in self._holders.get(key, ())})

    def holders(self, key: str) -> set[str]:
        """The student ids that have this key themselves."""
        return {*self._holders.get(key, ())}

    def called(self, text: str) -> list[str]:
        """The people whom a typed id fits: a student id, the LMS's id, a login or an email address."""
        return self.find(Identity("", text, "", (text,)).keys)

    def credited(self, name: str, folder: str) -> list[str]:
        """The people who get a folder's mark."""
        return list(dict.fromkeys(map(self.person, people_in(folder, self.records.get((name, folder), {})))))

    def folder(self, name: str, student: str) -> str:
        """The folder that holds a student's work, which may be a group's. Their own id, if there is none."""
        return student if (name, student) in self.records else self._folders.get((name, self.person(student)), student)

    def identities(self, student: str) -> list[Identity]:
        return [who for each in self._ids.get(self.person(student), ()) for who in self._identities.get(each, ())]

    def aliases(self, student: str) -> list[str]:
        """The other ids by which a sheet may know the student."""
        ids = self._ids.get(self.person(student), [student])
        found = [alias for row in self._rows_of(student) for alias in (row.lms_user_id, row.email)]
        found += [*ids, *(alias for who in self.identities(student) for alias in who.aliases)]
        found += [alias for each in ids for alias in self._aliases.get(each, ())]
        return [alias for alias in dict.fromkeys(found) if alias and alias != student]

    def name(self, student: str) -> str:
        names = [f"{row.first_name or ''} {row.last_name or ''}".strip() for row in self._rows_of(student)]
        return next(filter(None, [*names, *(who.name for who in self.identities(student))]), "")

    def _rows_of(self, student: str) -> list[Any]:
        return [self._rows[each] for each in self._ids.get(self.person(student), [student]) if each in self._rows]

    def is_listed(self, student: str) -> bool:
        return student in self._rows

    def enter(self, student: str, who: Identity, first: str, last: str) -> None:
        """Fill in what the gradebook lacks about a student. The caller commits."""
        self._editable = self._editable or {each.id: each for each in self._db.query(api.Student)}
        if student not in self._editable:
            self._editable[student] = api.Student(id=student)
            self._db.add(self._editable[student])
        row = self._editable[student]
        # An empty first name marks a stand-in, such as Canvas's `roeann`. Formgrader would show a missing one as "None".
        is_better = (not row.first_name and not row.last_name) or (row.first_name == "" and first)
        if last and is_better and (first + last).isprintable():
            row.first_name, row.last_name = first[:_MAX_NAME_LENGTH], last[:_MAX_NAME_LENGTH]
        row.email = row.email or who.email[:_MAX_NAME_LENGTH] or None
        if who.system in ("Canvas", "Blackboard"):
            row.lms_user_id = row.lms_user_id or who.lasting_id[:_MAX_NAME_LENGTH] or None
