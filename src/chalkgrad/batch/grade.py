"""`chalkgrad grade`: marking whatever has changed, in parallel."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from filelock import FileLock, Timeout

from chalkgrad.batch.pool import LocalPool, Pool, results
from chalkgrad.course import Assignment, Course
from chalkgrad.errors import ChalkgradError, CourseError, SubmissionError, UsageError, described
from chalkgrad.folders import recover_folder
from chalkgrad.gradebook.provenance import Provenance, is_other_work
from chalkgrad.kinds.job import Job, Marked
from chalkgrad.kinds.protocol import kind_of
from chalkgrad.marks import Marks, mark_text

if TYPE_CHECKING:
    from chalkgrad.gradebook.recorder import Changed, Recorder

Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Options:
    student: str | None = None
    jobs: int = 1
    force: bool = False
    rerun: bool = False
    feedback: bool = False
    scheduler: str | None = None
    marks_only: bool = False


class Total(NamedTuple):
    earned: float
    points: float
    to_read: int


@dataclass
class Run:
    """What a run did. The lists hold a student and a line about them."""

    assignment: str
    marked: dict[str, Total] = field(default_factory=dict)
    skipped: int = 0
    refused: set[str] = field(default_factory=set)
    pages: int = 0
    repairs: list[tuple[str, str]] = field(default_factory=list)
    changes: list[tuple[str, str]] = field(default_factory=list)
    attention: list[tuple[str, str]] = field(default_factory=list)

    def refuse(self, student: str, error: ChalkgradError | OSError, root: Path) -> None:
        self.refused.add(student)
        blame = "" if isinstance(error, SubmissionError) else " through a fault of the course or the machine"
        self.attention.append((student, f"not marked{blame}: {described(error, root)}"))

    def add(self, student: str, marks: Marks, previous: dict[str, Any]) -> None:
        self.marked[student] = Total(marks.earned, marks.points, 0)
        self.repairs += [(student, line) for line in marks.repairs]
        self.attention += [(student, line) for line in marks.attention]
        if "marks" in previous:
            before = {each["name"]: each["earned"] for each in previous["marks"]["exercises"]}
            moved = [each for each in marks.exercises if before.get(each.name, 0) != each.earned]
            if details := ", ".join(
                f"{each.name} {mark_text(before.get(each.name, 0))} -> {mark_text(each.earned)}" for each in moved
            ):
                change = f"{mark_text(previous['marks']['earned'])} -> {mark_text(marks.earned)}"
                self.changes.append((student, f"{change} ({details})"))


def grade_class(course: Course, assignment: Assignment, options: Options, progress: Progress = lambda *_: None) -> Run:
    students = course.students(assignment.name)
    if options.student and options.student not in students:
        raise UsageError(f"{options.student!r} has no folder for {assignment.name} in submitted/.")
    if not students:
        raise ChalkgradError(f"Nothing has been handed in: there is no folder submitted/STUDENT/{assignment.name}/.")
    return grade_students(course, assignment, [options.student] if options.student else students, options, progress)


def grade_students(
    course: Course,
    assignment: Assignment,
    students: list[str],
    options: Options,
    progress: Progress = lambda *_: None,
    pool: Pool | None = None,
) -> Run:
    """With no `pool`, one is started if anything has to be marked."""
    run, kind = Run(assignment.name), kind_of(assignment)
    kind.prepare(course)
    with _only_run(course, assignment), contextlib.ExitStack() as stack:
        provenance = Provenance(course, assignment)
        current = {} if options.force else provenance.still_current(students, options.rerun, not options.marks_only)

        def own_pool(submissions: int) -> Pool:
            started = start_pool(course, assignment, min(options.jobs, submissions), options.scheduler)
            return stack.enter_context(contextlib.closing(started))

        # The workers get ready while nbgrader is imported.
        if not pool and len(current) < len(students):
            pool = own_pool(len(students) - len(current))
        from chalkgrad.gradebook.database import open_gradebook
        from chalkgrad.gradebook.lateness import commit_with_penalties
        from chalkgrad.gradebook.recorder import Recorder
        from chalkgrad.gradebook.rubrics import follow_guides
        from chalkgrad.gradebook.scores import count_unmarked, graders_totals

        with open_gradebook(course) as gradebook:
            recorded = graders_totals(gradebook, assignment.name)
            current = {student: each for student, each in current.items() if recorded.get(student) == each.earned}
            run.skipped = len(current)
            run.attention += [(student, line) for student, each in current.items() for line in each.attention]
            if changed := [student for student in students if student not in current]:
                pool = pool or own_pool(len(changed))
                kind.register(course, pool.points())
                recorder = Recorder(course, gradebook, assignment)
                for _ in _mark(course, provenance, options, changed, pool, recorder, run):
                    progress("marking", len(run.marked) + run.skipped + len(run.refused), len(students))
                for student, count in count_unmarked(gradebook, assignment.name).items():
                    if student in run.marked:
                        run.marked[student] = run.marked[student]._replace(to_read=count)
            run.changes += commit_with_penalties(course, gradebook, [assignment.name], options.student)
        follow_guides(course, assignment)
    if options.feedback:
        for written in kind.write_feedback(course, students, options.jobs, run.attention):
            run.pages = written
            progress("feedback", run.pages, len(students))
    return run


@contextlib.contextmanager
def _only_run(course: Course, assignment: Assignment) -> Iterator[None]:
    try:
        with FileLock(course.root / ".chalkgrad" / f"{assignment.name}.lock", timeout=course.settings.gradebook_wait):
            yield
    except Timeout as error:
        raise CourseError(f"Another `chalkgrad grade {assignment.name}` is still running.") from error


def start_pool(course: Course, assignment: Assignment, size: int, scheduler: str | None) -> Pool:
    if scheduler:
        from chalkgrad.batch.cluster import ClusterPool

        return ClusterPool(assignment, course.settings, scheduler)
    return LocalPool(assignment, course.settings, size)


def _mark(
    course: Course,
    provenance: Provenance,
    options: Options,
    students: list[str],
    pool: Pool,
    recorder: "Recorder",
    run: Run,
) -> Iterator[None]:
    """Yields after each batch is recorded."""
    kind = kind_of(course.assignment(run.assignment))

    def jobs() -> Iterator[Job]:
        for student in students:
            try:
                yield Job(*provenance.current(student, options.rerun), options.rerun, not options.marks_only)
            except (ChalkgradError, OSError) as error:
                run.refuse(student, error, course.root)

    for batch in results(pool, jobs()):
        entries = []
        for job, result in batch:
            student = job.submission.student
            folder = course.folder("autograded", run.assignment, student)
            try:
                recover_folder(folder)
                previous = provenance.previous(student)
                if isinstance(result, ChalkgradError):
                    raise result
                is_new_work = previous and is_other_work(job.stamp, previous)
                changed = _changed(folder, result) if is_new_work else None
                entries.append(recorder.stage(student, *kind.as_stored(result), changed))
                run.add(student, result.marks, previous)
            except (ChalkgradError, OSError) as error:
                run.refuse(student, error, course.root)
        recorder.record(entries)
        yield


def _changed(folder: Path, result: Marked) -> "Changed":
    """`folder` still holds the notebooks that were marked before."""
    from chalkgrad.pages.answer_work import changed_answers

    return {name: changed_answers(folder / name, new.data, [*new.scores]) for name, new in result.notebooks.items()}
