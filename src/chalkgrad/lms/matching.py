"""Which rows of a sheet a submission belongs to. A doubtful match is a problem to report, and never a row."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from chalkgrad.gradebook.roster import Identity
from chalkgrad.lms.cells import could_be_same_person, name_words, plain, plain_id, same_name, split_name
from chalkgrad.lms.sheet import Person, Sheet

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Claim:
    who: Identity
    known_as: list[str]
    """The student's id in the gradebook, and their other ids."""
    may_be_group: bool = True


@dataclass(frozen=True)
class Match:
    rows: list[Person] = field(default_factory=list)
    group: str = ""
    problem: str = ""
    """Completes "the sheet has ...". If there is one, `rows` are only those in doubt."""

    @property
    def is_draft(self) -> bool | None:
        known = [each.is_draft for each in self.rows if each.is_draft is not None and not self.problem]
        return all(known) if known else None


def _index(pairs: Iterable[tuple[str, Person]]) -> dict[str, list[Person]]:
    found = defaultdict(list)
    for key, person in dict.fromkeys(pairs):
        found[key].append(person)
    return {key: people for key, people in found.items() if key}


def _name_key(name: str) -> str:
    """Words keep their order, since Li Wei and Wei Li may be two people. A comma puts the last name first."""
    return " ".join(name_words(" ".join(split_name(name))))


class Matcher:
    def __init__(self, sheet: Sheet, downloaded: Iterable[Identity]) -> None:
        self.sheet, self.people = sheet, sheet.read_people()
        self._by_id = _index((each.id, each) for each in self.people)
        self._by_any = _index(
            (plain_id(key), each) for each in self.people for key in (self._id_cell(each), *each.aliases)
        )
        downloaded = list(downloaded)
        self._by_name = self._names_as_in({_name_key(each.name) for each in downloaded})
        self._garbled = [name for name in self._by_name if "*" in name]
        self._group_rows = _index((plain(each.group), each) for each in self.people)
        ids = defaultdict(set)
        for each in downloaded:
            ids[each.system].add(plain_id(each.id))
        self._has_ids_of = {sheet.system} - {"Brightspace", ""}
        # A list of the instructor's own may hold the LMS's ids, and so may Brightspace's, where a school has made them agree.
        for system, own in ids.items():
            share = len(own & self._by_id.keys()) / len(own)
            if system and (share > 0.5 if not sheet.system else system == sheet.system == "Brightspace" and share == 1):
                self._has_ids_of.add(system)

    def _names_as_in(self, downloaded: set[str]) -> dict[str, list[Person]]:
        """A school may have its downloads put the last name first. Then it does so for everyone."""
        usual = _index((_name_key(each.name or self._id_cell(each)), each) for each in self.people)
        turned = _index((_name_key(f"{each.last} {each.first}"), each) for each in self.people)
        return turned if len(downloaded & turned.keys()) > max(1, len(downloaded & usual.keys())) else usual

    def _id_cell(self, person: Person) -> str:
        return self.sheet.table.cell(person.row, self.sheet.id_column)

    def match(self, claims: dict[Key, Claim]) -> dict[Key, Match]:
        matches = {key: self._match(claim) for key, claim in claims.items()}
        takers = Counter(person.row for match in matches.values() for person in match.rows)
        for key, match in matches.items():
            if not match.problem and any(takers[person.row] > 1 for person in match.rows):
                matches[key] = replace(match, problem="a row that fits another submission too")
        return matches

    def _match(self, claim: Claim) -> Match:
        who = claim.who
        if who.system == "Moodle" and claim.may_be_group and (team := self._team(who.name)):
            return team
        rows = self._by_id.get(plain_id(who.id), []) if who.system in self._has_ids_of else []
        if not (who.id and who.system == self.sheet.system != "Brightspace"):
            keys = {plain_id(each) for each in (*claim.known_as, *who.aliases)}
            keys -= {plain_id(who.id)} if who.system == "Brightspace" else set()
            keys |= {plain_id(who.id)} if not self.sheet.system else set()
            rows = list(dict.fromkeys([*rows, *(each for key in keys for each in self._by_any.get(key, []))]))
        # Brightspace's download and its sheet share no id, and Moodle's ids are in no sheet but its worksheet.
        if not rows and (who.system, self.sheet.system) in (
            ("Brightspace", "Brightspace"),
            ("Brightspace", ""),
            ("Moodle", ""),
        ):
            rows = self._named(who.name)
            if len(rows) > 1:
                own = [each for each in rows if each.id == plain_id(who.id)]
                return Match(own) if len(own) == 1 else Match(rows, problem=f"several students called {who.name}")
        if len(rows) != 1:
            return Match(rows, problem="several rows that fit" if rows else "no row that fits")
        if (
            who.system in ("Moodle", "Brightspace")
            and rows[0].id == plain_id(who.id)
            and self._is_stranger(who, rows[0])
        ):
            advice = "If this is a group's work, use a worksheet that has the Group column"
            problem = f"{rows[0].name} under the number {who.id}, and not {who.name}"
            return Match(problem=f"{problem}. {advice}" if who.system == "Moodle" else problem)
        return Match(rows)

    def _is_stranger(self, who: Identity, person: Person) -> bool:
        """Under anonymous marking, Moodle's folder is called Participant, as the id is."""
        is_anonymous = name_words(who.name) == name_words(self._id_cell(person))[:-1]
        return not (is_anonymous or could_be_same_person(who.name, person.name))

    def _named(self, name: str) -> list[Person]:
        key = _name_key(name)
        fitting = [key, *(each for each in self._garbled if same_name(key, each.replace("*", "?")))]
        return [person for each in fitting for person in self._by_name.get(each, [])]

    def _team(self, name: str) -> Match | None:
        """A Moodle team's folder has the group's name, and a number that is no participant's."""
        groups = (
            [plain(name)]
            if plain(name) in self._group_rows
            else [each for each in self._group_rows if same_name(name, each)]
        )
        rows = [person for group in groups for person in self._group_rows[group]]
        if len(groups) > 1:
            return Match(rows, problem=f"several groups with a name like {name}")
        return Match(rows, name) if rows else None

    def group_of(self, person: Person) -> list[Person]:
        return self._group_rows.get(plain(person.group), [])

    def identity(self, person: Person, system: str, has_lms_id: bool = False) -> Identity:
        """Someone whom only the sheet names, such as a member of a group."""
        lms_id = person.id if has_lms_id or system in self._has_ids_of else ""
        aliases = tuple(each for each in person.aliases if plain_id(each) != lms_id)
        return Identity(system, lms_id, person.name if person.name.isprintable() else "", aliases)


def with_aliases(who: Identity, person: Person) -> Identity:
    aliases = (each for each in person.aliases if plain_id(each) != plain_id(who.id))
    # An older Moodle gives each member a copy of a team's work, with the team's name before their own.
    is_prefixed = person.group and person.name.isprintable() and same_name(who.name, f"{person.group} {person.name}")
    name = person.name if is_prefixed and person.name else who.name
    return replace(who, name=name, aliases=tuple(dict.fromkeys((*aliases, *who.aliases))))
