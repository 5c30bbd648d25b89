"""Counting how a class did in each exercise, and who went wrong in the same way."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from chalkgrad.gradebook.scores import Scores
from chalkgrad.marks import NO_CAUSE, CheckMark, ExerciseMark, Marks
from chalkgrad.notebooks.cells import CHECK_PREFIX

OUTCOMES = ("full marks", "some marks", "no marks", "not answered", "not marked yet")
_Groups = dict[tuple[str, ...], "Group"]


@dataclass
class Group:
    """Students who went wrong in the same way."""

    exercise: str
    text: str
    students: list[str] = field(default_factory=list)
    points_lost: float = 0.0


@dataclass
class Tally:
    """The marks are the gradebook's, so an override counts."""

    outcomes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    misconceptions: _Groups = field(default_factory=dict)
    uncatalogued: _Groups = field(default_factory=dict)

    def add(self, student: str, marks: Marks, scores: Scores) -> None:
        for exercise in marks.exercises:
            score = scores.base(CHECK_PREFIX + exercise.name)
            is_full = score >= exercise.points if exercise.points else exercise.passed
            self.outcomes[exercise.name][_outcome(is_full, score, exercise.answered)] += 1
            if exercise.answered and not is_full:
                self._group(student, exercise, exercise.points - score)
        for answer in marks.written:
            score, is_unmarked = scores.cells.get(answer.name, 0.0), scores.is_unmarked(answer.name)
            outcome = "not marked yet" if is_unmarked else _outcome(score >= answer.points, score, answer.answered)
            self.outcomes[answer.name][outcome] += 1

    def _group(self, student: str, exercise: ExerciseMark, lost: float) -> None:
        failed = [check for check in exercise.checks if not check.passed]
        # A check without advice of its own, such as one that was not run, was lost to the same slips.
        counted = [check for check in failed if check.advice] or failed
        for check in counted:
            groups, key, text = self._kind(check, failed)
            group = groups.setdefault((exercise.name, *key), Group(exercise.name, text))
            if check.points and not exercise.bonus:
                group.points_lost += lost * check.points / sum(each.points for each in counted)
            if student not in group.students[-1:]:
                group.students.append(student)

    def _kind(self, check: CheckMark, failed: list[CheckMark]) -> tuple[_Groups, tuple[str, ...], str]:
        """Where a failure is counted, what it shares with those like it, and the words for them."""
        if check.misconception:
            return self.misconceptions, (check.misconception,), check.misconception
        if check.finding not in ("", NO_CAUSE.format(check.description)):
            return self.uncatalogued, (check.finding,), check.finding
        # Failures with no explanation are alike if they are of the same checks, in the same way.
        key = (*(each.description for each in failed), failed[0].fault)
        return self.uncatalogued, key, f'For example, the check "{failed[0].description}" says: {failed[0].reason}.'


def _outcome(is_full: bool, score: float, answered: bool) -> str:
    return "full marks" if is_full else "some marks" if score else "no marks" if answered else "not answered"


def joined(groups: _Groups) -> _Groups:
    """One slip is often explained differently by each check that it fails. The costliest explanation speaks for them."""
    found: _Groups = {}
    for group in commonest_first(groups):
        key = (group.exercise, *group.students)
        found.setdefault(key, replace(group, points_lost=0.0)).points_lost += group.points_lost
    return found


def commonest_first(groups: _Groups) -> list[Group]:
    return sorted(groups.values(), key=lambda group: (-len(group.students), -group.points_lost))
