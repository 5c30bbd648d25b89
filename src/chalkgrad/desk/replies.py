"""What the desk sends, whether Jupyter or the course's site serves it. Who may ask is for the server to decide."""

import html
import json
import mimetypes
import string
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tornado import web

from chalkgrad.errors import ChalkgradError, CourseError, UsageError

if TYPE_CHECKING:
    from chalkgrad.desk.actions import Actions

_STATIC = Path(__file__).with_name("static")
_TYPES = {".css": "text/css", ".js": "text/javascript"}
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'"
)
# Does some work on the desk's own thread.
Run = Callable[[Callable[["Actions"], Any]], Awaitable[Any]]


def page(xsrf: str, login: str) -> str:
    text = string.Template((_STATIC / "desk.html").read_text("utf-8"))
    return text.substitute(xsrf=html.escape(xsrf), login=html.escape(login))


def send_asset(handler: web.RequestHandler, name: str) -> None:
    if not (path := _STATIC / name).is_file():
        raise web.HTTPError(404)
    handler.set_header("Content-Type", f"{_TYPES[path.suffix]}; charset=utf-8")
    handler.finish(path.read_bytes())


async def send_attached(handler: web.RequestHandler, run: Run, assignment: str, answer: str, number: str) -> None:
    try:
        suffix, data = await run(lambda actions: actions.attached_file(assignment, answer, int(number)))
    except (ChalkgradError, OSError) as error:
        raise web.HTTPError(404) from error
    # The copy's ending is a harmless one, and its own name might say whose it is.
    name = f"{answer[:5]}-{number}{suffix}"
    handler.set_header("Content-Type", mimetypes.guess_type(name)[0] or "application/octet-stream")
    handler.set_header("Content-Disposition", f'inline; filename="{name}"')
    handler.set_header("X-Content-Type-Options", "nosniff")
    handler.finish(data)


async def send_reply(handler: web.RequestHandler, run: Run, name: str, body: Any, login: str) -> None:
    try:
        reply = await run(lambda actions: actions.do(name, body, login))
    except (ChalkgradError, OSError) as error:
        # The page sends again what met a locked gradebook or a folder in the middle of a regrade.
        is_passing = isinstance(error, (CourseError, OSError))
        handler.set_status(503 if is_passing else 400 if isinstance(error, UsageError) else 409)
        reply = {"message": error.strerror if isinstance(error, OSError) else str(error)}
    handler.set_header("Content-Type", "application/json")
    handler.finish(json.dumps(reply))
