"""What the commands share."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chalkgrad.pages.views import printable

if TYPE_CHECKING:
    from chalkgrad.course import Course

Name = Annotated[str, typer.Argument(metavar="NAME", help="An assignment, such as 08_logistic.", show_default=False)]
Names = Annotated[list[str] | None, typer.Argument(metavar="NAME", help="Assignments. All, if none is named.")]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Worker processes. One per core by default.")]


def here() -> "Course":
    from chalkgrad.authoring.changes import finish_changes
    from chalkgrad.course import Course

    course = Course.around(Path.cwd())
    finish_changes(course.root)
    return course


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def say(text: str = "") -> None:
    """Text from submissions may hold control characters."""
    print(printable(text))


def listed(label: str, lines: Iterable[str]) -> None:
    for line in lines:
        say(f"{label:11}{line}")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def complain(text: str) -> None:
    print(f"chalkgrad: {printable(text)}", file=sys.stderr)


def table(columns: list[str], rows: list[list[str]], title: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for index, column in enumerate(columns):
        grid.add_column(column, justify="right" if index else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(grid)


def finish(needs_attention: bool) -> None:
    if needs_attention:
        raise typer.Exit(1)
