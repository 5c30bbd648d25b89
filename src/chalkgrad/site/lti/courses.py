"""What the site has learnt of each LMS course from launches and rosters: its members, columns and due dates."""

from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path

from chalkgrad.files import digest
from chalkgrad.site.lti.messages import Launch, User
from chalkgrad.site.store import load, save_if_changed


@dataclass
class Column:
    url: str
    assignment: str


def column_key(url: str) -> str:
    """One column may be named with several hosts or queries."""
    return digest(url.partition("://")[2].partition("/")[2].partition("?")[0].rstrip("/"))[:16]


@dataclass
class LmsCourse:
    """People go by the LMS's own id for them."""

    platform: str
    context: str
    title: str = ""
    members_url: str = ""
    columns_url: str = ""
    scopes: list[str] = field(default_factory=list)
    columns: dict[str, Column] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    """By assignment, the LMS's id for a link to it."""
    roles: dict[str, str] = field(default_factory=dict)
    listed: dict[str, str] = field(default_factory=dict)
    """The roles in the roster as it was last read."""
    due: dict[str, dict[str, str]] = field(default_factory=dict)
    """By assignment and person."""
    granted: dict[str, dict[str, float]] = field(default_factory=dict)
    """The extensions, in days, that those dates last asked for."""

    @property
    def key(self) -> str:
        return digest(self.platform, self.context)[:16]

    def add_column(self, url: str, assignment: str, link: str) -> None:
        if url:
            self.columns[column_key(url)] = Column(url, assignment)
        if link:
            self.links[assignment] = link

    def note_due(self, assignment: str, user: User) -> None:
        if user.due:
            self.due.setdefault(assignment, {})[user.id] = user.due.astimezone(UTC).isoformat()

    def note_launch(self, launch: Launch, is_known_assignment: bool) -> None:
        self.title, self.roles[launch.user.id] = launch.title, launch.user.role
        self.members_url = launch.members_url or self.members_url
        self.columns_url = launch.columns_url or self.columns_url
        self.scopes = launch.scopes or self.scopes
        if is_known_assignment and not launch.linking:
            self.add_column(launch.column_url, launch.assignment, launch.link)
            self.note_due(launch.assignment, launch.user)

    def note_roster(self, users: list[User], by_assignment: dict[str, list[User]]) -> None:
        """Only a change in the roster overrules a launch, since an LMS's administrators enter without being listed."""
        listed = {each.id: each.role for each in users if each.role}
        for user in self.listed.keys() - listed.keys():
            self.roles.pop(user, None)
        self.roles |= {
            user: role for user, role in listed.items() if user not in self.roles or self.listed.get(user, role) != role
        }
        self.listed = listed
        for assignment, members in by_assignment.items():
            for member in members:
                self.note_due(assignment, member)


class Courses:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "courses.json"
        self.by_key: dict[str, LmsCourse] = {}
        for key, each in load(self._path).get("courses", {}).items():
            columns = {name: Column(**column) for name, column in each.pop("columns").items()}
            self.by_key[key] = LmsCourse(**each, columns=columns)

    def of(self, platform: str, context: str) -> LmsCourse:
        course = LmsCourse(platform, context)
        return self.by_key.setdefault(course.key, course)

    def save(self) -> None:
        save_if_changed(self._path, {"courses": self.by_key})
