"""What an LMS says of a person and a course, in a launch or in its roster, as plain values."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from chalkgrad.lms.cells import split_name
from chalkgrad.site.accounts import INSTRUCTOR, MARKER, STUDENT

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
_GRADES, _ROSTER = "https://purl.imsglobal.org/spec/lti-ags/", "https://purl.imsglobal.org/spec/lti-nrps/"
SEND_SCORES, READ_RESULTS, MANAGE_COLUMNS, READ_COLUMNS, READ_MEMBERS = SCOPES = (
    *(f"{_GRADES}scope/{each}" for each in ("score", "result.readonly", "lineitem", "lineitem.readonly")),
    f"{_ROSTER}scope/contextmembership.readonly",
)
# What the LMS is asked to fill in for each person. One that does not know a variable sends it back as it stands.
VARIABLES = {
    "canvas_user_id": "$Canvas.user.id",
    "username": "$User.username",
    "due_at": "$Canvas.assignment.dueAt.iso8601",
    "submission_end": "$ResourceLink.submission.endDateTime",
}
_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_MAX_TEXT = 2000


def text(holder: dict[str, Any], name: str) -> str:
    value = holder.get(name)
    found = str(value).strip()[:_MAX_TEXT] if isinstance(value, (str, int)) else ""
    return "" if found in VARIABLES.values() or not found.isprintable() else found


def part(holder: dict[str, Any], name: str, kind: type = dict) -> Any:
    return value if isinstance(value := holder.get(name), kind) else kind()


def role_in_course(roles: list[Any]) -> str:
    """Empty for an observer or a designer. A role in the institution says nothing about this course."""
    own = {str(each).removeprefix(_MEMBERSHIP).lstrip("#/") for each in roles}
    # Canvas calls an assistant an instructor as well.
    if any(each.startswith(("Instructor#TeachingAssistant", "TeachingAssistant", "Instructor#Grader")) for each in own):
        return MARKER
    names = {each.partition("#")[0] for each in own}
    return INSTRUCTOR if "Instructor" in names else STUDENT if "Learner" in names else ""


@dataclass(frozen=True)
class User:
    id: str
    role: str
    first: str
    last: str
    aliases: tuple[str, ...]
    """Their login, student number and email address."""
    canvas_id: str
    due: datetime | None
    """Their own due date for the assignment that was asked about."""


def _user(lms_id: str, roles: list[Any], about: dict[str, Any], custom: dict[str, Any], *ids: str) -> User:
    names = text(about, "given_name"), text(about, "family_name")
    aliases = (text(custom, "username"), *ids, text(about, "email"))
    due = None
    with suppress(ValueError):
        due = datetime.fromisoformat(text(custom, "due_at") or text(custom, "submission_end"))
    return User(
        lms_id,
        role_in_course(roles),
        *(names if all(names) else split_name(text(about, "name") or "".join(names))),
        tuple(dict.fromkeys(filter(None, aliases))),
        text(custom, "canvas_user_id"),
        due if due and due.tzinfo else None,
    )


def read_member(member: dict[str, Any]) -> User:
    """From the roster. Someone who has left has no role."""
    custom: dict[str, Any] = next(
        (part(each, f"{CLAIM}custom") for each in part(member, "message", list) if isinstance(each, dict)), {}
    )
    roles = part(member, "roles", list) if text(member, "status").casefold() in ("", "active") else []
    ids = text(member, "ext_user_username"), text(member, "lis_person_sourcedid")
    return _user(text(member, "user_id"), roles, member, custom, *ids)


@dataclass(frozen=True)
class Launch:
    user: User
    deployment: str
    context: str
    title: str
    assignment: str
    link: str
    column_url: str
    columns_url: str
    members_url: str
    scopes: list[str]
    linking: dict[str, Any]
    """The LMS's settings, if it asks for an assignment to be picked."""


def read_launch(claims: dict[str, Any]) -> Launch:
    custom, context = part(claims, f"{CLAIM}custom"), part(claims, f"{CLAIM}context")
    grades = part(claims, f"{_GRADES}claim/endpoint")
    ids = text(part(claims, f"{CLAIM}ext"), "user_username"), text(part(claims, f"{CLAIM}lis"), "person_sourcedid")
    is_linking = claims.get(f"{CLAIM}message_type") == "LtiDeepLinkingRequest"
    return Launch(
        _user(text(claims, "sub"), part(claims, f"{CLAIM}roles", list), claims, custom, *ids),
        text(claims, f"{CLAIM}deployment_id"),
        text(context, "id"),
        text(context, "title") or text(context, "label") or text(context, "id"),
        text(custom, "assignment"),
        text(part(claims, f"{CLAIM}resource_link"), "id"),
        text(grades, "lineitem"),
        text(grades, "lineitems"),
        text(part(claims, f"{_ROSTER}claim/namesroleservice"), "context_memberships_url"),
        [each for each in SCOPES if each in part(grades, "scope", list)],
        part(claims, f"{LINKING}deep_linking_settings") if is_linking else {},
    )
