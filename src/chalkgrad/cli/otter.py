"""The command that takes in an assignment written for Otter."""

from pathlib import Path
from typing import Annotated

import typer

from chalkgrad.cli.common import Name, complain, finish, here, say


def import_(
    notebook: Annotated[Path, typer.Argument(metavar="NOTEBOOK", exists=True, dir_okay=False, help="Otter's master.")],
    name: Name,
) -> None:
    """Turn an Otter master notebook into an ordinary assignment, and build it."""
    course = here()

    from chalkgrad.authoring.otter.importing import import_master
    from chalkgrad.kinds.ordinary.recorded import read_step

    assignment, left_out = import_master(course, notebook, name)
    flags = [cell.nbgrader for cell in read_step(assignment, "release")[assignment.notebook_name].cells]
    manual = [each["points"] for each in flags if "points" in each and (each["solution"] or each["task"])]
    tested = sum(each.get("points", 0) for each in flags) - sum(manual)
    say(f"{name}: built. Points from tests: {tested:g}. Marked by hand: {sum(manual):g}.")
    for line in left_out:
        complain(line)
    finish(bool(left_out))


import_.__name__ = "import"
