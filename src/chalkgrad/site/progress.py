"""Where one student stands in one assignment: whether they may hand in, and what they may see."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from chalkgrad.course import Assignment
from chalkgrad.gradebook.deadlines import Dates
from chalkgrad.gradebook.lateness import Lateness, LateWork
from chalkgrad.gradebook.scores import Scores
from chalkgrad.kinds.protocol import AssignmentKind, kind_of
from chalkgrad.marks import Marks
from chalkgrad.site.allowance import Allowance
from chalkgrad.site.attempts import Attempt, latest_usable
from chalkgrad.site.counting import attempt_id_in
from chalkgrad.site.service import Service
from chalkgrad.site.switches import Switches, has_more_time, read_switches


@dataclass(frozen=True)
class Progress:
    service: Service
    term: LateWork
    assignment: Assignment
    student: str
    now: datetime

    @property
    def name(self) -> str:
        return self.assignment.name

    @cached_property
    def switches(self) -> Switches:
        return read_switches(self.service.course, self.name)

    @cached_property
    def kind(self) -> AssignmentKind:
        """One for the request, so that the master is read once."""
        return kind_of(self.assignment)

    @cached_property
    def titles(self) -> dict[str, str]:
        return self.kind.titles()

    @property
    def person(self) -> str:
        return self.term.roster.person(self.student)

    @cached_property
    def group(self) -> tuple[str, list[str]]:
        """The folder that holds the student's work, and all who share it."""
        for folder, members in self.switches.groups.items():
            if self.person in map(self.term.roster.person, members):
                return folder, members
        folder = self.term.roster.folder(self.name, self.student)
        return folder, [self.student] if folder == self.student else self.term.roster.credited(self.name, folder)

    @property
    def folder(self) -> str:
        return self.group[0]

    @cached_property
    def _longest_extended(self) -> str:
        """A group has the longest of its members' extensions, also before it has handed in."""
        return max(self.group[1], key=lambda each: self.term.deadlines.extension(self.name, each))

    @property
    def dates(self) -> Dates:
        return self.term.deadlines.dates(self.name, self._longest_extended)

    @property
    def has_opened(self) -> bool:
        return self.assignment.release.is_dir() and (self.dates.opens is None or self.dates.opens <= self.now)

    @property
    def is_excused(self) -> bool:
        return (self.name, self.person) in self.term.deadlines.excused

    @property
    def is_published(self) -> bool:
        """Never while the student's own extension runs."""
        deadlines = self.term.deadlines
        return self.switches.is_published and not has_more_time(deadlines, self.name, self._longest_extended, self.now)

    @property
    def why_closed(self) -> str:
        if not self.has_opened:
            return f"{self.name} has not opened yet."
        if self.term.deadlines.is_past(self.dates.closes, self.now):
            return f"{self.name} closed on {self.service.course.show_time(self.dates.closes)}."
        return f"The marks of {self.name} are published, so it takes no more work." * self.is_published

    @property
    def attempts(self) -> list[Attempt]:
        return self.service.attempts.of(self.name, self.folder)

    @cached_property
    def allowance(self) -> Allowance:
        """As it stood when it was first asked for."""
        return Allowance(self.service.course.settings.attempts_per_hour, self.attempts, self.now)

    @property
    def has_work(self) -> bool:
        return self.is_collected or bool(latest_usable(self.attempts))

    @cached_property
    def _submitted(self) -> str | None:
        folder = self.service.course.folder("submitted", self.name, self.folder)
        return attempt_id_in(folder) if folder.is_dir() else None

    @property
    def is_collected(self) -> bool:
        """Whether the work that the staff have came by another way than the site."""
        return self._submitted is not None and self._submitted not in self.service.attempts.by_id

    @property
    def counting(self) -> Attempt | None:
        """Which attempt is the best depends on the marks that are withheld, so it is told only with them."""
        if self.service.course.settings.attempt_that_counts == "best" or self.is_collected:
            return self.service.attempts.by_id.get(self._submitted or "") if self.is_published else None
        return latest_usable(self.attempts)

    def lateness(self, time: datetime) -> Lateness | None:
        return self.term.if_handed_in(self.name, self.person, time, self.dates)

    def share_lost(self, time: datetime) -> float:
        return self.term.share_lost(self.name, self.folder, self.lateness(time))

    @property
    def could_lose_by_handing_in(self) -> bool:
        """Whether an attempt now would take the place of work that has a smaller penalty."""
        if self.service.course.settings.attempt_that_counts == "best" and not self.is_collected:
            return False
        return self.has_work and self.share_lost(self.now) > (
            self.share_lost(self.counting.time) if self.counting else 0
        )

    def state(self, attempt: Attempt) -> str:
        if attempt.has_failed:
            return "failed"
        return "marked" if attempt.outcome and (self.is_published or self.allowance.shows(attempt)) else "waiting"

    def marks(self, attempt: Attempt) -> Marks:
        """Of an attempt whose state is "marked". Every page and the API show marks through this alone."""
        return attempt.marks() if self.is_published else self.kind.hints(attempt.marks())

    async def scores(self) -> Scores | None:
        """The gradebook's word, with this student's own penalty where a group's members have different ones."""
        everyones, losses = await self.service.scores(self.name).get()
        scores, lost = everyones.get(self.folder), losses.get(self.folder, {})
        return (
            replace(scores, penalty=lost[self.person]) if scores and len(lost) > 1 and self.person in lost else scores
        )
