"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path

import typer

from chalkgrad import __version__
from chalkgrad.cli import author, instructor, lms, site, start
from chalkgrad.cli.common import complain
from chalkgrad.errors import ChalkgradError, UsageError, described
from chalkgrad.settings import ONE_THREAD, RARE_COLLECTIONS

ON_WINDOWS = sys.platform == "win32"
# They fork, or stop code with signals.
_RUN_NOTEBOOKS = (
    "demo",
    "mark",
    "grade",
    "new",
    "build",
    "audit",
    "compose",
    "import",
    "upgrade",
    "handout",
    "gradescope",
    "serve",
)

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Start": start.COMMANDS,
    "Mark": instructor.COMMANDS,
    "In and out": lms.COMMANDS,
    "The site": site.COMMANDS,
    "Write assignments": author.COMMANDS,
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"chalkgrad {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context, version: bool = typer.Option(False, "--version", callback=_show_version, is_eager=True)
) -> None:
    """Auto-graded machine-learning assignments on nbgrader.

    Exit status: 0 done, 1 something needs your attention, 2 wrong call.
    """
    if ON_WINDOWS and context.invoked_subcommand in _RUN_NOTEBOOKS:
        raise UsageError(f"On Windows, run these commands in WSL: {', '.join(_RUN_NOTEBOOKS)}. The others work here.")


def main() -> None:
    os.environ.update(ONE_THREAD)
    # Text from submissions may hold letters that the terminal's encoding lacks.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(RARE_COLLECTIONS)
    # Or Python would look through all that was imported for garbage, on its way out.
    atexit.register(gc.freeze)
    # jsonschema would spend seconds on this optional grammar for IRIs, which no notebook schema uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        app(prog_name="chalkgrad")
    except Exception as error:
        complain(described(error, Path.cwd()))
        sys.exit(error.exit_status if isinstance(error, ChalkgradError) else 1)
