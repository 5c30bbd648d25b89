"""What an instructor has decided about an assignment on the site: publishing, the leaderboard and the groups."""

import secrets
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from chalkgrad.course import Course
from chalkgrad.errors import ChalkgradError
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.deadlines import Deadlines
from chalkgrad.gradebook.roster import Roster
from chalkgrad.gradebook.scores import count_unmarked
from chalkgrad.site.store import data_folder, editing, load, log

_NAMED = 10


@dataclass(frozen=True)
class Switches:
    is_published: bool = False
    leaderboard: str = ""
    """Which score leads: "highest" or "lowest". Empty for none."""
    groups: dict[str, list[str]] = field(default_factory=dict)
    secret: str = field(default_factory=secrets.token_hex)
    """Keeps anyone from working out whose a pseudonym is."""


def _file(course: Course, name: str) -> Path:
    return data_folder(course) / "assignments" / f"{name}.json"


def read_switches(course: Course, name: str) -> Switches:
    return Switches(**load(_file(course, name)))


def set_switches(course: Course, name: str, **changes: Any) -> None:
    with editing(_file(course, name)) as data:
        data |= asdict(Switches(**data | changes))


def has_more_time(deadlines: Deadlines, name: str, student: str, now: datetime) -> bool:
    due = deadlines.dates(name, student).due
    return bool(due and deadlines.extension(name, student)) and not deadlines.is_past(due, now)


def publish(course: Course, name: str, who: str, undo: bool = False, force: bool = False) -> None:
    if not (undo or force) and (reasons := _reasons_to_wait(course, name)):
        raise ChalkgradError(f"{name} is not published: {'; '.join(reasons)}. To go on all the same, add --force.")
    set_switches(course, name, is_published=not undo)
    log(course, who, f"{'withdrew' if undo else 'published'} {name}")


def _some_of(students: list[str]) -> str:
    return ", ".join(students[:_NAMED]) + " and others" * (len(students) > _NAMED)


def _reasons_to_wait(course: Course, name: str) -> list[str]:
    with open_gradebook(course) as gradebook:
        roster = Roster(course, gradebook)
        deadlines, waiting = Deadlines(course, gradebook, roster), count_unmarked(gradebook, name)
    now, due = datetime.now(UTC), deadlines.dates(name).due
    extended = [each for each in roster.people if has_more_time(deadlines, name, each, now)]
    answers = f"{count} answers still wait" if (count := sum(waiting.values())) > 1 else "an answer still waits"
    reasons = {
        f"{answers} at the desk for a mark or a review, from {_some_of(sorted(waiting))}": waiting,
        f"an extension still runs for {_some_of(extended)}": extended,
        f"it is not due until {course.show_time(due)}": due and not deadlines.is_past(due, now),
    }
    return [reason for reason, holds in reasons.items() if holds]
