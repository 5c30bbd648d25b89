"""Commands for the course's site."""

import getpass
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from chalkgrad.cli.common import Name, cores, count, here, say

Url = Annotated[str | None, typer.Option("--url", metavar="PUBLIC", help="The address at which people reach the site.")]


def _who() -> str:
    """The site runs commands for an instructor, and says for whom."""
    return os.environ.get("CHALKGRAD_ACTING_FOR") or getpass.getuser()


def serve(
    host: Annotated[str, typer.Option(metavar="H", help="The interface to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any that is free.")] = 8000,
    url: Url = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Mark on this Dask cluster.")] = None,
) -> None:
    """Run the site, where students hand in and read their marks."""
    from chalkgrad.site import server

    def announce(text: str) -> None:
        say(text)
        sys.stdout.flush()

    server.serve(here(), host, port, url, cores(), scheduler, announce)


def invite(
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="With a column id.", show_default=False)],
    output: Annotated[Path, typer.Option(metavar="LINKS", help="The CSV or .xlsx to write.", show_default=False)],
    role: Annotated[str, typer.Option("--role", metavar="ROLE", help="student, marker or instructor.")] = "student",
    url: Url = None,
) -> None:
    """Write a personal link to the site for each row of a sheet. It replaces any earlier one."""
    from chalkgrad.site.accounts import invite_from_sheet

    number, address = invite_from_sheet(here(), sheet, output, role.casefold(), url)
    say(f"Wrote {count(number, 'link')} to {output}, for the site at {address}. Send each only to its owner.")


def revoke(ids: Annotated[list[str], typer.Argument(metavar="ID...", show_default=False)]) -> None:
    """Stop these people's links from working. Their work and marks stay."""
    from chalkgrad.site import accounts

    accounts.revoke(here(), ids, _who())
    say(f"Revoked {count(len(ids), 'link')}.")


def publish(
    name: Name,
    undo: Annotated[bool, typer.Option("--undo", help="Withhold them again.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Go on although answers wait or time still runs.")] = False,
) -> None:
    """Show students all of their marks and feedback on the site. It then takes no more work."""
    from chalkgrad.site import switches

    course = here()
    name = course.assignment(name).name
    switches.publish(course, name, _who(), undo, force)
    say(f"{name} is no longer published." if undo else f"{name} is published, and the site takes no more work for it.")


COMMANDS = (serve, invite, revoke, publish)
