"""Who may sign in. A personal link ends in a token, of which only the hash is kept."""

import secrets
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from chalkgrad.course import Course
from chalkgrad.errors import SubmissionError, UsageError
from chalkgrad.files import digest, replacing
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.roster import Identity, Roster
from chalkgrad.lms.cells import plain_id
from chalkgrad.lms.sheet import Person, read_sheet
from chalkgrad.lms.students import StudentIds
from chalkgrad.lms.table import rows_as_file
from chalkgrad.site.store import data_folder, editing, load, log

STUDENT, MARKER, INSTRUCTOR = ROLES = ("student", "marker", "instructor")
STAFF = (MARKER, INSTRUCTOR)


@dataclass(frozen=True)
class Account:
    id: str
    name: str
    role: str

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


def _file(course: Course) -> Path:
    return data_folder(course) / "accounts.json"


class Accounts:
    """Read again whenever the file changes, so that a link stops working the moment that it is replaced."""

    def __init__(self, course: Course) -> None:
        self._path = _file(course)
        self._version: object = None
        self._by_hash: dict[str, Account] = {}

    def _current(self) -> dict[str, Account]:
        status = self._path.stat() if self._path.exists() else None
        if (version := status and (status.st_ino, status.st_mtime_ns)) != self._version:
            people = load(self._path).get("people", {})
            self._by_hash = {each["hash"]: Account(key, each["name"], each["role"]) for key, each in people.items()}
            self._version = version
        return self._by_hash

    def find(self, token: str) -> Account | None:
        return self._current().get(digest(token))


def checked_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.query or parts.fragment:
        raise UsageError(f"--url {url!r} must be the site's address, such as https://ml.example.edu/course.")
    return url.rstrip("/")


def remember_address(course: Course, address: str) -> None:
    with editing(_file(course)) as data:
        data["address"] = address


def invite_from_sheet(course: Course, path: Path, output: Path, role: str, url: str | None) -> tuple[int, str]:
    """Returns how many links were written, and the site's address in them."""
    if output.resolve() == path.resolve():
        raise UsageError("--output must be another file than the sheet, so that the original is kept.")
    sheet = read_sheet(path)
    people = sheet.read_people() if sheet and sheet.has_titled_ids else []
    if not sheet or not people:
        raise UsageError(f"{path} needs a column with the title id, and a row for each person. Nobody was invited.")
    return invite(course, people, role, url, output, sheet.system)


def invite(
    course: Course, people: list[Person], role: str, url: str | None, output: Path, system: str = ""
) -> tuple[int, str]:
    if role not in ROLES:
        raise UsageError(f"--role must be one of {', '.join(ROLES)}.")
    people = list({person.id.casefold(): person for person in people}.values())
    with open_gradebook(course) as gradebook, replacing(output) as partial, editing(_file(course)) as data:
        address = checked_address(url or data.get("address", "http://127.0.0.1:8000"))
        ids = _enrol(course, Roster(course, gradebook), people, system) if role == STUDENT else [*map(_written, people)]
        for shared in (each for each, count in Counter(ids).items() if count > 1):
            raise UsageError(f"Several rows are the student {shared}. Keep one of them. Nobody was invited.")
        rows = [["id", "link"]]
        for person, key in zip(people, ids, strict=True):
            token = secrets.token_hex(24)
            earlier = _remove(data, key)
            name = person.name or earlier.get("name", "")
            data["people"][key] = {"name": name, "role": role, "hash": digest(token)}
            rows.append([_written(person), f"{address}/signin/{token}"])
        partial.touch(mode=0o600)
        partial.write_bytes(rows_as_file(output, rows))
        gradebook.db.commit()
    return len(people), address


def _written(person: Person) -> str:
    """The id with any leading zeros, since that is what the staff will type and their other sheets hold."""
    return next((each for each in person.aliases if each.isdigit() and plain_id(each) == person.id), person.id)


def _enrol(course: Course, roster: Roster, people: list[Person], system: str) -> list[str]:
    """Each one's id in the gradebook. Someone whose work was collected from an LMS stays the same student."""
    # A spreadsheet may have taken the zeros since the last invitation.
    numbers = {plain_id(each): each for each in roster.people if each.isdigit()}
    identities = [
        Identity(system, each.id, each.name, each.aliases)
        if system
        else Identity("", "", "", (_written(each), numbers.get(each.id, each.id), *each.aliases))
        for each in people
    ]
    ids, found = StudentIds(course, roster, "", identities), []
    for person, who in zip(people, identities, strict=True):
        try:
            found.append(ids.student(who))
        except SubmissionError as error:
            raise UsageError(f"{person.label}: {error}. Nobody was invited.") from error
        ids.enter(found[-1], who, person)
    return found


def _remove(data: dict[str, Any], key: str) -> dict[str, str]:
    people = data.setdefault("people", {})
    return next((people.pop(each) for each in people if each.casefold() == key.casefold()), {})


def revoke(course: Course, ids: list[str], who: str) -> None:
    with editing(_file(course)) as data:
        for unknown in (each for each in ids if not _remove(data, each)):
            raise UsageError(f"{unknown!r} has no link, so nothing was changed.")
    log(course, who, f"revoked the links of {', '.join(ids)}")
