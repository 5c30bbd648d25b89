"""The two steps of entering: the site sends the browser to the LMS, which sends it back with a signed token."""

import hmac
import secrets
import time
from dataclasses import dataclass
from typing import Any

import jwt
from tornado.httputil import url_concat

from chalkgrad.errors import Refused
from chalkgrad.site.lti.client import Client, LmsError
from chalkgrad.site.lti.messages import CLAIM, Launch, read_launch, text
from chalkgrad.site.lti.platforms import Newcomer, Platform, origin

LOGIN_SECONDS = 600
_MAX_LOGINS = 20_000
_CLOCKS_DIFFER_SECONDS = 60
AGAIN = "Open the assignment again from your LMS."


@dataclass(frozen=True)
class Login:
    platform: str
    nonce: str
    expires: float


class Logins:
    """Those under way. Each can end once, and a restart ends them all, so no launch can be used twice."""

    def __init__(self) -> None:
        self._by_state: dict[str, Login] = {}

    def begin(self, platforms: list[Platform], asked: dict[str, str], launch_url: str) -> tuple[str, str]:
        """Returns the state, which the browser must bring back in a cookie, and where to send the browser."""
        issuer, client_id = asked.get("iss", ""), asked.get("client_id", "")
        found = [each for each in platforms if each.issuer == issuer and client_id in ("", each.client_id)]
        if len(found) > 1:
            found = [each for each in found if asked.get("lti_deployment_id") in each.deployment_ids]
        if len(found) != 1:
            raise Refused(
                403,
                f"This site does not know the LMS with the issuer {issuer!r} and the client id {client_id!r}. "
                "The course's instructor can register it on the site's LMS page, or add it to Chalkgrad.lti_platforms.",
            )
        if not asked.get("login_hint"):
            raise Refused(400, f"The LMS did not say who is signing in. {AGAIN}")
        if len(self._by_state) >= _MAX_LOGINS:
            del self._by_state[next(iter(self._by_state))]
        state, nonce = secrets.token_hex(16), secrets.token_hex(16)
        self._by_state[state] = Login(found[0].key, nonce, time.monotonic() + LOGIN_SECONDS)
        request = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post", "prompt": "none"}
        request |= {"client_id": found[0].client_id, "redirect_uri": launch_url, "state": state, "nonce": nonce}
        request |= {name: asked[name] for name in ("login_hint", "lti_message_hint") if name in asked}
        return state, url_concat(found[0].login_url, request)

    def end(self, state: str) -> Login:
        if not (login := self._by_state.pop(state, None)) or login.expires < time.monotonic():
            raise Refused(401, f"This launch has been used, or is too old. {AGAIN}")
        return login


async def verified(client: Client, token: str, nonce: str) -> Launch:
    platform, claims = client.platform, await _signed_claims(client, token)
    audience, kind = claims["aud"], claims.get(f"{CLAIM}message_type")
    only_audience = audience if isinstance(audience, str) else audience[0] if len(audience) == 1 else None
    launch = read_launch(claims)
    faults = {
        "it is meant for another tool": claims.get("azp", only_audience) != platform.client_id,
        "it answers another sign-in": not hmac.compare_digest(text(claims, "nonce").encode(), nonce.encode()),
        "it is not LTI 1.3.0": claims.get(f"{CLAIM}version") != "1.3.0",
        "it neither opens a link nor asks for one": not (
            launch.link if kind == "LtiResourceLinkRequest" else origin(text(launch.linking, "deep_link_return_url"))
        ),
        "it names no person": not launch.user.id,
        "it names no deployment": not launch.deployment,
        "it does not come from inside a course": not launch.context,
    }
    for fault in (fault for fault, holds in faults.items() if holds):
        raise Refused(401, f"The LMS's launch was refused: {fault}.")
    return launch


async def _signed_claims(client: Client, token: str) -> dict[str, Any]:
    refusal: Exception = jwt.InvalidKeyError("None of the LMS's keys signed it")
    try:
        for key in await client.signing_keys(jwt.get_unverified_header(token).get("kid")):
            try:
                return jwt.decode(
                    token,
                    key.key,
                    ["RS256"],
                    audience=client.platform.client_id,
                    issuer=client.platform.issuer,
                    leeway=_CLOCKS_DIFFER_SECONDS,
                    # The nonce shows that it is new, whatever the LMS's clock says.
                    options={"require": ["exp"], "verify_iat": False},
                )
            except jwt.InvalidSignatureError:
                continue
    except jwt.PyJWTError as error:
        refusal = error
    except LmsError as error:
        raise Refused(503, f"{error} {AGAIN}") from error
    raise Refused(401, f"The LMS's launch was refused. {refusal}. {AGAIN}")


def newcomer(platform: Platform, launch: Launch) -> Newcomer | None:
    named = {origin(each) for each in (launch.column_url, launch.columns_url, launch.members_url)} - {""}
    lacks = {
        "deployment_ids": sorted({launch.deployment} - {*platform.deployment_ids}),
        "context_ids": sorted({launch.context} - {*platform.context_ids}),
        "other_origins": sorted(named - platform.origins),
    }
    lacks = {name: values for name, values in lacks.items() if values}
    return Newcomer(platform, launch.title, lacks) if lacks else None
