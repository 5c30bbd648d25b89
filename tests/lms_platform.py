"""A made-up LMS on this machine. lti1p3platform signs its launches, issues its tokens and checks what the tool signs.

That library takes almost any score, so the rules of Canvas's and Moodle's own source are added here.
"""

import collections
import contextlib
import html
import json
import threading
import time
from dataclasses import dataclass, field
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
from jwcrypto.jwk import JWK
from lti1p3platform.exceptions import LtiException
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.request import Request

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/"
CANVAS = "https://canvas.instructure.com/lti/submission"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/"
LEARNER, TEACHER = [f"{ROLE}membership#Learner"], [f"{ROLE}membership#Instructor"]
ASSISTANT = [*TEACHER, f"{ROLE}membership/Instructor#TeachingAssistant"]
PAGE_SIZE = 50


@dataclass
class Member:
    id: str
    roles: list = field(default_factory=lambda: LEARNER)
    name: str = ""
    email: str = ""
    variables: dict = field(default_factory=dict)


class _Config(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, registration):
        self._registration = registration

    def get_registration_by_params(self):
        return self._registration


class _Request(Request):
    def build_metadata(self, request):
        return {"get_data": request}


class _Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class _Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return launch_data


class _Registration(Registration):
    """The library loads its key for each signature, which takes a tenth of a second."""

    def new_key(self):
        key = JWK.generate(kty="RSA", size=2048)
        self._kid = key.thumbprint()
        self.set_platform_public_key(key.export_to_pem().decode())
        self._platform_private_key = key.get_op_key("sign")

    def get_kid(self):
        return self._kid


