"""The marks of one submission. The gradebook, the terminal, JSON and every page are views of this value. Public."""

import itertools
import math
from collections.abc import Container
from dataclasses import asdict, dataclass, replace
from typing import Any

FORMAT = 1
# The finding of a check whose advice names no cause.
NO_CAUSE = 'Fails the check "{}".'


@dataclass(frozen=True)
class CheckMark:
    description: str
    points: float
    passed: bool
    reason: str = ""
    advice: str = ""
    """Lines of text with `code` spans. An indented line is code. Advice from the catalogue is the first line."""
    finding: str = ""
    """Advice that is not from the catalogue, in one sentence without this student's numbers, for grouping."""
    fault: str = ""
    """The way in which it failed: value, shape, not finite, no result, changed argument, error or too slow."""
    score: float | None = None
    """What a check that gives a share of its points measured."""

    @property
    def misconception(self) -> str:
        """The catalogue's advice, if it had any."""
        return "" if self.finding else self.advice.partition("\n")[0]


@dataclass(frozen=True)
class ExerciseMark:
    name: str
    checks: tuple[CheckMark, ...]
    answered: bool = True
    note: str = ""
    bonus: bool = False
    """Whether its points are earned on top of the assignment's."""
    gives_away: tuple[str, ...] = ()
    """The formulas, values and choices whose right results its reasons, advice and scores may show."""

    @property
    def points(self) -> float:
        return total([check.points for check in self.checks])

    @property
    def earned(self) -> float:
        return total([check.points for check in self.checks if check.passed])

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


@dataclass(frozen=True)
class WrittenAnswer:
    """An answer that has no mark yet: it waits for a person, or its mark is withheld."""

    name: str
    points: float
    answered: bool
    bonus: bool = False


@dataclass(frozen=True)
class Versions:
    """What a submission was marked with."""

    python: str
    numpy: str
    chalkgrad: str


@dataclass(frozen=True)
class Marks:
    assignment: str
    exercises: tuple[ExerciseMark, ...]
    written: tuple[WrittenAnswer, ...] = ()
    repairs: tuple[str, ...] = ()
    attention: tuple[str, ...] = ()
    versions: Versions | None = None
    withheld: tuple[WrittenAnswer, ...] = ()
    """The exercises whose marks a student may not see yet. They are in no total."""

    @property
    def points(self) -> float:
        """What the graders' marks are out of. Written answers and bonus points come on top."""
        return total([exercise.points for exercise in self.exercises if not exercise.bonus])

    @property
    def earned(self) -> float:
        return total([exercise.earned for exercise in self.exercises])

    @property
    def answered(self) -> dict[str, bool]:
        """For each exercise and written answer, whether the student attempted it."""
        later = {each.name: each.answered for each in (*self.withheld, *self.written)}
        return {each.name: each.answered for each in self.exercises} | later

    def withholding(self, names: Container[str]) -> "Marks":
        """Lines for the staff go too, since some appear only if an exercise has failed."""
        held = (each for each in self.exercises if each.name in names)
        withheld = tuple(WrittenAnswer(each.name, each.points, each.answered, each.bonus) for each in held)
        shown = tuple(each for each in self.exercises if each.name not in names)
        return replace(self, exercises=shown, withheld=withheld, attention=())

    def to_dict(self) -> dict[str, Any]:
        # `asdict` copies every string, which takes as long as marking an exercise.
        exercises = [
            {"earned": each.earned, "points": each.points, **vars(each), "checks": _as_dicts(each.checks)}
            for each in self.exercises
        ]
        parts: dict[str, Any] = {"exercises": exercises, "written": _as_dicts(self.written)}
        parts |= {"versions": self.versions and asdict(self.versions)}
        whole = {"format": FORMAT, "earned": self.earned, "points": self.points, **vars(self), **parts}
        return whole | ({"withheld": _as_dicts(withheld)} if (withheld := whole.pop("withheld")) else {})

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Marks":
        exercises = tuple(
            ExerciseMark(
                each["name"],
                tuple(CheckMark(**check) for check in each["checks"]),
                each["answered"],
                each["note"],
                each.get("bonus", False),
                tuple(each.get("gives_away", ())),
            )
            for each in data["exercises"]
        )
        written = tuple(WrittenAnswer(**answer) for answer in data["written"])
        versions = Versions(**data["versions"]) if data.get("versions") else None
        withheld = tuple(WrittenAnswer(**answer) for answer in data.get("withheld", ()))
        notes = tuple(data["repairs"]), tuple(data["attention"])
        return cls(data["assignment"], exercises, written, *notes, versions, withheld)


def _as_dicts(values: tuple[CheckMark | WrittenAnswer, ...]) -> tuple[dict[str, Any], ...]:
    return tuple(dict(vars(each)) for each in values)


def total(points: list[float]) -> float:
    """Rounded, because nbgrader refuses 4.000000000000001 out of 4."""
    return round(math.fsum(points), 6)


def mark_text(mark: float) -> str:
    """At most two decimals, wherever a person reads a mark. JSON and the gradebook keep their digits."""
    return f"{mark:z.2f}".rstrip("0").rstrip(".")


def shared_out(points: float, weights: list[float]) -> list[float]:
    """Hundredths of a point in proportion to the weights, or alike if all are 0, that add up to `points`."""
    weights = weights if any(weights) else [1.0] * len(weights)
    ends = [0.0, *(round(points * part / sum(weights), 2) for part in itertools.accumulate(weights[:-1])), points]
    return [round(end - start, 6) for start, end in itertools.pairwise(ends)]
