"""The LMSs that may send people here: those in the config, and those that an instructor has registered on the site."""

import ipaddress
from collections.abc import Iterable
from dataclasses import MISSING, asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from chalkgrad.errors import CourseError
from chalkgrad.files import digest
from chalkgrad.settings import CONFIG_FILE
from chalkgrad.site.store import load, save

_LISTS = ("deployment_ids", "context_ids", "other_origins")
_MAX_NEWCOMERS = 20


def origin(url: str) -> str:
    """The scheme, host and port. Empty unless it is HTTPS, or HTTP that stays on this machine."""
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        is_safe = parts.scheme == "https" or (
            parts.scheme == "http" and (host == "localhost" or ipaddress.ip_address(host).is_loopback)
        )
    except ValueError:
        return ""
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(usual_port)}" if is_safe and host else ""


@dataclass(frozen=True)
class Platform:
    issuer: str
    client_id: str
    login_url: str
    token_url: str
    keys_url: str
    deployment_ids: tuple[str, ...] = ()
    context_ids: tuple[str, ...] = ()
    other_origins: tuple[str, ...] = ()
    """Hosted Canvas keeps rosters and marks under each school's own name."""
    token_audience: str = ""
    """For an LMS that wants another than `token_url`."""

    @property
    def key(self) -> str:
        return digest(self.issuer, self.client_id)[:16]

    @property
    def origins(self) -> set[str]:
        """All that the site may call."""
        return set(map(origin, (self.issuer, self.login_url, self.token_url, self.keys_url, *self.other_origins))) - {
            ""
        }


def read_platform(entry: dict[str, Any]) -> Platform:
    """Raises ValueError with what is wrong. An LMS shows some ids as numbers, so they may be typed as such."""
    known = {each.name: each.default is MISSING for each in fields(Platform)}
    for name in sorted(entry.keys() - known.keys(), key=str):
        raise ValueError(f"has no key {name!r}. The keys are {', '.join(known)}")
    for name in (name for name, is_needed in known.items() if is_needed and not entry.get(name)):
        raise ValueError(f"needs {name}")
    for name in (name for name in _LISTS if not isinstance(entry.get(name, ()), (list, tuple, set))):
        raise ValueError(f"needs a list for {name}, such as [{entry[name]!r}]")
    values: dict[str, Any] = {
        name: tuple(str(each).strip() for each in value) if name in _LISTS else str(value).strip()
        for name, value in entry.items()
    }
    platform = Platform(**values)
    for url in (platform.login_url, platform.token_url, platform.keys_url, *platform.other_origins):
        if not origin(url):
            raise ValueError(f"has {url!r}, which is no https:// address")
    return platform


def configured(entries: Iterable[dict[str, Any]]) -> list[Platform]:
    try:
        return [read_platform(each) for each in entries]
    except ValueError as error:
        raise CourseError(f"{CONFIG_FILE}: an entry of Chalkgrad.lti_platforms {error}.") from error


@dataclass(frozen=True)
class Newcomer:
    """An LMS's course whose launch was rightly signed, but named something that the platform's entry lacks."""

    platform: Platform
    title: str
    lacks: dict[str, list[str]]
    """By the entry's key."""

    @property
    def key(self) -> str:
        return digest(self.platform.key, repr(self.lacks))[:16]

    @property
    def what_to_add(self) -> str:
        return " and ".join(f"{', '.join(map(repr, values))} to {name}" for name, values in self.lacks.items())


class Platforms:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "platforms.json"
        saved = load(self._path)
        self._registered = [read_platform(each) for each in saved.get("registered", ())]
        self._admitted: dict[str, dict[str, list[str]]] = saved.get("admitted", {})
        """What instructors have added on the site, by platform and then by the entry's key."""
        self._used: list[str] = saved.get("used_invitations", [])
        self.newcomers: dict[str, Newcomer] = {}

    def current(self, entries: Iterable[dict[str, Any]]) -> dict[str, Platform]:
        """By key. `entries` are the config's, whose addresses take the place of a registration's."""
        found: dict[str, Platform] = {}
        for each in (*self._registered, *configured(entries)):
            more = asdict(found[each.key]) if each.key in found else self._admitted.get(each.key, {})
            lists: dict[str, Any] = {name: (*getattr(each, name), *more.get(name, ())) for name in _LISTS}
            found[each.key] = replace(each, **lists)
        return found

    def has_used(self, invitation: str) -> bool:
        return bool(invitation) and invitation in self._used

    def register(self, platform: Platform, invitation: str) -> None:
        self._used.append(invitation)
        self._save([*self._registered, platform], self._admitted)

    def note(self, newcomer: Newcomer) -> None:
        self.newcomers = dict([*self.newcomers.items(), (newcomer.key, newcomer)][-_MAX_NEWCOMERS:])

    def admit(self, newcomer: Newcomer) -> None:
        earlier = self._admitted.get(newcomer.platform.key, {})
        now = {name: [*earlier.get(name, ()), *newcomer.lacks.get(name, ())] for name in _LISTS}
        self._save(self._registered, self._admitted | {newcomer.platform.key: now})
        del self.newcomers[newcomer.key]

    def shut_out(self, platform: str, context: str) -> None:
        """Takes back `admit`."""
        earlier = self._admitted.get(platform, {})
        others = [each for each in earlier.get("context_ids", ()) if each != context]
        self._save(self._registered, self._admitted | {platform: earlier | {"context_ids": others}})

    def was_admitted(self, platform: str, context: str) -> bool:
        return context in self._admitted.get(platform, {}).get("context_ids", ())

    def _save(self, registered: list[Platform], admitted: dict[str, dict[str, list[str]]]) -> None:
        entries = [asdict(each) for each in registered]
        save(self._path, {"registered": entries, "admitted": admitted, "used_invitations": self._used})
        self._registered, self._admitted = registered, admitted
