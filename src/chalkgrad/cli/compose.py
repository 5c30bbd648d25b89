"""The command that makes an assignment from parts."""

from typing import Annotated

import typer

from chalkgrad.cli.common import here, say, table


def compose(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new assignment.", show_default=False)],
    parts: Annotated[
        list[str], typer.Argument(metavar="PART...", help="ASSIGNMENT, or ASSIGNMENT:EXERCISE, or that and =POINTS.")
    ],
    without: Annotated[
        list[str] | None, typer.Option(metavar="ASSIGNMENT:EXERCISE", help="Leave this out. May be repeated.")
    ] = None,
) -> None:
    """Make an assignment from whole assignments or single exercises."""
    from chalkgrad.authoring.compose.assemble import compose as assemble
    from chalkgrad.gradebook.database import register
    from chalkgrad.notebooks.built import read_master
    from chalkgrad.notebooks.items import items

    course = here()
    notes = assemble(course, name, parts, without or [])
    register(course, [course.assignment(name)])
    asked = items(read_master(course.assignment(name))).values()
    rows = [[each.name, each.kind.value, f"{each.points:g}{' bonus' * each.bonus}"] for each in asked]
    rows.append(["total", "", f"{sum(each.points for each in asked if not each.bonus):g}"])
    table(["asks for", "kind", "points"], rows, name)
    for note in notes:
        say(note)
    say(f"{name} is built. Its text may speak of what was left out, so read solutions/{name}/{name}.py.")
