"""The routes that an LMS sends a browser to, and the instructor's page for it."""

import secrets
import time
from collections import Counter, defaultdict
from urllib.parse import urlencode

from chalkgrad.errors import Refused, UsageError
from chalkgrad.site.accounts import INSTRUCTOR, STUDENT
from chalkgrad.site.handler import ACROSS_SITES, POLICY, Handler
from chalkgrad.site.lti import launches, setup
from chalkgrad.site.lti.messages import VARIABLES, Launch, text
from chalkgrad.site.lti.platforms import Platform, origin
from chalkgrad.site.lti.sending import ARRIVED, KEPT, REFUSED
from chalkgrad.site.store import log

_INVITATION_SECONDS = 7 * 24 * 3600
_GRADEBOOK_SECONDS = 2
_DOUBTS_AT_ONCE = 200
_ASKED = ("iss", "client_id", "lti_deployment_id", "login_hint", "lti_message_hint")


class _FromTheLms(Handler):
    roles, is_from_elsewhere = None, True

    def set_state_cookie(self, state: str, value: str, seconds: int) -> None:
        """It must come back with a form from the LMS. Over plain HTTP a browser sends it for two minutes anyway."""
        reach = ACROSS_SITES * (self.is_in_frame or self.address.startswith("https:"))
        self.put_cookie(f"{self.cookie_name}-{state}", value, seconds, reach, self.link("lti", ""))

    def has_state_cookie(self, state: str) -> bool:
        return bool(self.get_cookie(f"{self.cookie_name}-{state}"))


class PublicKeys(Handler):
    roles = None

    def get(self) -> None:
        self.finish({"keys": self.service.lti.keys.public_keys()})


class Login(_FromTheLms):
    def get(self) -> None:
        asked = {name: self.given(name) for name in _ASKED if self.given(name)}
        here = f"{self.link('lti', 'login')}?{urlencode(asked)}"
        # The LMS's hint can be used once, so a frame that keeps no cookie must be found out before that.
        if self.is_in_frame and not self.has_state_cookie("test"):
            if self.given("tested"):
                return self.show("lti/window.html", here=here)
            self.set_state_cookie("test", "1", launches.LOGIN_SECONDS)
            return self.redirect(f"{here}&tested=1")
        platforms = [each.platform for each in self.service.lti.clients.values()]
        state, url = self.service.lti.logins.begin(platforms, asked, f"{self.address}/lti/launch")
        self.set_state_cookie(state, "1", launches.LOGIN_SECONDS)
        return self.redirect(url)

    async def submit(self) -> None:
        self.get()


class Enter(_FromTheLms):
    async def submit(self) -> None:
        platform, launch = await self._verified()
        service, names = self.service, self.service.course.names()
        if not launch.user.role:
            raise Refused(
                403, "Only this course's students and teaching staff can enter, and the LMS lists you as neither."
            )
        if launch.linking and launch.user.role != INSTRUCTOR:
            raise Refused(403, "Only an instructor can add an assignment.")
        term = await service.term.get(afresh=not service.lti.people.has_entered(platform.issuer, launch.user.id))
        course, token = service.lti.enter(platform, launch, term.roster, names)
        if launch.user.role == STUDENT:
            # The page is to show their own due date.
            await service.following.enrol(_GRADEBOOK_SECONDS if launch.user.due else 0)
        elif launch.user.role == INSTRUCTOR:
            service.following.hurry(course)
        if launch.linking:
            return await self._offer_assignments(platform, launch)
        if launch.assignment and launch.assignment not in names:
            raise Refused(
                404, f"This link is for {launch.assignment!r}, which the course does not have. Tell the staff."
            )
        self.sign_in(token, None)
        page = {STUDENT: ["assignments"], INSTRUCTOR: ["staff", "assignments"]}.get(launch.user.role)
        return self.redirect(
            self.link(*page, launch.assignment) if page and launch.assignment else self.link(), status=303
        )

    async def _verified(self) -> tuple[Platform, Launch]:
        tool, state = self.service.lti, self.field("state")
        if self.field("error"):
            raise Refused(
                401, f"The LMS did not sign you in: {self.field('error_description') or self.field('error')}."
            )
        if not self.has_state_cookie(state):
            raise Refused(
                401,
                f"This launch has been used, or did not begin in this browser. {launches.AGAIN} "
                "If it happens again, have the link open in a new window.",
            )
        login = tool.logins.end(state)
        self.set_state_cookie(state, "", 0)
        if not (client := tool.clients.get(login.platform)):
            raise Refused(403, "This LMS may no longer enter.")
        launch = await launches.verified(client, self.field("id_token"), login.nonce)
        if newcomer := launches.newcomer(client.platform, launch):
            tool.platforms.note(newcomer)
            if newcomer.lacks.keys() - {"other_origins"}:
                raise Refused(
                    403,
                    f"{launch.title} may not enter this site yet. Its instructor can let it in on the site's LMS page, "
                    f"or add {newcomer.what_to_add} in Chalkgrad.lti_platforms, in nbgrader_config.py.",
                )
        return client.platform, launch

    async def _offer_assignments(self, platform: Platform, launch: Launch) -> None:
        deadlines, tool = (await self.service.term.get(afresh=True)).deadlines, self.service.lti
        offers = []
        for name in (each.name for each in self.service.course.assignments() if each.release.is_dir()):
            points, dates = deadlines.points.get(name, 0), deadlines.dates(name)
            link = setup.link_to(name, points, dates, self.address)
            offers.append((name, points, dates.due, setup.picked(tool.keys, platform, launch, link)))
        self.show("lti/pick.html", offers=offers, to=text(launch.linking, "deep_link_return_url"))


