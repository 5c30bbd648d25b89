"""The tool's state, and who has entered by it."""

import time

from chalkgrad.course import Course
from chalkgrad.gradebook.roster import Roster
from chalkgrad.site.accounts import STUDENT, Account
from chalkgrad.site.lti.client import Client
from chalkgrad.site.lti.courses import Courses, LmsCourse
from chalkgrad.site.lti.keys import Keys
from chalkgrad.site.lti.launches import Logins
from chalkgrad.site.lti.messages import Launch
from chalkgrad.site.lti.people import People, Person, person_key
from chalkgrad.site.lti.platforms import Platform, Platforms
from chalkgrad.site.store import data_folder

_WEEK = 7 * 24 * 3600


class Tool:
    def __init__(self, course: Course) -> None:
        self.folder = data_folder(course) / "lti"
        self.keys, self.logins, self.platforms = Keys(self.folder), Logins(), Platforms(self.folder)
        self.people, self.courses = People(self.folder), Courses(self.folder)
        self.clients: dict[str, Client] = {}
        """By the platform's key."""
        self.follow(course)

    def follow(self, course: Course) -> None:
        """After a change to the config or to `platforms`."""
        self.course = course
        current, known = self.platforms.current(course.settings.lti_platforms), self.clients
        self.clients = {key: known.get(key) or Client(each, self.keys) for key, each in current.items()}
        for key, client in self.clients.items():
            client.platform = current[key]

    def client(self, course: LmsCourse) -> Client | None:
        """None once the course may no longer enter."""
        client = self.clients.get(course.platform)
        return client if client and course.context in client.platform.context_ids else None

    def open_courses(self) -> list[tuple[LmsCourse, Client]]:
        return [(each, client) for each in self.courses.by_key.values() if (client := self.client(each))]

    def person(self, course: LmsCourse, user: str) -> Person:
        return self.people.by_key[person_key(self.clients[course.platform].platform.issuer, user)]

    def students(self, course: LmsCourse) -> dict[str, str]:
        """Their ids here, by the LMS's."""
        return {user: self.person(course, user).student for user, role in course.roles.items() if role == STUDENT}

    def enter(self, platform: Platform, launch: Launch, roster: Roster, names: list[str]) -> tuple[LmsCourse, str]:
        """Returns the pass that signs this person in."""
        (person,) = self.people.meet(platform.issuer, [launch.user], roster)
        person.has_entered |= launch.user.role == STUDENT
        self.people.save()
        course = self.courses.of(platform.key, launch.context)
        course.note_launch(launch, launch.assignment in names)
        self.courses.save()
        # The same all week, so that a second launch does not spoil the forms of a page that is open.
        expires = (time.time() // _WEEK + 2) * _WEEK
        return course, self.keys.make_pass(
            "site", expires, course=course.key, user=launch.user.id, role=launch.user.role
        )

    def account(self, token: str) -> Account | None:
        claims = self.keys.read_pass("site", token)
        course = self.courses.by_key.get(claims.get("course", ""))
        if not (course and self.client(course) and course.roles.get(claims["user"]) == claims["role"]):
            return None
        person = self.person(course, claims["user"])
        own_id = person.student if claims["role"] == STUDENT else next(iter(person.aliases), claims["user"])
        return Account(own_id, person.name, claims["role"])
