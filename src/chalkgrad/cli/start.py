"""Commands that make a course folder, and keep it up to date."""

import shlex
import sysconfig
from pathlib import Path
from typing import Annotated

import typer

from chalkgrad.cli.common import Names, complain, cores, finish, here, say
from chalkgrad.cli.instructor import grade_with_progress, show_run
from chalkgrad.errors import CourseError, UsageError


def demo(folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path("chalkgrad-demo")) -> None:
    """Make a course with a made-up class, mark it, and say what to open."""
    from chalkgrad.authoring.demo import make_demo
    from chalkgrad.batch.grade import Options
    from chalkgrad.pages.report import write_report
    from chalkgrad.similarity import page as similar

    course, assignment = make_demo(folder)
    if not course.settings.sandbox:
        say(
            "This machine cannot sandbox code. The demo's notebooks are our own, so it goes on with process limits alone."
        )
    run = grade_with_progress(course, assignment, Options(jobs=cores(), feedback=True))
    needs_attention = show_run(run)
    name = assignment.name
    example = min(run.marked, key=lambda each: abs(run.marked[each].earned / run.marked[each].points - 0.75))
    places = {
        "What students get": assignment.release / assignment.notebook_name,
        "A feedback page": course.folder("feedback", name, example) / f"{name}.html",
        "The class report": write_report(course, assignment),
        "Work to compare": similar.write_page(course, assignment, similar.compare(course, assignment)),
        "The gradebook": course.root / "gradebook.db",
    }
    say()
    for label, path in places.items():
        say(f"{label:20}{folder / path.relative_to(course.root)}")
    program = Path(sysconfig.get_path("scripts"), "chalkgrad")
    say(f"\nTo mark the written answers:  cd {shlex.quote(str(folder))} && {shlex.quote(str(program))} desk")
    finish(needs_attention)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", show_default=False)],
    names: Names = None,
    empty: Annotated[bool, typer.Option("--empty", help="Copy none: the assignments will be your own.")] = False,
) -> None:
    """Copy the course, or some of its assignments, into a folder with a gradebook."""
    from chalkgrad.authoring.init import copy_course
    from chalkgrad.authoring.needs import unmet_need

    if empty and names:
        raise UsageError("--empty copies no assignment, so name none.")
    course = copy_course(folder, [] if empty else names or None)
    if not course.names():
        say(f"{folder} is an empty course. Start an assignment there with `chalkgrad new NAME` or `chalkgrad import`,")
        say("or put an nbgrader notebook in source/NAME/ and run `chalkgrad build NAME`.")
        return
    say(f"{folder} now holds: {', '.join(course.names())}.")
    for need in filter(None, map(unmet_need, course.assignments())):
        say(need)
    say("It has the solutions, so keep it private. Hand out release/NAME/, and mark with `chalkgrad grade NAME`.")


def upgrade(
    names: Names = None,
    check: Annotated[bool, typer.Option("--check", help="Change nothing, and fail if an upgrade would.")] = False,
) -> None:
    """Bring this course up to the installed one, keeping your edits."""
    from chalkgrad.authoring import upgrade as upgrading
    from chalkgrad.authoring.needs import unmet_need, with_needs_met
    from chalkgrad.authoring.origin import read_origin
    from chalkgrad.course import Course
    from chalkgrad.gradebook.database import register
    from chalkgrad.gradebook.rubrics import follow_guides

    course, needs_attention = here(), False
    for assignment in with_needs_met(course.assignments(names), bool(names), say):
        name = assignment.name
        try:
            if (origin := read_origin(course, assignment)) is None:
                say(f"{name}: is your own, and is left as it is")
                continue
            done = upgrading.upgrade(course, assignment, origin, check)
            if done.changes and not check:
                register(course, [assignment])
                follow_guides(course, assignment)
        except CourseError as error:
            complain(f"{name}: {error}")
            needs_attention = True
            continue
        state = "not upgraded" if done.problem else "can be upgraded" if check else "upgraded"
        say(f"{name}: {f'{state} from {origin.version}' if done.changes or done.problem else 'up to date'}")
        marked = sum(course.folder("autograded", name, student).is_dir() for student in course.students(name))
        regrade = [
            f"{marked} marked submissions keep their marks until `chalkgrad grade {name}`, which lists what moves."
        ]
        for line in filter(None, [*done.files, *done.marks, *regrade * bool(marked and done.marks), done.problem]):
            say(f"  {line}")
        needs_attention |= bool(done.problem or (check and done.changes))
    if not names and (absent := [name for name in Course.bundled().names() if name not in course.names()]):
        say(f"Not in this course: {', '.join(absent)}. Add one with `chalkgrad init . NAME`.")
        for need in filter(None, map(unmet_need, Course.bundled().assignments(absent))):
            say(need)
    finish(needs_attention)


COMMANDS = (demo, init, upgrade)
