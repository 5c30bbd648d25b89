"""`chalkgrad audit`: proving that an exercise's graders accept right answers and reject wrong ones."""

import ast
import contextlib
import functools
import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace

from chalkgrad.authoring.visible import visible_check
from chalkgrad.authoring.worthless import worthless
from chalkgrad.catalogue.mutants import mutants
from chalkgrad.catalogue.variants import Variant
from chalkgrad.core.compare import Fault
from chalkgrad.core.forms import letters_in
from chalkgrad.course import Assignment
from chalkgrad.errors import CourseError
from chalkgrad.marking.advice import diagnose
from chalkgrad.marking.checker import Checker, CheckResult
from chalkgrad.marking.marker import Marker
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.notebooks.built import read_master
from chalkgrad.notebooks.items import ItemKind
from chalkgrad.running.limits import Overtime, cpu_limit
from chalkgrad.running.local import LocalRunner
from chalkgrad.settings import Settings

MUTANT_TARGET = 0.98
_SEEDS_FOR_WORTHLESS = 10
# Right answers must be well inside the limit, since students' are slower than ours.
_SHARE_OF_TIME_LIMIT = 0.2
_MEMORY_BYTES = 4 * 2**30


@dataclass
class ExerciseAudit:
    exercise: str
    points: float = 0
    bonus: bool = False
    mistakes: int = 0
    alternatives: int = 0
    passes_visibly: dict[str, bool] = field(default_factory=dict)
    """For each mistake, unless the visible check looks only at the form."""
    wavering: dict[str, str] = field(default_factory=dict)
    """The mistakes whose mark depends on the seed, each with a check that lets it through only on some."""
    caught: int = 0
    survivors: list[str] = field(default_factory=list)
    harmless: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    """The first case of each problem."""


def share_caught(findings: list[ExerciseAudit]) -> float:
    caught, survived = sum(each.caught for each in findings), sum(len(each.survivors) for each in findings)
    return caught / (caught + survived) if survived else 1.0


def audit(
    assignments: list[Assignment], settings: Settings, seeds: int, with_mutants: bool, jobs: int
) -> Iterator[tuple[Assignment, list[ExerciseAudit]]]:
    """Always in other processes, because a mutant may take all the memory that it is allowed."""
    with ProcessPoolExecutor(jobs, initializer=_limit_memory) as pool:
        pending = {
            each: [
                pool.submit(_audit_exercise, each, name, settings, seeds, with_mutants)
                for name in read_master(each).exercises
            ]
            for each in assignments
        }
        try:
            for assignment, futures in pending.items():
                found = [future.result() for future in futures]
                if not any(each.problems for each in found):
                    # The rest runs outside the sandbox. A marker starts by running the reference inside it.
                    Marker(assignment, settings).close()
                yield assignment, found
        finally:
            pool.shutdown(cancel_futures=True)


def _limit_memory() -> None:
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))


_scheme = functools.lru_cache(maxsize=1)(MarkScheme)


def _audit_exercise(
    assignment: Assignment, name: str, settings: Settings, seeds: int, with_mutants: bool
) -> ExerciseAudit:
    auditor = _Auditor(
        replace(Checker.of(_scheme(assignment), settings), seconds=settings.time_limit * _SHARE_OF_TIME_LIMIT), name
    )
    try:
        auditor.check_catalogue()
        for seed in range(seeds):
            auditor.check_seed(seed)
        if with_mutants or auditor.needs_mutants:
            auditor.check_mutants()
    except CourseError as error:
        auditor.findings.problems["the graders are broken"] = str(error)
    return auditor.findings


