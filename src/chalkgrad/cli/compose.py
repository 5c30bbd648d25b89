"""The command that makes an assignment from parts."""

import sys
from typing import Annotated

import typer

from chalkgrad.cli.common import complain, finish, here, say, table
from chalkgrad.errors import UsageError


def compose(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new assignment.", show_default=False)],
    parts: Annotated[
        list[str], typer.Argument(metavar="PART...", help="ASSIGNMENT, or ASSIGNMENT:EXERCISE, or that and =POINTS.")
    ],
    without: Annotated[
        list[str] | None, typer.Option(metavar="ASSIGNMENT:EXERCISE", help="Leave this out. May be repeated.")
    ] = None,
    give: Annotated[
        list[str] | None,
        typer.Option(metavar="ASSIGNMENT:EXERCISE", help="Students may be given this solution. May be repeated."),
    ] = None,
) -> None:
    """Make an assignment from whole assignments or single exercises."""
    from chalkgrad.authoring.compose.assemble import compose as assemble
    from chalkgrad.authoring.compose.give_aways import give_aways
    from chalkgrad.gradebook.database import register
    from chalkgrad.notebooks.built import read_master
    from chalkgrad.notebooks.items import items

    course = here()
    notes = assemble(course, name, parts, without or [], lambda needed: _agree(needed, give or []))
    register(course, [course.assignment(name)])
    asked = items(read_master(course.assignment(name))).values()
    rows = [[each.name, each.kind.value, f"{each.points:g}{' bonus' * each.bonus}"] for each in asked]
    rows.append(["total", "", f"{sum(each.points for each in asked if not each.bonus):g}"])
    table(["asks for", "kind", "points"], rows, name)
    for note in notes:
        say(note)
    say(f"{name} is built. Its text may speak of what was left out, so read solutions/{name}/{name}.py.")
    leaks = give_aways(course, course.assignment(name))
    for leak in leaks:
        complain(leak)
    finish(bool(leaks))


def _agree(needed: dict[str, str], given: list[str]) -> None:
    """A solution that has been handed out cannot be taken back, so silence is no consent."""
    open_questions = {
        part: f"{user[0].upper()}{user[1:]} needs {part}." for part, user in needed.items() if part not in given
    }
    if sys.stdin.isatty():
        for part, why in list(open_questions.items()):
            if typer.confirm(f"{why} Give students its solution?"):
                del open_questions[part]
    if open_questions:
        options = " ".join(f"--give {part}" for part in open_questions)
        raise UsageError(
            f"Nothing was made. {' '.join(open_questions.values())} Add what is needed as a part, for students to "
            f"write; or leave out what needs it; or hand out the solution, with {options}"
        )
