"""Students' requests to look at one exercise again, and the staff's replies."""

import secrets
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

from chalkgrad.course import Course
from chalkgrad.errors import UsageError
from chalkgrad.site.store import data_folder, load, log, save

MAX_CHARACTERS = 4000
_MAX_FOR_AN_EXERCISE = 5


@dataclass(frozen=True)
class Regrade:
    id: str
    assignment: str
    folder: str
    exercise: str
    by: str
    time: datetime
    text: str
    reply: str = ""
    replied_by: str = ""


class Regrades:
    def __init__(self, course: Course) -> None:
        self._course, self._folder = course, data_folder(course) / "regrades"
        saved = [load(path) for path in self._folder.glob("*.json")]
        found = [Regrade(time=datetime.fromisoformat(each.pop("time")), **each) for each in saved]
        self.by_id = {each.id: each for each in sorted(found, key=lambda each: each.time)}

    def of(self, name: str, folder: str) -> list[Regrade]:
        return [each for each in self.by_id.values() if (each.assignment, each.folder) == (name, folder)]

    def ask(self, name: str, folder: str, exercise: str, by: str, text: str) -> None:
        earlier = [each for each in self.of(name, folder) if each.exercise == exercise]
        if any(not each.reply for each in earlier):
            raise UsageError(f"Your request about {exercise} still waits for a reply.")
        if len(earlier) >= _MAX_FOR_AN_EXERCISE:
            raise UsageError(f"You have asked about {exercise} {len(earlier)} times. Speak to your instructor.")
        self._keep(Regrade(secrets.token_hex(16), name, folder, exercise, by, datetime.now(UTC), _checked(text)))

    def reply(self, request: Regrade, by: str, text: str) -> None:
        if request.reply:
            raise UsageError(f"{request.replied_by} has already replied to this request.")
        self._keep(replace(request, reply=_checked(text), replied_by=by))
        log(self._course, by, f"replied to {request.folder} about {request.exercise} in {request.assignment}")

    def _keep(self, request: Regrade) -> None:
        save(self._folder / f"{request.id}.json", asdict(request))
        self.by_id[request.id] = request


def _checked(text: str) -> str:
    if not 0 < len(text := text.replace("\r\n", "\n").strip()) <= MAX_CHARACTERS:
        raise UsageError(f"Write something, of up to {MAX_CHARACTERS:,} characters.")
    return text