class _Auditor:
    def __init__(self, checker: Checker, name: str) -> None:
        self._checker, self._scheme, self._name = checker, checker.scheme, name
        self._item = self._scheme.items[name]
        self._source = self._item.cell.source
        self._mistakes, self._alternatives = self._scheme.mistakes.of(name), self._scheme.alternatives.of(name)
        self._stub = next(cell.source for cell in self._scheme.released.cells if cell.name == name)
        self._worthless = worthless(self._scheme, name)
        self.needs_mutants = False
        """Whether the catalogue has too few mistakes to prove the graders."""
        self._passed_at_first: dict[Variant, list[bool]] = {}
        self.findings = ExerciseAudit(
            name, self._scheme.points[name], self._item.bonus, len(self._mistakes), len(self._alternatives)
        )

    def _report(self, problem: str, detail: str = "") -> None:
        self.findings.problems.setdefault(problem, detail)

    def check_catalogue(self) -> None:
        if not visible_check(self._scheme, self._name, self._worthless[0]).problem:
            self._report("the stub passes the visible check")
        if self._item.kind is ItemKind.CHOICE:
            advised = {letter for letter, _ in self._scheme.short_answer(self._name).wrong}
            right = letters_in(self._scheme.reference.namespace.names[self._name])
            for letter in sorted(set(self._item.options) - set(right) - advised):
                self._report(f"the wrong option {letter} has no advice")
        if self._item.is_assigned:
            return
        if problem := visible_check(self._scheme, self._name).problem:
            self._report("the reference fails the visible check", problem)
        reference = _body(self._source)
        needed = 2 if self._item.is_secret or (len(reference) == 1 and reference[0].startswith("Return")) else 3
        self.needs_mutants = len(self._mistakes) < needed
        for variant in self._mistakes + self._alternatives:
            for error in self._scheme.answers(variant).errors:
                self._report(f"{variant.name} does not load", error)
            if objection := self._item.objection(variant.source):
                self._report(f"{variant.name} would be refused for its form", objection)
        for mistake in self._mistakes:
            if not self._item.is_secret:
                verdict = visible_check(self._scheme, self._name, mistake)
                self.findings.passes_visibly[mistake.name] = not verdict.problem
            if not mistake.advice.strip() or sum(other.advice == mistake.advice for other in self._mistakes) > 1:
                self._report(f"the mistake {mistake.name} needs advice of its own")
            if _words(mistake.edge) not in _words(self._stub):
                self._report(f"the stub does not name the edge of the mistake {mistake.name}", repr(mistake.edge))
        for alternative in self._alternatives:
            if _body(alternative.source) == reference:
                self._report(f"the alternative {alternative.name} is the reference again")
            if problem := visible_check(self._scheme, self._name, alternative).problem:
                self._report(f"the alternative {alternative.name} fails the visible check", problem)

    def check_seed(self, seed: int) -> None:
        """Seed 0 is the one on which the course's marks are given."""
        checker = replace(self._checker, seed=f"audit/{seed}") if seed else self._checker

        def run(variant: Variant) -> list[CheckResult]:
            return checker.exercise(self._name, self._scheme.answers(variant).ask)

        def case(attempt: CheckResult) -> str:
            return f"seed {seed}, {attempt.check.item.name}: {attempt.detail or attempt.reason or 'passed'}"

        right = {"the reference": checker.exercise(self._name, self._scheme.reference.ask)}
        right |= {f"the alternative {each.name}": run(each) for each in self._alternatives}
        for who, attempts in right.items():
            for attempt in (attempt for attempt in attempts if not attempt.passed):
                self._report(f"{who} loses marks", case(attempt))
        for variant in self._worthless if seed < _SEEDS_FOR_WORTHLESS else ():
            for attempt in (attempt for attempt in run(variant) if attempt.passed or attempt.earned):
                self._report(f"{variant.name} earns marks", case(attempt))
        for mistake in self._mistakes:
            attempts = run(mistake)
            named = {found.name for found in diagnose(checker, self._name, attempts) if found}
            first = self._passed_at_first.setdefault(mistake, [each.passed for each in attempts])
            for attempt in (each for each, passed in zip(attempts, first, strict=True) if each.passed != passed):
                self.findings.wavering.setdefault(mistake.name, case(attempt))
            kept = sum(each.check.weight for each in attempts if each.passed)
            whole = sum(each.check.weight for each in attempts)
            if mistake.edge and 2 * kept < whole - 1e-9 and whole >= 2:
                lost = next(attempt for attempt in attempts if not attempt.passed)
                self._report(f"the mistake {mistake.name} misses only an edge, but keeps under half", case(lost))
            if all(attempt.passed for attempt in attempts):
                self._report(f"the mistake {mistake.name} gets full marks", f"seed {seed}")
            elif any(attempt.fault is Fault.TOO_SLOW for attempt in attempts):
                self._report(f"the mistake {mistake.name} is too slow to try in every diagnosis", f"seed {seed}")
            elif named != {mistake.name}:
                self._report(
                    f"the mistake {mistake.name} is diagnosed as {', '.join(named) or 'nothing'}", f"seed {seed}"
                )

    def check_mutants(self) -> None:
        excused = {line for exercise, line in self._scheme.alternatives.harmless if exercise == self._name}
        for mutant in mutants(self._name, self._source):
            if self._loses_marks(mutant):
                self.findings.caught += 1
            else:
                (self.findings.harmless if mutant.name in excused else self.findings.survivors).append(mutant.name)
        for line in sorted(excused - set(self.findings.harmless)):
            self._report(f"`{line}` is listed as harmless, but no such mutant gets full marks")

    def _loses_marks(self, mutant: Variant) -> bool:
        """On one seed, as a student who wrote it would be marked."""
        try:
            with cpu_limit(self._checker.seconds):
                ask = LocalRunner(self._scheme.program(mutant), self._scheme.assignment).ask
        except Overtime:
            return True
        attempts = (self._checker.attempt(check, ask) for check in self._scheme.checks[self._name])
        return any(not each.passed or any(call.changed for call in each.calls) for each in attempts)


def _words(text: str) -> str:
    return " ".join(text.casefold().split())


def _body(source: str) -> list[str]:
    """The statements of the cell's last definition, without its docstring."""
    definition = [node for node in ast.parse(source).body if isinstance(node, (ast.FunctionDef, ast.ClassDef))][-1]
    return [ast.dump(node) for node in definition.body[ast.get_docstring(definition) is not None :]]
