"""Which student here each of an LMS's people is. Only an id makes two people one: a likeness is put to the staff."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from chalkgrad.errors import UsageError
from chalkgrad.files import digest
from chalkgrad.gradebook.roster import Identity, Roster
from chalkgrad.lms.cells import name_words
from chalkgrad.lms.students import safe_id
from chalkgrad.site.accounts import STUDENT
from chalkgrad.site.lti.messages import User
from chalkgrad.site.store import load, save_if_changed


@dataclass
class Person:
    first: str = ""
    last: str = ""
    aliases: list[str] = field(default_factory=list)
    canvas_id: str = ""
    student: str = ""
    """Their id here. Empty for the staff."""
    same_as: str = ""
    """Another student's id, which they were found to be after they had their own."""
    is_settled: bool = False
    """Whether an id or the staff have said who they are."""
    has_entered: bool = False
    """From then on work may stand under their id, so it never changes."""

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}".strip()

    @property
    def identity(self) -> Identity:
        return Identity("Canvas" if self.canvas_id else "", self.canvas_id, self.name, tuple(self.aliases))


def person_key(issuer: str, lms_id: str) -> str:
    return digest(issuer, lms_id)[:16]


def _letters(name: str) -> str:
    """The same for "Ann Roe", "Roe, Ann" and the "roeann" of Canvas's file names."""
    return "".join(sorted("".join(name_words(name))))


class People:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "people.json"
        self.by_key = {key: Person(**each) for key, each in load(self._path).get("people", {}).items()}

    def save(self) -> None:
        save_if_changed(self._path, {"people": self.by_key})

    def _claimed(self, roster: Roster) -> set[str]:
        return {roster.person(student) for each in self.by_key.values() for student in (each.student, each.same_as)}

    def meet(self, issuer: str, users: list[User], roster: Roster) -> list[Person]:
        """Takes in what the LMS says of them, and gives each student an id. The caller saves."""
        claimed = {each.casefold() for each in self._claimed(roster)}
        met = []
        for user in users:
            key = person_key(issuer, user.id)
            met.append(person := self.by_key.setdefault(key, Person()))
            person.first, person.last = (user.first, user.last) if user.last else (person.first, person.last)
            # Moodle's own number for one person may be the university's number for another.
            own_id = [] if user.id.isdigit() else [user.id]
            person.aliases = list(dict.fromkeys([*person.aliases, *user.aliases, *own_id]))
            person.canvas_id = user.canvas_id or person.canvas_id
            if user.role != STUDENT or person.is_settled or person.has_entered:
                continue
            found = [each for each in roster.find(person.identity.keys) if each != roster.person(person.student)]
            if len(found) == 1 and found[0].casefold() not in claimed and found[0] not in roster.groups:
                person.is_settled = True
                if roster.is_listed(person.student):
                    person.same_as = found[0]
                else:
                    person.student = found[0]
                claimed.add(found[0].casefold())
            elif not person.student:
                wanted = safe_id(next(iter(user.aliases), person.name or "lms"))
                is_free = wanted.casefold() not in claimed and not roster.find({wanted.casefold()})
                person.student = wanted if is_free and wanted != "lms" else f"{wanted}_{key[:6]}"
            claimed.add(person.student.casefold())
        return met

    def doubts(self, roster: Roster) -> dict[str, list[str]]:
        """By person, the students whom they may be. None are named where one side has no name to compare."""
        claimed, unclaimed = self._claimed(roster), defaultdict(list)
        for student in (each for each in roster.people if each not in claimed):
            unclaimed[_letters(roster.name(student))].append(student)
        doubts = {}
        for key, person in self.by_key.items():
            if person.is_settled or not person.student:
                continue
            mailboxes = {each.partition("@")[0].casefold() for each in person.aliases}
            alike = {*roster.find(person.identity.keys), *(set(roster.find(mailboxes)) - claimed)}
            alike |= {*unclaimed.get(_letters(person.name), ())} if person.name else set()
            alike.discard(roster.person(person.student))
            if alike or "" in unclaimed or (unclaimed and not person.name):
                doubts[key] = sorted(alike)
        return doubts

    def has_entered(self, issuer: str, lms_id: str) -> bool:
        return self.by_key.get(person_key(issuer, lms_id), Person()).has_entered

    def settle(self, decisions: dict[str, str], roster: Roster, has_work: dict[str, set[str]]) -> None:
        """The staff's word on who each is: a student, or with none someone new. `has_work` is by assignment."""
        joined = defaultdict(list)
        for key, student in decisions.items():
            joined[student].append(roster.person(self.by_key[key].student))
        for student, own in joined.items():
            if student and (own[1:] or any(student in others for each, others in joined.items() if each)):
                raise UsageError(f"Nothing was changed: {student} is named for several people. Decide one at a time.")
            for name in (name for name, people in has_work.items() if {own[0], student} <= people):
                raise UsageError(
                    f"Nothing was changed: {own[0]} and {student} have both handed in {name}, and one person has one "
                    "mark. Move the work that should not count out of submitted/, and then decide again."
                )
        # Each keeps their own id as well, so that the decision can be taken back.
        for key, student in decisions.items():
            self.by_key[key].same_as, self.by_key[key].is_settled = student, True
        self.save()

    def part(self, key: str) -> None:
        """Takes back that they are another student. Work stays under the id with which it was first handed in."""
        self.by_key[key].same_as, self.by_key[key].is_settled, self.by_key[key].has_entered = "", False, True
        self.save()
