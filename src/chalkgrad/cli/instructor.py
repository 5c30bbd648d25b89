"""Commands for marking."""

import contextlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chalkgrad.cli.common import Jobs, Name, cores, count, finish, here, listed, say, table
from chalkgrad.errors import UsageError
from chalkgrad.marks import mark_text
from chalkgrad.pages.views import marks_text

if TYPE_CHECKING:
    from chalkgrad.batch.grade import Options, Run
    from chalkgrad.course import Assignment, Course


def mark(
    notebook: Annotated[Path, typer.Argument(metavar="NOTEBOOK", show_default=False)],
    as_json: Annotated[bool, typer.Option("--json", help="Print the marks as JSON.")] = False,
    student: Annotated[str, typer.Option(metavar="ID", help="Explain on the inputs that this student is shown.")] = "",
    hints: Annotated[bool, typer.Option("--hints", help="Withhold what would give a key away.")] = False,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="For your own notebook, on a host without one.")
    ] = False,
) -> None:
    """Mark one notebook, with no gradebook. Outside a course folder, the bundled course is used."""
    from dataclasses import replace

    from chalkgrad.course import Course
    from chalkgrad.kinds.ordinary.rebuild import ordinary_assignment_of
    from chalkgrad.kinds.protocol import kind_of
    from chalkgrad.notebooks.choose import assignment_of
    from chalkgrad.notebooks.submission import Submission

    try:
        course = here()
    except UsageError:
        course = Course.bundled()
    settings = replace(course.settings, sandbox=False) if no_sandbox else course.settings
    submission = Submission.from_file(student, notebook, settings.size_limit_mb)
    assignment = ordinary_assignment_of(submission, notebook, course) or assignment_of(submission, course)
    with contextlib.closing(kind_of(assignment).marker(settings)) as marker:
        marks = marker.marks(submission, alone=True)
    marks = kind_of(assignment).hints(marks) if hints else marks
    say(json.dumps(marks.to_dict(), indent=2) if as_json else marks_text(marks))


def grade(
    name: Name,
    student: Annotated[str | None, typer.Option(metavar="ID", help="Mark only this student.")] = None,
    jobs: Jobs = None,
    force: Annotated[bool, typer.Option("--force", help="Mark unchanged submissions again too.")] = False,
    rerun: Annotated[bool, typer.Option("--rerun", help="Run every cell, to draw the figures afresh.")] = False,
    feedback: Annotated[bool, typer.Option("--feedback", help="Write the feedback pages too.")] = False,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Mark on this Dask cluster.")] = None,
    marks_only: Annotated[bool, typer.Option("--marks-only", help="Leave the explanations to a later run.")] = False,
) -> None:
    """Mark submitted/*/NAME/ into the gradebook, in parallel."""
    from chalkgrad.authoring.origin import has_newer_graders
    from chalkgrad.batch.grade import Options

    if marks_only and feedback:
        raise UsageError("Feedback needs the explanations, so leave out --marks-only.")
    course = here()
    assignment = course.assignment(name)
    if has_newer_graders(course, assignment):
        say(
            f"This chalkgrad has newer graders for {assignment.name}: see `chalkgrad upgrade {assignment.name} --check`."
        )
    options = Options(student, jobs or cores(), force, rerun, feedback, scheduler, marks_only)
    finish(show_run(grade_with_progress(course, assignment, options)))


def grade_with_progress(course: "Course", assignment: "Assignment", options: "Options") -> "Run":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from chalkgrad.batch.grade import grade_class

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
        [student, f"{mark_text(each.earned)} / {mark_text(each.points)}", str(each.to_read or "")]
        for student, each in sorted(run.marked.items())
    ]
    if rows:
        table(["student", "marks", "written answers to mark"], rows, run.assignment)
    for label, lines in (("repaired", run.repairs), ("changed", run.changes), ("attention", run.attention)):
        listed(label, map(": ".join, sorted(lines)))
    pages = f", {count(run.pages, 'feedback page')} written" if run.pages else ""
    say(f"{run.assignment}: {len(run.marked)} marked, {run.skipped} unchanged, {len(run.refused)} not marked{pages}.")
    return bool(run.attention)


def similar(
    name: Name,
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write the answers for MOSS or JPlag.")
    ] = None,
) -> None:
    """List the submissions that a person should compare. No mark changes."""
    from chalkgrad.core.words import in_words
    from chalkgrad.notebooks.built import read_release
    from chalkgrad.similarity import page, work

    course = here()
    assignment = course.assignment(name)
    found = page.compare(course, assignment)
    if export:
        work.export(found.works, assignment, read_release(assignment), export)
        say(f"Wrote the answers to {export / 'submissions'}, and the stubs to {export / 'base'}.")
    listed("compare", (f"{in_words(group.students)}: {', '.join(group.answers)}" for group in found.groups))
    for own, taken in found.with_the_reference:
        listed("compare", [f"{own.student} and the solutions: {', '.join(each.question.item.name for each in taken)}"])
    listed("attention", found.unread)
    if found.too_common:
        say(
            f"A copy cannot be told from chance for {count(found.too_common, 'student')}, whose code is short or common."
        )
    counts = f"pairs or groups to compare: {len(found.groups)}; like the solutions: {len(found.with_the_reference)}"
    say(
        f"{assignment.name}: {len(found.works)} submissions; {counts}. Wrote {page.write_page(course, assignment, found)}"
    )
    finish(bool(found.unread))


def desk(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 8888, or the next that is free.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open the page for marking written answers by question, with a rubric, as a team."""
    from chalkgrad.desk.server import Desk

    root = here().root
    options = [f"--Desk.course={root}", f"--ServerApp.root_dir={root}", "--ip=127.0.0.1", "--allow-root"]
    options += [f"--port={port}"] * (port is not None) + [f"--ServerApp.open_browser={browser}"]
    os.chdir(root)
    Desk.launch_instance(options)  # type: ignore[no-untyped-call]


COMMANDS = (mark, grade, similar, desk)