class Register(_FromTheLms):
    """The LMS opens this in a frame, where the site's cookie is not sent. So an instructor's invitation lets it in."""

    async def get(self) -> None:
        tool, url = self.service.lti, self.given("openid_configuration")
        invitation = tool.keys.read_pass("register", self.given("invitation"))
        program = self.service.account(self.bearer)
        who = program.label if program and program.role == INSTRUCTOR else invitation.get("by")
        if not who or tool.platforms.has_used(invitation.get("id", "")):
            raise Refused(
                403, "To register an LMS, give it a new address from the site's LMS page. Only an instructor has that."
            )
        if not origin(url):
            raise Refused(
                400, "Paste this address into the LMS's form for dynamic registration. The LMS must use HTTPS."
            )
        platform = await setup.register(url, self.given("registration_token"), self.address, self.service.course)
        if platform.key in tool.clients:
            raise Refused(409, f"{platform.issuer} is already registered with this client id, and stays as it was.")
        tool.platforms.register(platform, invitation.get("id", ""))
        tool.follow(self.service.course)
        log(self.service.course, who, f"registered the LMS {platform.issuer}, with the client id {platform.client_id}")
        # The page's one line of script has the LMS close its dialog.
        self.set_policy(f"{POLICY}; script-src 'nonce-{(nonce := secrets.token_hex(16))}'")
        self.show("lti/registered.html", platform=platform, nonce=nonce)


class LmsPage(Handler):
    roles = (INSTRUCTOR,)

    async def get(self) -> None:
        tool, following = self.service.lti, self.service.following
        roster = (await self.service.term.get(afresh=True)).roster
        doubts = [(key, tool.people.by_key[key], alike) for key, alike in tool.people.doubts(roster).items()]
        marks = {}
        for name, lines in following.lines.items():
            states, reasons = Counter[str](), defaultdict(list)
            for line in lines:
                delivery = line.parcel and following.outbox.delivery(line.parcel)
                states[state := delivery.state if delivery else "not sent"] += 1
                if state != ARRIVED:
                    reasons[state, delivery.reason if delivery else line.why_not].append(line.student)
            marks[name] = states, reasons
        invitation = tool.keys.make_pass(
            "register", time.time() + _INVITATION_SECONDS, by=self.account.label, id=secrets.token_hex(8)
        )
        self.show(
            "lti/page.html",
            tool=tool,
            problems=following.problems,
            marks=marks,
            doubts=sorted(doubts, key=lambda each: not each[2])[:_DOUBTS_AT_ONCE],
            doubt_count=len(doubts),
            roster=roster,
            address=self.address,
            invitation=invitation,
            variables=VARIABLES,
            canvas_json=setup.canvas_json(self.address, self.service.course),
        )

    async def submit(self) -> None:
        tool, following, action, key = self.service.lti, self.service.following, self.field("do"), self.field("key")
        if action == "admit" and (newcomer := tool.platforms.newcomers.get(key)):
            tool.platforms.admit(newcomer)
            done = f"let {newcomer.title} in from {newcomer.platform.issuer}, adding {newcomer.what_to_add}"
        elif action == "shut out" and (course := tool.courses.by_key.get(key)):
            tool.platforms.shut_out(course.platform, course.context)
            done = f"shut {course.title} out"
        elif action == "read" and (course := tool.courses.by_key.get(key)):
            following.hurry(course)
            done = f"asked for the roster of {course.title}"
        elif action in (REFUSED, KEPT):
            lines = [each for each in following.lines.get(key, ()) if self.field("student") in ("", each.student)]
            parcels = [each.parcel for each in lines if each.parcel]
            following.outbox.send_again([each for each in parcels if following.outbox.delivery(each).state == action])
            done = f"{key}: sent the marks that were {action} again, for {self.field('student') or 'everyone'}"
        elif action in ("settle", "all new"):
            done = await self._settle(action == "all new")
        elif action == "rotate":
            tool.keys.rotate()
            done = "replaced the key for LMSs"
        else:
            raise UsageError("That is no longer on the page. Reload it.")
        tool.follow(self.service.course)
        log(self.service.course, self.account.label, done)
        self.redirect(self.link("staff", "lms"), status=303)

    async def _settle(self, are_all_new: bool) -> str:
        people, roster = self.service.lti.people, (await self.service.term.get(afresh=True)).roster
        has_work = defaultdict(set)
        attempted = [(name, folder) for name, folders in self.service.attempts.by_folder.items() for folder in folders]
        for name, folder in (*roster.records, *attempted):
            has_work[name].update(roster.credited(name, folder))
        decisions = {}
        for key, alike in people.doubts(roster).items():
            if (are_all_new and not alike) or self.field(f"new-{key}"):
                decisions[key] = ""
            elif typed := self.field(f"same-{key}"):
                found = [each for each in roster.called(typed) if each != roster.person(people.by_key[key].student)]
                if len(found) != 1:
                    raise UsageError(f"Nothing was changed: {typed!r} is not the id of one other student.")
                decisions[key] = found[0]
        done = [f"{people.by_key[key].student} is {student or 'someone new'}" for key, student in decisions.items()]
        people.settle(decisions, roster, has_work)
        await self.service.following.enrol(_GRADEBOOK_SECONDS)
        return f"decided who is who: {'; '.join(done)}"
