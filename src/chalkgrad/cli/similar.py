"""The command that looks for work to compare."""

from pathlib import Path
from typing import Annotated

import typer

from chalkgrad.cli.common import Name, count, finish, here, say


def similar(
    name: Name,
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write the answers for MOSS or JPlag.")
    ] = None,
) -> None:
    """List the submissions that a person should compare. No mark changes."""
    from chalkgrad.notebooks.built import read_release
    from chalkgrad.similarity import page, work

    course = here()
    assignment = course.assignment(name)
    found = page.compare(course, assignment)
    if export:
        work.export(found.works, assignment, read_release(assignment), export)
        say(f"Wrote the answers to {export / 'submissions'}, and the stubs to {export / 'base'}.")
    for group in found.groups:
        say(f"compare    {page.listing(group.students)}: {', '.join(group.answers)}")
    for own, taken in found.with_the_reference:
        say(f"compare    {own.student} and the solutions: {', '.join(each.question.item.name for each in taken)}")
    for line in found.unread:
        say(f"attention  {line}")
    if found.too_common:
        say(
            f"A copy cannot be told from chance for {count(found.too_common, 'student')}, whose code is short or common."
        )
    counts = f"pairs or groups to compare: {len(found.groups)}; like the solutions: {len(found.with_the_reference)}"
    say(
        f"{assignment.name}: {len(found.works)} submissions; {counts}. Wrote {page.write_page(course, assignment, found)}"
    )
    finish(bool(found.unread))
