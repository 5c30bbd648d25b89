"""What every route shares: who is asking, the limits on a request, the guard against forgery, and errors as pages."""

import asyncio
import contextlib
import hmac
import re
import tempfile
from collections import Counter
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, ClassVar
from urllib.parse import quote, urlsplit

from tornado import httputil, web

from chalkgrad.course import Assignment
from chalkgrad.errors import ChalkgradError, CourseError, Refused, UsageError, described
from chalkgrad.files import digest
from chalkgrad.pages.templates import template
from chalkgrad.site.accounts import STUDENT, Account
from chalkgrad.site.cookies import Cookies
from chalkgrad.site.progress import Progress
from chalkgrad.site.service import Service

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'"
_MAX_AT_ONCE = 30
_MAX_FORM_BYTES = 2**20
# A client that is cut off while it sends sees no reply, so a body that is somewhat too large is read and thrown away.
_READ_AND_DROPPED = 4
_TITLES = {401: "Sign in", 403: "That is not open to you", 404: "There is no such page"}


@web.stream_request_body
class Handler(web.RequestHandler):
    roles: ClassVar[tuple[str, ...] | None] = ()
    """Who may use the route. None is anyone, signed in or not."""
    takes_files: ClassVar[bool] = False
    is_from_elsewhere: ClassVar[bool] = False
    """Whether an LMS sends browsers here, with its own forms and in its own frames."""
    account: Account
    _may_be_framed = False
    _at_once: ClassVar[Counter[Account]] = Counter()

    def initialize(self, service: Service, address: str) -> None:
        self.service, self.address, self.prefix = service, address, urlsplit(address).path
        self.browser = Cookies(self, address, service.course.root)
        self._body = tempfile.SpooledTemporaryFile(2**14)  # noqa: SIM115
        self._refusal: Exception | None = None
        self._token, self._is_counted, self._size = "", False, 0
        self._may_be_framed = self.is_from_elsewhere or bool(self.browser.framed_token)
        self.set_default_headers()

    def set_default_headers(self) -> None:
        self.clear_header("Server")
        self.set_policy(POLICY if self.is_from_elsewhere else f"{POLICY}; form-action 'self'")
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Cache-Control", "no-store")

    def set_policy(self, policy: str) -> None:
        self.set_header("Content-Security-Policy", policy + "; frame-ancestors 'none'" * (not self._may_be_framed))

    def prepare(self) -> None:
        """Runs before the body arrives, so that nothing is stored for someone who may not send it."""
        megabytes = self.service.course.settings.size_limit_mb
        self._limit = megabytes * 2**20 if self.takes_files else _MAX_FORM_BYTES
        self._too_large = Refused(413, f"Nothing was taken: the limit is {self._limit // 2**20} MB.")
        self.request.connection.set_max_body_size(_READ_AND_DROPPED * self._limit)  # type: ignore[union-attr]
        length = self.request.headers.get("Content-Length", "")
        length_is_hopeless = length.isdecimal() and float(length) > _READ_AND_DROPPED * self._limit
        try:
            self._admit()
            if length.isdecimal() and float(length) > self._limit:
                raise self._too_large
        except Refused as refusal:
            if self.request.method != "POST" or not hasattr(self, "submit") or length_is_hopeless:
                raise
            self._refusal = refusal

    def _admit(self) -> None:
        if self.roles is None:
            return
        self._token = self.bearer or self.browser.token
        if not (account := self.service.account(self._token)):
            raise Refused(401, "Sign in by opening the assignment in your LMS, or your personal link if you have one.")
        self.account = account
        if account.role not in self.roles:
            raise Refused(403, f"This is not for someone with your role, {account.role}.")
        if self._at_once[account] >= _MAX_AT_ONCE:
            raise Refused(429, "You have too many requests open at once.", 1)
        self._at_once[account] += 1
        self._is_counted = True

    def data_received(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if self._size > self._limit:
            self._refusal = self._refusal or self._too_large
        try:
            if not self._refusal:
                self._body.write(chunk)
        except OSError as error:
            self._refusal = error

    async def post(self, *parts: str) -> None:
        """Calls the route's `submit`, once the whole body has arrived and is known to be no forgery."""
        if not hasattr(self, "submit"):
            raise web.HTTPError(405)
        if self._refusal:
            raise self._refusal
        self.arrived = datetime.now(UTC)
        room = self.service.upload_room
        async with room.holding(self.account, self._size) if self.takes_files else contextlib.nullcontext():
            try:
                await self._take_body()
                await self.submit(*parts)
            finally:
                # The connection keeps its last request.
                self.request.body, self.request.files = b"", {}

    async def _take_body(self) -> None:
        request = self.request
        self._body.seek(0)
        request.body = self._body.read()
        if self.is_form:
            try:
                kind = request.headers.get("Content-Type", "")
                await asyncio.to_thread(
                    httputil.parse_body_arguments, kind, request.body, request.body_arguments, request.files
                )
            except httputil.HTTPInputError as error:
                raise Refused(400, "The form could not be read. Send it again.") from error
        sent = request.headers.get("X-XSRFToken") or self.field("xsrf")
        if not (self.bearer or self.is_from_elsewhere or hmac.compare_digest(sent.encode(), self.form_secret.encode())):
            raise Refused(403, "Nothing was changed: the form did not come from this site. Reload the page.")

    @property
    def bearer(self) -> str:
        """The token that a program sends."""
        scheme, _, token = self.request.headers.get("Authorization", "").partition(" ")
        return token.strip() if scheme.casefold() == "bearer" else ""

    @property
    def is_api(self) -> bool:
        return bool(re.match(f"({re.escape(self.prefix)})?(/desk)?/api/", self.request.path))

    @property
    def is_form(self) -> bool:
        """A program may send one too, as `curl -F` does."""
        return not self.is_api or self.request.headers.get("Content-Type", "").startswith("multipart/form-data")

    @property
    def form_secret(self) -> str:
        """Only a page that was served to this person holds it."""
        return digest("form", self._token)

    def field(self, name: str) -> str:
        return self.get_body_argument(name, "")

    def given(self, name: str) -> str:
        """In the form, or else in the address."""
        return self.field(name) or self.get_query_argument(name, "")

    def on_finish(self) -> None:
        self._body.close()
        self._count_out()

    def on_connection_close(self) -> None:
        super().on_connection_close()
        self._count_out()

    def _count_out(self) -> None:
        if getattr(self, "_is_counted", False):
            self._at_once[self.account] -= 1
            self._is_counted = False

    def link(self, *parts: str) -> str:
        return f"{self.prefix}/{'/'.join(quote(part, safe='') for part in parts)}"

    def assignment(self, name: str) -> Assignment:
        if name not in self.service.course.names():
            raise Refused(404, "There is no such assignment.")
        return self.service.course.assignment(name)

    async def progress(self, name: str, student: str = "", afresh: bool = False) -> Progress:
        """A student's own, whoever is named. For the staff, that of the student or group that is named."""
        now = getattr(self, "arrived", datetime.now(UTC))
        student = self.account.id if self.account.role == STUDENT else student
        return Progress(self.service, await self.service.term.get(afresh), self.assignment(name), student, now)

    def html(self, page: str, **values: Any) -> str:
        shared = {"link": self.link, "xsrf": self.form_secret, "when": self.service.course.show_time}
        shared |= {"account": getattr(self, "account", None), "settings": self.service.course.settings}
        return template(page, "chalkgrad.site").render(**shared, **values).encode(errors="replace").decode()

    def show(self, page: str, **values: Any) -> None:
        self.finish(self.html(page, **values))

    def send_file(self, name: str, kind: str, data: bytes) -> None:
        self.set_header("Content-Type", kind)
        self.set_header("Content-Disposition", f"attachment; filename*=UTF-8''{quote(name, safe='')}")
        self.finish(data)

    def log_exception(self, *_: Any) -> None:
        """Tornado would log the address, which may hold a token. `write_error` keeps what the staff need."""

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details.get("exc_info", (None, None))[1]
        if isinstance(error, Refused):
            status_code, message = error.status, str(error)
            if error.retry_seconds:
                self.set_header("Retry-After", error.retry_seconds)
        elif isinstance(error, ChalkgradError) and not isinstance(error, CourseError):
            status_code, message = 400 if isinstance(error, UsageError) else 409, str(error)
        elif isinstance(error, web.HTTPError) or error is None:
            message = "Check the address." if status_code == 404 else f"{HTTPStatus(status_code).phrase}."
        else:
            status_code = 503 if isinstance(error, (CourseError, OSError)) else 500
            message = "The site could not do this, and nothing was handed in or changed. Try again, or tell the staff."
            self.service.problems["A request failed"] = described(error, self.service.course.root)
        self.set_status(status_code)
        if status_code == 401:
            self.set_header("WWW-Authenticate", "Bearer")
            # It says how to sign in, and may be shown where an LMS's frame has lost its cookie.
            self.set_header("Content-Security-Policy", POLICY)
        if self.is_api:
            self.finish({"message": message})
        else:
            back = {} if status_code == 401 else {"back": self._way_back()}
            self.show("message.html", title=_TITLES.get(status_code, "That did not work"), message=message, **back)

    def _way_back(self) -> str:
        """The page that a refused request most likely came from. No browser tells, since referrers are off."""
        name = self.path_args[0] if self.path_args else ""
        if self.request.method != "POST" or name not in self.service.course.names() or not hasattr(self, "account"):
            return self.link()
        return (
            self.link("assignments", name) if self.account.role == STUDENT else self.link("staff", "assignments", name)
        )
