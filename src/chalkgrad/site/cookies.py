"""The cookies that keep someone signed in, in a window of their own or in an LMS's frame."""

from pathlib import Path
from urllib.parse import urlsplit

from tornado import web

from chalkgrad.files import digest

# The one kind that a frame keeps where third-party cookies are blocked. It is sent only within the site that framed us.
_ACROSS_SITES = "; SameSite=None; Partitioned"


class Cookies:
    """Of one request."""

    def __init__(self, handler: web.RequestHandler, address: str, root: Path) -> None:
        self._handler, self._is_https, self._path = handler, address.startswith("https:"), f"{urlsplit(address).path}/"
        self._name = f"chalkgrad-{digest(str(root))[:8]}"
        self.is_in_frame = handler.request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame", "object", "embed")
        self.framed_token = self._get("-framed")
        self.token = self.framed_token or self._get("")

    def _get(self, suffix: str) -> str:
        return self._handler.get_cookie(self._name + suffix) or ""

    def _put(self, suffix: str, value: str, seconds: int | None, reach: str, below: str = "") -> None:
        """By hand, since Python 3.11 cannot write a partitioned one."""
        reach += "; Secure" * (self._is_https or reach == _ACROSS_SITES)
        age = "" if seconds is None else f"; Max-Age={seconds}"
        self._handler.add_header(
            "Set-Cookie", f"{self._name}{suffix}={value}; Path={self._path}{below}; HttpOnly{reach}{age}"
        )

    def sign_in(self, token: str, seconds: int | None = None, may_be_framed: bool = False) -> None:
        """With no `seconds` it lasts until the browser is closed, and with 0 it signs out."""
        if may_be_framed and self.is_in_frame:
            self._put("-framed", token, seconds, _ACROSS_SITES)
            return
        self._put("", token, seconds, "; SameSite=Lax")
        if self.framed_token:
            self._put("-framed", "", 0, _ACROSS_SITES)

    def remember_login(self, state: str, seconds: int) -> None:
        """It must come back with a form from the LMS. Over plain HTTP a browser sends it for two minutes anyway."""
        self._put(f"-{state}", "1", seconds, _ACROSS_SITES * (self.is_in_frame or self._is_https), "lti/")

    def has_login(self, state: str) -> bool:
        return bool(self._get(f"-{state}"))
