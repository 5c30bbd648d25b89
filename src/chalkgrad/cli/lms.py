"""Commands for getting work in and marks out."""

from pathlib import Path
from typing import Annotated

import typer

from chalkgrad.cli.common import Name, count, finish, here, say
from chalkgrad.errors import UsageError

NameOrTerm = Annotated[
    str | None,
    typer.Argument(metavar="NAME", help="An assignment. The whole term, if none is named.", show_default=False),
]


def _show(notes: list[str], attention: list[str]) -> None:
    for label, lines in (("note     ", notes), ("attention", attention)):
        for line in lines:
            say(f"{label}  {line}")


def collect(
    name: Name,
    archive: Annotated[Path, typer.Argument(metavar="ZIP", show_default=False)],
    times: Annotated[
        Path | None, typer.Option(metavar="SHEET", help="Moodle's grading worksheet, or any sheet of ids and times.")
    ] = None,
    groups: Annotated[
        Path | None, typer.Option(metavar="SHEET", help="Canvas's group roster, or any sheet of ids and groups.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read 02/03/2026.", show_default=False)
    ] = None,
) -> None:
    """Unpack a download from Canvas, Moodle, Blackboard or Brightspace into submitted/."""
    from chalkgrad.lms.collect import Sheets, collect_archive

    course = here()
    result = collect_archive(course, course.assignment(name), archive, Sheets(times, groups, day_first))
    dated = f", {len(result.dated)} with a time" if times else ""
    say(f"{result.system}: {len(result.collected)} collected, {len(result.unchanged)} already there{dated}.")
    for folder, members in result.groups.items():
        say(f"group      {folder}: {', '.join(members)}")
    _show(result.notes, result.attention)
    finish(bool(result.attention))


def extend(
    name: Name,
    students: Annotated[
        list[str],
        typer.Argument(metavar="STUDENT...", help="Student ids, LMS ids or email addresses.", show_default=False),
    ],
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
    for student, due in result.due.items():
        say(f"{student}: {name} is due on {due:%Y-%m-%d at %H:%M} UTC.")
    for (assignment, student), (old, new) in result.penalties.items():
        say(f"changed    {student}: late penalty for {assignment} {old:g} -> {new:g}")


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
) -> None:
    """Fill marks into the LMS's own sheet, or write a plain table of one assignment or the term."""
    from chalkgrad.lms.export import export_marks, export_term

    if name is None and (into or column or feedback):
        raise UsageError("--into, --column and --feedback are for one assignment. Name it.")
    course = here()
    if name is None:
        result = export_term(course, output)
        summary = f"Wrote the term's marks of {count(result.filled, 'student')} to {output}."
    else:
        result = export_marks(course, course.assignment(name), output, into, column, feedback)
        summary = f"Wrote {count(result.filled, 'mark')} to {output}"
        summary += f" and {count(result.pages, 'page')} to {feedback}." if feedback else "."
        if into:
            summary += f" {count(result.changed, 'cell')} changed, of which {result.replaced} held another mark."
    _show(result.notes, result.attention)
    say(summary)
    finish(bool(result.attention))


def gradescope(
    name: Name, output: Annotated[Path | None, typer.Option(metavar="ZIP", help="Default: NAME-gradescope.zip")] = None
) -> None:
    """Write an autograder zip for Gradescope."""
    from chalkgrad.lms.gradescope import write_autograder

    course = here()
    assignment = course.assignment(name)
    output = output or Path(f"{assignment.name}-gradescope.zip")
    points = write_autograder(course, assignment, output)
    say(f"Wrote {output}. Upload it under Configure Autograder, and set the autograder's points to {points:g}.")


COMMANDS = (collect, extend, report, export, gradescope)
