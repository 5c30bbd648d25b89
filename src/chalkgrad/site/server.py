"""`chalkgrad serve`: the routes, and the process around them."""

import asyncio
import contextlib
import ctypes
import gc
import os
import re
import resource
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock, Timeout
from tornado import httpserver, iostream, netutil, web

from chalkgrad.course import Course
from chalkgrad.errors import CourseError
from chalkgrad.running.process import can_sandbox
from chalkgrad.site import staff_routes as staff
from chalkgrad.site import student_routes as student
from chalkgrad.site.accounts import checked_address, remember_address
from chalkgrad.site.handler import Handler
from chalkgrad.site.lti import routes as lti
from chalkgrad.site.lti import staff_routes as lti_staff
from chalkgrad.site.marking import sandboxed_course
from chalkgrad.site.service import Service
from chalkgrad.site.store import data_folder

_NAME, _ID = "([^/]+)", "([0-9a-f]+)"
ROUTES: dict[str, type[Handler]] = {
    "/?": student.Home,
    "/health": student.Health,
    f"/signin/{_NAME}": student.SignIn,
    "/signout": student.SignOut,
    f"/assignments/{_NAME}": student.AssignmentPage,
    f"/assignments/{_NAME}/handout": student.Handout,
    f"/assignments/{_NAME}/attempts": student.HandIn,
    f"/assignments/{_NAME}/feedback": student.FinalFeedback,
    f"/assignments/{_NAME}/regrades": student.AskForRegrade,
    f"/attempts/{_ID}": student.AttemptPage,
    f"/api/assignments/{_NAME}/attempts": student.HandIn,
    f"/api/attempts/{_ID}": student.AttemptPage,
    "/staff": staff.StaffHome,
    f"/staff/regrades/{_ID}": staff.ReplyToRegrade,
    f"/staff/assignments/{_NAME}": staff.Manage,
    f"/staff/commands/{_NAME}": staff.RunCommand,
    "/staff/reports/(.+)": staff.Report,
    "/staff/lms": lti_staff.LmsPage,
    "/lti/login": lti.Login,
    "/lti/launch": lti.Enter,
    "/lti/keys": lti.PublicKeys,
    "/lti/register": lti_staff.Register,
    "/desk/": staff.DeskPage,
    r"/desk/static/(\w+\.(?:css|js))": staff.DeskAsset,
    r"/desk/api/(\w+)": staff.DeskAction,
    rf"/desk/file/{_NAME}/(\w+)/(\d{{1,3}})": staff.DeskAttachedFile,
}
_MAX_CONNECTIONS = 2000
_LINGER_SECONDS = 2
# How many attempts are sent to a cluster at a time.
_CLUSTER_SLOTS = 32
_FURTHER_THREADS = 12
_COLLECT_EVERY = 2000
_M_ARENA_MAX = -8


class _NotFound(Handler):
    roles = None

    def prepare(self) -> None:
        raise web.HTTPError(404)


class _Server(httpserver.HTTPServer):
    _lingering = 0

    def handle_stream(self, stream: iostream.IOStream, address: Any) -> Any:
        if len(self._connections) < _MAX_CONNECTIONS:
            return super().handle_stream(stream, address)
        return self._turn_away(stream)

    async def _turn_away(self, stream: iostream.IOStream) -> None:
        """Closing with a request unread would reset the connection, and the client would not see why."""
        said = '{"message": "The site is full, and nothing was handed in. Try again in a moment."}'
        headers = (
            f"Retry-After: 2\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: {len(said)}"
        )
        self._lingering += 1
        with contextlib.closing(stream), contextlib.suppress(iostream.StreamClosedError, TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                await stream.write(f"HTTP/1.1 503 Service Unavailable\r\n{headers}\r\n\r\n{said}".encode())
                while self._lingering < _MAX_CONNECTIONS:
                    await stream.read_bytes(2**16, partial=True)
        self._lingering -= 1


def serve(
    course: Course, host: str, port: int, url: str | None, cores: int, scheduler: str | None, say: Callable[[str], None]
) -> None:
    if not can_sandbox(sandboxed_course(course).settings) and not scheduler:
        raise CourseError("The site never runs code without the sandbox, which needs Linux 5.13 or later.")
    # Each connection may hold a file as well as its socket.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4 * _MAX_CONNECTIONS), most))
    try:
        with FileLock(data_folder(course) / ".site.lock", timeout=2):
            slots = _CLUSTER_SLOTS if scheduler else max(2, cores)
            asyncio.run(_serve(course, host, port, url and checked_address(url), slots, scheduler, say))
    except Timeout as error:
        raise CourseError("This course's site is already running.") from error


def _stay_small() -> None:
    """A command seldom collects its garbage, since it soon ends. And glibc would keep a heap for each thread."""
    gc.freeze()
    gc.set_threshold(_COLLECT_EVERY)
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


async def _serve(
    course: Course, host: str, port: int, url: str | None, slots: int, scheduler: str | None, say: Callable[[str], None]
) -> None:
    try:
        sockets = netutil.bind_sockets(port, host, backlog=_MAX_CONNECTIONS)
    except OSError as error:
        raise CourseError(f"The site cannot listen on {host}, port {port}: {error.strerror}.") from error
    address = url or f"http://{f'[{host}]' if ':' in host else host}:{sockets[0].getsockname()[1]}"
    remember_address(course, address)
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(slots + _FURTHER_THREADS))
    # Whatever was acknowledged is on the disk, and the workers end with this process, so there is nothing to wait for.
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, os._exit, 0)
    _stay_small()
    service = Service(course, slots, scheduler)
    await service.term.get()
    # A proxy may pass the prefix on, or take it off.
    prefix, shared = f"(?:{re.escape(urlsplit(address).path)})?", {"service": service, "address": address}
    application = web.Application(
        [(prefix + route, handler, shared) for route, handler in ROUTES.items()],
        default_handler_class=_NotFound,
        default_handler_args=shared,
        # An address may hold a token.
        log_function=lambda handler: None,
    )
    _Server(application, idle_connection_timeout=30, body_timeout=600, max_body_size=2**62).add_sockets(sockets)
    say(f"The site is at {address}/. Ctrl-C stops it.")
    await service.run()
