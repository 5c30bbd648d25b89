"""Calls to an LMS. Each has a time-out, follows no redirect, and goes only to an address that is registered for it."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlencode, urljoin

import jwt
from requests.utils import parse_header_links
from tornado.httpclient import HTTPClientError, HTTPResponse
from tornado.simple_httpclient import SimpleAsyncHTTPClient

from chalkgrad.errors import ChalkgradError
from chalkgrad.site.lti.keys import Keys
from chalkgrad.site.lti.platforms import Platform, origin

TIME_OUT_SECONDS = 10
_MAX_REPLY_BYTES = 20 * 2**20
_MAX_PAGES = 1000
_TRIES_FOR_A_PAGE = 4
_LONGEST_PAUSE_SECONDS, _LONGEST_ASKED_PAUSE_SECONDS = 60, 3600
_KEYS_KEPT_SECONDS, _KEYS_FRESH_SECONDS = 600, 2


class LmsError(ChalkgradError):
    """A call that did not work. If it `may_pass`, the same call could work later."""

    def __init__(self, message: str, may_pass: bool = True, status: int = 0, wait: float | None = None) -> None:
        super().__init__(message)
        self.may_pass, self.status, self.wait = may_pass, status, wait


def _require_registered(url: str, origins: set[str]) -> None:
    if not origin(url) or origin(url) not in origins:
        raise LmsError(
            f"The LMS named {origin(url) or url}, which is not registered for it, so the site did not call it."
        )


async def fetch(url: str, origins: set[str], headers: dict[str, str], body: str | None = None) -> HTTPResponse:
    """With a body it is a POST."""
    _require_registered(url, origins)
    client = SimpleAsyncHTTPClient(force_instance=True, max_body_size=_MAX_REPLY_BYTES)
    try:
        reply = await client.fetch(
            url,
            method="GET" if body is None else "POST",
            headers={"Accept": "application/json", "User-Agent": "chalkgrad"} | headers,
            body=body,
            request_timeout=TIME_OUT_SECONDS,
            follow_redirects=False,
            raise_error=False,
        )
    except (OSError, HTTPClientError, ValueError) as error:
        raise LmsError(f"{origin(url)} did not answer: {error}.") from error
    finally:
        client.close()
    if not 200 <= reply.code < 300:
        raise _refusal(reply)
    return reply


def _refusal(reply: HTTPResponse) -> LmsError:
    said = " ".join(reply.body[:2000].decode(errors="replace").split())[:300]
    # Canvas has throttled with 403 as well as with 429.
    is_throttled = reply.code == 429 or (reply.code == 403 and "rate limit" in said.casefold())
    may_pass = is_throttled or reply.code in (401, 408) or (reply.code >= 500 and reply.code != 501)
    wait, asked = 1.0 if is_throttled else None, reply.headers.get("Retry-After", "").strip()
    with suppress(ValueError):
        wait = int(asked) if asked.isdecimal() else parsedate_to_datetime(asked).timestamp() - time.time()
    return LmsError(
        f"The LMS answered {reply.code} {reply.reason}{': ' * bool(said)}{said}", may_pass, reply.code, wait
    )


def json_in(reply: HTTPResponse, kind: type = dict) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(reply.body), kind):
            return found
    raise LmsError(f"The reply from {origin(reply.effective_url)} is not the JSON that LTI asks for.", False)


class Client:
    """For one platform. It remembers the access tokens, the platform's keys, and how long to leave it in peace."""

    def __init__(self, platform: Platform, keys: Keys) -> None:
        self.platform, self._keys = platform, keys
        self._tokens: dict[str, tuple[str, float]] = {}
        self._signing_keys: list[jwt.PyJWK] = []
        self._keys_read_at, self._reading_keys = -float(_KEYS_KEPT_SECONDS), asyncio.Lock()
        self._failures, self._paused_until = 0, 0.0

    async def ready(self) -> None:
        while (left := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(left)

    async def call(self, url: str, scope: str, kind: str, sent: dict[str, Any] | None = None) -> HTTPResponse:
        """`kind` is the media type of what is sent, or else of what is asked for. Wait for `ready` first."""
        try:
            headers = {
                "Authorization": f"Bearer {await self._token(scope)}",
                "Content-Type" if sent else "Accept": kind,
            }
            reply = await fetch(url, self.platform.origins, headers, json.dumps(sent) if sent else None)
        except LmsError as error:
            if error.status == 401:
                self._tokens.pop(scope, None)
            self._failures = self._failures + 1 if error.may_pass else 0
            # A failure or two may be one student's. More in a row mean that the platform is in trouble.
            pause = min(2 ** min(self._failures - 3, 10), _LONGEST_PAUSE_SECONDS) if self._failures > 2 else 0
            asked = min(error.wait or 0, _LONGEST_ASKED_PAUSE_SECONDS)
            self._paused_until = max(self._paused_until, time.monotonic() + max(pause, asked))
            raise
        self._failures = 0
        return reply

    async def pages(
        self, url: str, scope: str, kind: str, tries: int = _TRIES_FOR_A_PAGE
    ) -> AsyncIterator[HTTPResponse]:
        """A page that fails is asked for again, so that a long list ends although the platform throttles."""
        seen, failures = set[str](), 0
        while url:
            if url in seen or len(seen) >= _MAX_PAGES:
                raise LmsError("The LMS's list has pages without end.", False)
            # Only the staff can mend that, so they are told at once, and the platform's other calls do not wait.
            _require_registered(url, self.platform.origins)
            await self.ready()
            try:
                reply = await self.call(url, scope, kind)
            except LmsError as error:
                if not error.may_pass or (failures := failures + 1) >= tries:
                    raise
                continue
            yield reply
            seen.add(url)
            links = parse_header_links(reply.headers.get("Link", ""))
            url = next((urljoin(url, each["url"]) for each in links if each.get("rel") == "next"), "")
            failures = 0

    async def _token(self, scope: str) -> str:
        """One for each scope, since a platform refuses a request for several if it grants only some."""
        token, expires = self._tokens.get(scope, ("", 0))
        if expires > time.monotonic():
            return token
        platform = self.platform
        claims = {"iss": platform.client_id, "sub": platform.client_id, "jti": secrets.token_hex(16)}
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": self._keys.sign(claims | {"aud": platform.token_audience or platform.token_url}, 300),
            "scope": scope,
        }
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        try:
            granted = json_in(await fetch(platform.token_url, platform.origins, headers, urlencode(form)))
            token, seconds = str(granted["access_token"]), float(granted.get("expires_in", 300))
        except (LmsError, KeyError, TypeError, ValueError) as error:
            # This is no fault of the mark's, and may be mended in the LMS at any time.
            raise LmsError(f"The LMS gave no access token. {error}", wait=getattr(error, "wait", None)) from error
        self._tokens[scope] = token, time.monotonic() + 0.9 * seconds
        return token

    async def signing_keys(self, name: object) -> list[jwt.PyJWK]:
        """The platform's keys of that name, or all if there is none. An unknown name may mean that it has new ones."""

        def named() -> list[jwt.PyJWK]:
            return [each for each in self._signing_keys if name in (None, each.key_id) and each.key_type == "RSA"]

        async with self._reading_keys:
            if time.monotonic() > self._keys_read_at + (_KEYS_KEPT_SECONDS if named() else _KEYS_FRESH_SECONDS):
                try:
                    found = json_in(await fetch(self.platform.keys_url, self.platform.origins, {}))
                    self._signing_keys = jwt.PyJWKSet.from_dict(found).keys
                except (LmsError, jwt.PyJWTError) as error:
                    if not named():
                        raise LmsError(f"The LMS's keys could not be read. {error}") from error
                finally:
                    self._keys_read_at = time.monotonic()
        return named()
