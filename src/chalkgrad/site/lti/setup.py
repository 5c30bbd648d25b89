"""Making the site known to an LMS, and putting an assignment into one of its courses."""

import contextlib
import json
import secrets
from typing import Any
from urllib.parse import urlsplit

from chalkgrad.course import Assignment, Course
from chalkgrad.errors import CourseError
from chalkgrad.gradebook.deadlines import Dates
from chalkgrad.kinds.protocol import kind_of
from chalkgrad.site.lti.client import LmsError, fetch, json_in
from chalkgrad.site.lti.keys import Keys
from chalkgrad.site.lti.messages import CLAIM, LINKING, SCOPES, VARIABLES, Launch, part, text
from chalkgrad.site.lti.platforms import Platform, origin, read_platform

_TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
_PLACEMENTS = ("assignment_selection", "link_selection")
_PICKING_SECONDS = 3600


def _tool_name(course: Course) -> str:
    return " ".join(dict.fromkeys(["chalkgrad", *course.settings.course_id.split()]))


def _registration(address: str, name: str) -> dict[str, Any]:
    launch = f"{address}/lti/launch"
    return {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["client_credentials", "implicit"],
        "token_endpoint_auth_method": "private_key_jwt",
        "client_name": name,
        "initiate_login_uri": f"{address}/lti/login",
        "redirect_uris": [launch],
        "jwks_uri": f"{address}/lti/keys",
        "scope": " ".join(SCOPES),
        _TOOL: {
            "domain": urlsplit(address).netloc,
            "target_link_uri": launch,
            "custom_parameters": VARIABLES,
            "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
            "messages": [
                {"type": "LtiDeepLinkingRequest", "target_link_uri": launch, "label": name, "placements": _PLACEMENTS}
            ],
            # Otherwise Canvas sends no name or id by which a student could be recognised.
            "https://canvas.instructure.com/lti/privacy_level": "public",
        },
    }


def canvas_json(address: str, course: Course) -> str:
    """The same, as Canvas's form for a developer key takes it."""
    launch = f"{address}/lti/launch"
    placements = [
        {"placement": each, "message_type": "LtiDeepLinkingRequest", "target_link_uri": launch} for each in _PLACEMENTS
    ]
    canvas = {"platform": "canvas.instructure.com", "privacy_level": "public", "settings": {"placements": placements}}
    described = {
        "title": _tool_name(course),
        "description": "Assignments that are marked at once",
        "oidc_initiation_url": f"{address}/lti/login",
        "target_link_uri": launch,
        "public_jwk_url": f"{address}/lti/keys",
        "scopes": SCOPES,
        "custom_fields": VARIABLES,
        "extensions": [canvas],
    }
    return json.dumps(described, indent=1)


def _is_hosted_canvas(url: str) -> bool:
    """Every school there has a name of its own, and all share one issuer."""
    return origin(url).endswith((".instructure.com", ".canvaslms.com"))


async def register(configuration_url: str, token: str, address: str, course: Course) -> Platform:
    """Dynamic registration. It calls only the host that the instructor's LMS named."""
    home, headers = {origin(configuration_url)}, {"Authorization": f"Bearer {token}"} if token else {}
    offered = json_in(await fetch(configuration_url, home, headers))
    issuer, keys_url = text(offered, "issuer"), text(offered, "jwks_uri")
    if not ({origin(issuer)} == home or all(map(_is_hosted_canvas, (configuration_url, issuer, keys_url)))):
        raise LmsError(
            f"{origin(configuration_url)} speaks for another LMS, {issuer}. Set it up from the values instead."
        )
    entry = {
        "issuer": issuer,
        "login_url": text(offered, "authorization_endpoint"),
        "token_url": text(offered, "token_endpoint"),
        "keys_url": keys_url,
        # Canvas names a bare host here, and takes the token's address.
        "token_audience": audience if "://" in (audience := text(offered, "authorization_server")) else "",
        "other_origins": [*home],
    }
    try:
        origins = read_platform(entry | {"client_id": "none yet"}).origins
        body, headers["Content-Type"] = json.dumps(_registration(address, _tool_name(course))), "application/json"
        made = json_in(await fetch(text(offered, "registration_endpoint"), origins, headers, body))
        deployment = text(part(made, _TOOL), "deployment_id") or text(made, "deployment_id")
        return read_platform(
            entry | {"client_id": text(made, "client_id"), "deployment_ids": [deployment] * bool(deployment)}
        )
    except ValueError as error:
        raise LmsError(f"The LMS's account of itself {error}.") from error


def enter_points(course: Course, assignments: list[Assignment]) -> None:
    """A new gradebook knows an assignment's points only once it is marked. One that is broken gets no column."""
    for each in assignments:
        with contextlib.suppress(CourseError):
            kind_of(each).prepare(course)
            kind_of(each).register(course, {})


def link_to(name: str, points: float, dates: Dates, address: str) -> dict[str, Any]:
    """The LMS makes the assignment's column from this."""
    link = {
        "type": "ltiResourceLink",
        "title": name,
        "url": f"{address}/lti/launch",
        "custom": {"assignment": name} | VARIABLES,
    }
    column = {"label": name, "scoreMaximum": points, "resourceId": name, "tag": name}
    more = {
        "lineItem": column if points else None,
        "submission": dates.due and {"endDateTime": dates.due.isoformat()},
        # With no closing time: the LMS would shut out students who have an extension here, and hide the feedback.
        "available": dates.opens and {"startDateTime": dates.opens.isoformat()},
    }
    return link | {key: value for key, value in more.items() if value}


def picked(keys: Keys, platform: Platform, launch: Launch, link: dict[str, Any]) -> str:
    """What the browser takes back to the LMS."""
    claims = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "nonce": secrets.token_hex(16),
        f"{CLAIM}message_type": "LtiDeepLinkingResponse",
        f"{CLAIM}version": "1.3.0",
        f"{CLAIM}deployment_id": launch.deployment,
        f"{LINKING}content_items": [link],
    }
    if "data" in launch.linking:
        claims[f"{LINKING}data"] = launch.linking["data"]
    return keys.sign(claims, _PICKING_SECONDS)
