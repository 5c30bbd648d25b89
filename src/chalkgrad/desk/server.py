"""The desk's routes. Each needs Jupyter's login, and all that can write is a POST, which Jupyter checks for XSRF."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler, JupyterHandler
from jupyter_server.extension.application import ExtensionApp
from jupyter_server.utils import url_path_join
from tornado import web
from traitlets import Unicode

from chalkgrad.course import Course, is_course
from chalkgrad.desk import replies
from chalkgrad.errors import UsageError

if TYPE_CHECKING:
    from chalkgrad.desk.actions import Actions

ADDRESS = "/chalkgrad/desk/"
Result = TypeVar("Result")


class Desk(ExtensionApp):
    name = "chalkgrad_desk"
    extension_url = ADDRESS
    load_other_extensions = False

    course = Unicode(help="The course folder. By default formgrader's, or else the server's root.").tag(config=True)

    @classmethod
    def get_extension_package(cls) -> str:
        return "chalkgrad.desk"

    def initialize_handlers(self) -> None:
        # One thread, so that a wait for the gradebook holds up no kernel, and the caches need no locks.
        self._thread = ThreadPoolExecutor(1, "chalkgrad-desk")
        self._actions: Actions | None = None
        routes = {
            ADDRESS: Page,
            ADDRESS + r"static/(\w+\.(?:css|js))": Asset,
            ADDRESS + r"api/(\w+)": Action,
            ADDRESS + r"file/([^/]+)/(\w+)/(\d{1,3})": AttachedFile,
            ADDRESS.rstrip("/"): WayIn,
            # JupyterLab's menu can only hold a relative address, and JupyterLab's own changes with the open file.
            r"/(?:.*/)?open-chalkgrad-desk": WayIn,
        }
        self.handlers.extend((route, handler, {"desk": self}) for route, handler in routes.items())

    async def run(self, work: Callable[["Actions"], Result]) -> Result:
        return await asyncio.wrap_future(self._thread.submit(lambda: work(self._opened())))

    def _opened(self) -> "Actions":
        if self._actions is None:
            root = self._root()
            from chalkgrad.desk.actions import Actions

            self._actions = Actions(Course(root))
        return self._actions

    def _root(self) -> Path:
        """Never a folder that a request names: a course's config is code, and a student can hand in a file of that name."""
        assert self.serverapp
        formgrader = self.serverapp.web_app.settings.get("nbgrader_formgrader")
        usual = [formgrader.coursedir.root] if formgrader else []
        for folder in [self.course] if self.course else [*usual, self.serverapp.root_dir]:
            if is_course(Path(folder).expanduser()):
                return Path(folder).expanduser()
        raise UsageError(
            "The desk is where a course's staff mark, and this server has no course folder. "
            "Staff: run `chalkgrad desk` in that folder, or set c.Desk.course to it."
        )


class _Handler(JupyterHandler):
    # Whoever may only read the course's files may not mark either.
    auth_resource = "contents"

    def initialize(self, desk: Desk) -> None:
        self.desk = desk
        self.set_header("Cache-Control", "no-store")

    @property
    def login(self) -> str:
        """Empty under a token or a password, which tell nobody apart."""
        user = self.current_user
        return "" if user.name.startswith("Anonymous ") else str(user.username)


class WayIn(_Handler):
    @web.authenticated
    def get(self) -> None:
        self.redirect(url_path_join(self.base_url, ADDRESS))


class Page(_Handler):
    @web.authenticated
    @authorized
    def get(self) -> None:
        self.set_header("Content-Security-Policy", f"{self.content_security_policy}; {replies.PAGE_POLICY}")
        self.finish(replies.page(self.xsrf_token.decode(), self.login))


class Asset(_Handler):
    @web.authenticated
    def get(self, name: str) -> None:
        replies.send_asset(self, name)


class AttachedFile(_Handler):
    @web.authenticated
    @authorized
    async def get(self, assignment: str, answer: str, number: str) -> None:
        await replies.send_attached(self, self.desk.run, assignment, answer, number)


class Action(_Handler, APIHandler):
    @web.authenticated
    @authorized
    async def post(self, name: str) -> None:
        await replies.send_reply(self, self.desk.run, name, self.get_json_body(), self.login)
