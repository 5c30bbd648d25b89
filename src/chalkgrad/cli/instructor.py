"""Commands for marking, and for getting work in and marks out."""

import contextlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chalkgrad.cli.common import Jobs, Name, cores, finish, here, say, table
from chalkgrad.errors import UsageError
from chalkgrad.views import marks_text

if TYPE_CHECKING:
    from chalkgrad.classroom.grade import Options, Run
    from chalkgrad.course import Assignment, Course


def mark(
    notebook: Annotated[Path, typer.Argument(metavar="NOTEBOOK", show_default=False)],
    as_json: Annotated[bool, typer.Option("--json", help="Print the marks as JSON.")] = False,
    student: Annotated[str, typer.Option(metavar="ID", help="Use the inputs that this student gets.")] = "",
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="For your own notebook, on a host without one.")
    ] = False,
) -> None:
    """Mark one notebook, with no gradebook. Outside a course folder, the bundled course is used."""
    from dataclasses import replace

    from chalkgrad.course import Course
    from chalkgrad.grading.examiner import Examiner
    from chalkgrad.notebooks.choose import Submission, assignment_of

    try:
        course = here()
    except UsageError:
        course = Course.bundled()
    settings = replace(course.settings, sandbox=False) if no_sandbox else course.settings
    submission = Submission.from_file(student, notebook, settings.size_limit_mb)
    with contextlib.closing(Examiner(assignment_of(submission, course), settings)) as examiner:
        marks = examiner.examine(submission).marks
    say(json.dumps(marks.to_dict(), indent=2) if as_json else marks_text(marks))


def collect(name: Name, archive: Annotated[Path, typer.Argument(metavar="ZIP", show_default=False)]) -> None:
    """Unpack a download from Canvas, Moodle or Blackboard into submitted/."""
    from chalkgrad.lms.collect import collect_archive

    course = here()
    result = collect_archive(course, course.assignment(name), archive)
    say(f"{result.system}: {len(result.collected)} collected, {len(result.unchanged)} already there.")
    for line in result.notes:
        say(f"note       {line}")
    for line in result.unplaced:
        say(f"attention  {line}")
    finish(bool(result.unplaced))


def grade(
    name: Name,
    student: Annotated[str | None, typer.Option(metavar="ID", help="Mark only this student.")] = None,
    jobs: Jobs = None,
    force: Annotated[bool, typer.Option("--force", help="Mark unchanged submissions again too.")] = False,
    rerun: Annotated[bool, typer.Option("--rerun", help="Run every cell, to draw the figures afresh.")] = False,
    feedback: Annotated[bool, typer.Option("--feedback", help="Write the feedback pages too.")] = False,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Mark on this Dask cluster.")] = None,
) -> None:
    """Mark submitted/*/NAME/ into the gradebook, in parallel."""
    from chalkgrad.classroom.grade import Options

    course = here()
    assignment = course.assignment(name)
    options = Options(student, jobs or cores(), force, rerun, feedback, scheduler)
    if assignment.is_ordinary:
        from chalkgrad.classroom import ordinary

        say(f"{assignment.name} has no graders in autograder/, so nbgrader marks it, without the sandbox.")
        ordinary.autograde(course, assignment, student, force, feedback)
        return
    finish(show_run(grade_with_progress(course, assignment, options)))


def grade_with_progress(course: "Course", assignment: "Assignment", options: "Options") -> "Run":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from chalkgrad.classroom.grade import grade_class

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, auto_refresh=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(assignment.name, total=None)

        def show(step: str, done: int, total: int) -> None:
            bar.update(task, description=step, completed=done, total=total, refresh=True)

        return grade_class(course, assignment, options, show)


def show_run(run: "Run") -> bool:
    """Print a run's results, and return whether any of them needs attention."""
    rows = [
        [student, f"{each.earned:g} / {each.points:g}", str(each.to_read or "")]
        for student, each in sorted(run.marked.items())
    ]
    if rows:
        table(["student", "marks", "written answers to mark"], rows, run.assignment)
    for label, lines in (("repaired ", run.repairs), ("changed  ", run.changes), ("attention", run.attention)):
        for student, line in sorted(lines):
            say(f"{label}  {student}: {line}")
    pages = f", {run.pages} feedback pages written" if run.pages else ""
    say(f"{run.assignment}: {len(run.marked)} marked, {run.skipped} unchanged, {run.refused} not marked{pages}.")
    return bool(run.attention)


def report(
    name: Name, output: Annotated[Path | None, typer.Option(metavar="HTML", help="Default: reports/NAME.html")] = None
) -> None:
    """Write one page on how the class did, and what to teach again."""
    from chalkgrad.classroom.report import write_report

    course = here()
    say(f"Wrote {write_report(course, course.assignment(name), output)}")


def export(
    name: Name,
    output: Annotated[Path, typer.Option(metavar="CSV", help="The sheet to write.", show_default=False)],
    into: Annotated[Path | None, typer.Option(metavar="CSV", help="The marks sheet exported from your LMS.")] = None,
    column: Annotated[str | None, typer.Option(metavar="TITLE", help="Its column, if not named like NAME.")] = None,
    feedback: Annotated[Path | None, typer.Option(metavar="ZIP", help="Also pack the feedback pages.")] = None,
) -> None:
    """Fill marks into the LMS's own sheet, or write a plain table."""
    from chalkgrad.lms.export import export_marks

    course = here()
    result = export_marks(course, course.assignment(name), output, into, column, feedback)
    for line in result.notes:
        say(f"note       {line}")
    for line in result.attention:
        say(f"attention  {line}")
    say(f"Wrote {result.filled} marks to {output}" + (f" and {result.pages} pages to {feedback}." if feedback else "."))
    finish(bool(result.attention))