class Lms(ThreadingHTTPServer):
    """`kind` is "canvas" or "moodle". `trouble(method, path)` may return a reply, or a status to give after the work."""

    def __init__(self, kind="canvas", host="127.0.0.1"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.kind, self.address, self.lock = kind, f"http://{host}:{self.server_port}", threading.Lock()
        self.registration = _Registration().set_iss(self.address).set_client_id("1007").set_deployment_id("d1")
        self.registration.new_key()
        self.config = _Config(registration=self.registration)
        self.members, self.columns, self.links, self.hints, self.assertions = {}, {}, {}, {}, set()
        self.context, self.offers_results, self.services, self.variables = "course-1", True, self.address, {}
        self.marks, self.stamps, self.taken = {}, {}, collections.defaultdict(list)
        self.attempts_used, self.calls, self.trouble = 0, [], lambda method, path: None

    def entry(self, **changes):
        urls = {f"{each}_url": f"{self.address}/{each}" for each in ("login", "token", "keys")}
        ids = {"client_id": "1007", "deployment_ids": ["d1"], "context_ids": [self.context]}
        return {"issuer": self.address} | ids | urls | changes

    def know_tool(self, address, variables=None):
        self.registration.set_oidc_login_url(f"{address}/lti/login").set_tool_key_set_url(f"{address}/lti/keys")
        self.registration.set_launch_url(f"{address}/lti/launch").set_deeplink_launch_url(f"{address}/lti/launch")
        self.variables = variables or self.variables

    def add(self, *arguments, **more):
        member = Member(*arguments, **more)
        self.members[member.id] = member

    def add_link(self, name, points=12, custom=None):
        self.links[name] = custom or {"assignment": name}
        self.columns[name] = {
            "id": self.column_url(name),
            "scoreMaximum": points,
            "resourceId": name,
            "resourceLinkId": name,
        }

    def column_url(self, name):
        return f"{self.services}/columns/{name}" + "?type_id=3" * (self.kind == "moodle")

    def login_url(self, user, link="quiz"):
        """With no link, it asks for deep linking."""
        login, hint = _Login(None, self.config), f"hint {time.monotonic_ns()} & more"
        self.hints[hint] = user, link
        login.set_lti_message_hint(hint)
        return login.initiate_login(user)

    def _custom(self, member, link):
        return {
            key: member.variables.get(value, value)
            for key, value in (self.variables | self.links.get(link, {})).items()
        }

    def launch_form(self, query, **claims):
        """As in both LMSs, a hint works once."""
        user, link = self.hints.pop(query["lti_message_hint"])
        assert (query["login_hint"], query["redirect_uri"]) == (user, self.registration.get_launch_url())
        assert [query[each] for each in ("scope", "response_type", "response_mode")] == [
            "openid",
            "id_token",
            "form_post",
        ]
        launch, member = _Launch(_Request(query), self.config), self.members[user]
        launch.set_user_data(user, member.roles, member.name, member.email)
        launch.set_launch_context_claim(self.context, context_title="Made-up <b>course")
        launch.set_custom_parameters_claim(self._custom(member, link))
        launch.set_ags(
            f"{self.services}/columns", link and self.column_url(link), results_service_enabled=self.offers_results
        )
        launch.set_nrps(f"{self.services}/members")
        if link:
            launch.set_resource_link_claim(link)
        else:
            launch.set_dl(f"{self.address}/picked", extra_data="given back")
        launch.set_id_token_expiration(claims.pop("lasts", 300)).set_extra_claims(claims)
        return launch.lti_launch()

    def answer(self, method, path, query, headers, body):
        """A status, what to send, and perhaps headers."""
        self.calls.append((time.monotonic(), method, path))
        name, *rest = path.strip("/").split("/")
        scope = {"members": "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"}.get(name)
        if name == "columns":
            scope = SCOPE + {"scores": "score", "results": "result.readonly"}.get(path.rpartition("/")[2], "lineitem")
        if scope and not self.config.validate_token(headers.get("Authorization", "").removeprefix("Bearer "), [scope]):
            return 401, {}
        route = getattr(self, f"_{rest[1] if rest[1:] else name}", None)
        return route(query=query, headers=headers, body=body, column=rest[0] if rest else "") if route else (404, {})

    def _page(self, query, **_):
        return (
            200,
            f'<iframe title="tool" width="900" height="800" src="{html.escape(self.login_url(query["user"], query.get("link")))}">',
        )

    def _login(self, query, **_):
        form = self.launch_form(query)
        fields = "".join(f'<input type="hidden" name="{each}" value="{form[each]}">' for each in ("id_token", "state"))
        return (
            200,
            f'<form method="post" action="{form["launch_url"]}">{fields}</form><script>document.forms[0].submit()</script>',
        )

    def _keys(self, **_):
        return 200, self.config.get_jwks()

    def _signed_by_tool(self, token, audience):
        self.registration.set_tool_key_set(None)
        claims = self.config.tool_validate_and_decode(token)
        assert (claims["iss"], claims["aud"]) == ("1007", audience) and claims["exp"] > claims["iat"]
        return claims

    def _token(self, body, **_):
        form = dict(parse_qsl(body))
        claims = self._signed_by_tool(form["client_assertion"], f"{self.address}/token")
        assert claims["sub"] == "1007" and claims["jti"] not in self.assertions
        self.assertions.add(claims["jti"])
        return 200, self.config.get_access_token(form)

    def _picked(self, body, **_):
        form = dict(parse_qsl(body))
        claims = self._signed_by_tool(form["JWT"], self.address)
        assert claims["https://purl.imsglobal.org/spec/lti-dl/claim/data"] == "given back" and claims["nonce"]
        assert claims[f"{CLAIM}deployment_id"] == "d1"
        (self.picked,) = self.config.validate_deeplinking_resp(form)
        self.add_link(
            self.picked["lineItem"]["resourceId"], self.picked["lineItem"]["scoreMaximum"], self.picked["custom"]
        )
        return 200, "<p>Added</p>"

    def _configuration(self, **_):
        names = {
            "authorization_endpoint": "login",
            "token_endpoint": "token",
            "jwks_uri": "keys",
            "registration_endpoint": "register",
        }
        return 200, {"issuer": self.registration.get_iss()} | {
            key: f"{self.address}/{path}" for key, path in names.items()
        }

    def _register(self, headers, body, **_):
        asked = json.loads(body)
        assert (
            headers["Authorization"] == "Bearer may-register"
            and asked["token_endpoint_auth_method"] == "private_key_jwt"
        )
        assert "id_token" in asked["response_types"] and asked[TOOL]["domain"] and asked["client_name"]
        assert asked[TOOL]["https://canvas.instructure.com/lti/privacy_level"] == "public"
        self.know_tool(asked["jwks_uri"].removesuffix("/lti/keys"), asked[TOOL]["custom_parameters"])
        assert asked["redirect_uris"] == [self.registration.get_launch_url()]
        return 200, {"client_id": "1007", TOOL: {"deployment_id": "d1"}}

    def _members(self, query, **_):
        start, link = int(query.get("bookmark", "0;").removesuffix(";")), query.get("rlid")
        members = [
            {"user_id": each.id, "roles": each.roles, "name": each.name, "email": each.email}
            | ({"message": [{f"{CLAIM}custom": self._custom(each, link)}]} if link else {})
            for each in [*self.members.values()][start : start + PAGE_SIZE]
        ]
        base = f"{self.services}/members?{f'rlid={link}&' if link else ''}"
        links = [f'<{base}>; rel="first"', f'<{base}bookmark={start + PAGE_SIZE}%3B>; rel="next"']
        return 200, {"members": members}, {"Link": ",".join(links[: 1 + (start + PAGE_SIZE < len(self.members))])}

    def _columns(self, column, **_):
        if column:
            return (200, self.columns[column]) if column in self.columns else (404, {})
        return 200, [*self.columns.values()]

    def _results(self, query, column, **_):
        mark, points = self.marks.get((column, query["user_id"])), self.columns[column]["scoreMaximum"]
        return 200, [{"userId": query["user_id"], "resultScore": mark, "resultMaximum": points}] * (mark is not None)

    def _scores(self, query, headers, body, column):
        score, is_canvas = json.loads(body), self.kind == "canvas"
        assert headers["Content-Type"] == "application/vnd.ims.lis.v1.score+json" and (is_canvas or query["type_id"])
        assert {"userId", "timestamp", "activityProgress", "gradingProgress"} <= score.keys()
        key, stamp, own = (
            (column, score["userId"]),
            datetime.fromisoformat(score["timestamp"]).timestamp(),
            score.get(CANVAS, {}),
        )
        if score["userId"] not in self.members or self.members[score["userId"]].roles != LEARNER:
            return (422, {"errors": "User not found in course or is not a student"}) if is_canvas else (400, {})
        with self.lock:
            if is_canvas and stamp < self.stamps.get(key, 0):
                return 400, {"errors": "Provided timestamp before last updated timestamp"}
            if not is_canvas and int(stamp) <= self.stamps.get(key, 0):
                return 409, {}
            self.stamps[key] = stamp if is_canvas else int(stamp)
            self.taken[key].append(score)
            self.attempts_used += is_canvas and own.get("new_submission", True)
            if score["gradingProgress"] != "FullyGraded" or "scoreGiven" not in score:
                self.marks.pop(key, None)
            elif not (is_canvas and own.get("prioritize_non_tool_grade") and key in self.marks):
                share = score["scoreGiven"] / score["scoreMaximum"]
                self.marks[key] = round(
                    (share if is_canvas else min(share, 1)) * self.columns[column]["scoreMaximum"], 5
                )
        return 200, {}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        address, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if not isinstance(reply := self.server.trouble(self.command, address.path), tuple):
            lost_with = reply
            try:
                reply = self.server.answer(
                    self.command, address.path, dict(parse_qsl(address.query)), self.headers, body
                )
            except (LtiException, jwt.PyJWTError, AssertionError, KeyError) as error:
                reply = 400, {"error": repr(error)}
            reply = (lost_with, {}) if lost_with else reply
        status, content, headers = (*reply, {})[:3]
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            kind = "text/html" if isinstance(content, str) else "application/json"
            for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = _serve

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def running_lms(kind="canvas", host="127.0.0.1"):
    with Lms(kind, host) as lms:
        threading.Thread(target=lms.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield lms
        finally:
            lms.shutdown()
