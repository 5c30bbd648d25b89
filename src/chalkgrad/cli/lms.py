"""Commands for getting work in and marks out."""

from pathlib import Path
from typing import Annotated

import typer

from chalkgrad.cli.common import Name, count, finish, here, listed, say
from chalkgrad.errors import UsageError

NameOrTerm = Annotated[
    str | None,
    typer.Argument(metavar="NAME", help="An assignment. The whole term, if none is named.", show_default=False),
]
Students = Annotated[
    list[str], typer.Argument(metavar="STUDENT...", help="Student ids, LMS ids or email addresses.", show_default=False)
]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read 02/03/2026.", show_default=False)
]


def collect(
    name: Name,
    archive: Annotated[Path, typer.Argument(metavar="ZIP", show_default=False)],
    times: Annotated[
        Path | None, typer.Option(metavar="SHEET", help="Moodle's grading worksheet, or any sheet of ids and times.")
    ] = None,
    groups: Annotated[
        Path | None, typer.Option(metavar="SHEET", help="Canvas's group roster, or any sheet of ids and groups.")
    ] = None,
    day_first: DayFirst = None,
    replace: Annotated[bool, typer.Option("--replace", help="Take the zip's work even if it seems older.")] = False,
) -> None:
    """Unpack a download from Canvas, Moodle, Blackboard or Brightspace into submitted/."""
    from chalkgrad.lms.collect import Sheets, collect_archive

    course = here()
    result = collect_archive(course, course.assignment(name), archive, Sheets(times, groups, day_first), replace)
    dated = f", {len(result.dated)} with a time" if times else ""
    say(f"{result.system}: {len(result.collected)} collected, {len(result.unchanged)} already there{dated}.")
    listed("group", (f"{folder}: {', '.join(members)}" for folder, members in result.groups.items()))
    listed("note", result.notes)
    listed("attention", result.attention)
    finish(bool(result.attention))


def schedule(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="An assignment.", show_default=False)] = None,
    opens: Annotated[str | None, typer.Option(metavar="T", help="When work may first be handed in.")] = None,
    due: Annotated[
        str | None, typer.Option(metavar="T", help='Such as "2026-03-02 23:59". "none" takes a date away.')
    ] = None,
    closes: Annotated[str | None, typer.Option(metavar="T", help="When late work is no longer taken.")] = None,
    day_first: DayFirst = None,
) -> None:
    """Set an assignment's dates, in the course's time zone. With no option, list them."""
    from chalkgrad.gradebook.schedule import read_schedule, set_dates
    from chalkgrad.lms.times import reader_for

    course, changes = here(), {}
    names = [course.assignment(name).name] if name else course.names()
    for option, text in (("opens", opens), ("due", due), ("closes", closes)):
        if text is not None:
            try:
                is_none = text.strip().casefold() == "none"
                changes[option] = None if is_none else reader_for(course, day_first).deadline(text, option == "opens")
            except ValueError as error:
                raise UsageError(f"--{option} {text[:60]!r} {error}.") from error
    if changes and not name:
        raise UsageError("Name the assignment whose dates these are.")
    penalties = set_dates(course, names[0], **changes) if changes else []
    every = read_schedule(course)
    for each in names:
        shown = [f"{label} {course.show_time(time)}" for label, time in vars(every[each]).items() if time]
        say(f"{each:{max(map(len, names))}}  {', '.join(shown) or 'no dates'}")
    listed("changed", map(": ".join, penalties))


def extend(
    name: Name,
    students: Students,
    days: Annotated[
        float, typer.Option(metavar="N", help="Days past the due date. 0 takes an extension back.", show_default=False)
    ],
) -> None:
    """Give students more time, before or after they hand in."""
    from chalkgrad.gradebook.extensions import grant_extensions

    if not 0 <= days <= 366:
        raise UsageError("--days must be from 0 to 366.")
    course = here()
    result = grant_extensions(course, course.assignment(name).name, students, days)
    for student, dates in result.dates.items():
        closes = f", and closes on {course.show_time(dates.closes)}" * bool(dates.closes)
        say(f"{student}: {name} is due on {course.show_time(dates.due)}{closes}.")
    listed("changed", map(": ".join, result.penalties))


def excuse(
    name: Name, students: Students, undo: Annotated[bool, typer.Option("--undo", help="Put it back.")] = False
) -> None:
    """Take an assignment out of some students' term."""
    from chalkgrad.gradebook import extensions

    course = here()
    result = extensions.excuse(course, course.assignment(name).name, students, undo)
    for student in result.dates:
        say(f"{student} is {'not ' * undo}excused from {name}.")
    listed("changed", map(": ".join, result.penalties))


def report(
    name: NameOrTerm = None,
    output: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Default: reports/NAME.html or reports/term.html")
    ] = None,
) -> None:
    """Write one page on how the class did, and what to teach again."""
    course = here()
    if name is None:
        from chalkgrad.pages.term_report import write_term_report

        say(f"Wrote {write_term_report(course, output)}")
        return
    from chalkgrad.pages.report import write_report

    say(f"Wrote {write_report(course, course.assignment(name), output)}")


def export(
    output: Annotated[Path, typer.Option(metavar="SHEET", help="The CSV or .xlsx file to write.", show_default=False)],
    name: NameOrTerm = None,
    into: Annotated[Path | None, typer.Option(metavar="SHEET", help="The marks sheet exported from your LMS.")] = None,
    column: Annotated[str | None, typer.Option(metavar="TITLE", help="Its column, if not named like NAME.")] = None,
    feedback: Annotated[Path | None, typer.Option(metavar="ZIP", help="Also pack the feedback pages.")] = None,
    drafts: Annotated[bool, typer.Option("--drafts", help="Count the work that Moodle has as drafts.")] = False,
    before_penalties: Annotated[
        bool, typer.Option("--before-penalties", help="For an LMS that takes off its own late penalty.")
    ] = False,
) -> None:
    """Fill marks into the LMS's own sheet, or write a plain table of one assignment or the term."""
    from chalkgrad.lms.export import Options, export_marks, export_term

    if name is None and (into or column or feedback or drafts or before_penalties):
        raise UsageError("Every option but --output is for one assignment. Name it.")
    course = here()
    if name is None:
        result = export_term(course, output)
        summary = f"Wrote the term's marks of {count(result.filled, 'student')} to {output}."
    else:
        result = export_marks(
            course, course.assignment(name), output, Options(into, column, feedback, drafts, before_penalties)
        )
        summary = f"Wrote {count(result.filled, 'mark')} to {output}"
        summary += f" and {count(result.pages, 'page')} to {feedback}." if feedback else "."
        if into:
            summary += f" {count(result.changed, 'cell')} changed, of which {result.replaced} held another mark."
    listed("note", result.notes)
    listed("attention", result.attention)
    say(summary)
    finish(bool(result.attention))


def gradescope(
    name: Name, output: Annotated[Path | None, typer.Option(metavar="ZIP", help="Default: NAME-gradescope.zip")] = None
) -> None:
    """Write an autograder zip for Gradescope."""
    from chalkgrad.lms.gradescope import OVERHEAD_MB, write_autograder

    course = here()
    assignment = course.assignment(name)
    output = output or Path(f"{assignment.name}-gradescope.zip")
    points = write_autograder(course, assignment, output)
    say(f"Wrote {output}. Upload it under Configure Autograder, and set the autograder's points to {points:g}.")
    say(f"Choose a container with at least {course.settings.memory_limit_mb + OVERHEAD_MB} MB of memory.")


COMMANDS = (schedule, collect, extend, excuse, report, export, gradescope)
