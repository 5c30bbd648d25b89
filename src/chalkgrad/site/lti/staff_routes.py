"""The instructor's page for the LMS, and the registration that they start there."""

import secrets
import time
from collections import Counter, defaultdict
from urllib.parse import urlencode

from chalkgrad.errors import Refused, UsageError
from chalkgrad.site.accounts import INSTRUCTOR, Account
from chalkgrad.site.handler import POLICY, Handler
from chalkgrad.site.lti import setup
from chalkgrad.site.lti.messages import VARIABLES
from chalkgrad.site.lti.platforms import origin
from chalkgrad.site.lti.sending import ARRIVED, KEPT, REFUSED
from chalkgrad.site.lti.tool import Tool
from chalkgrad.site.store import log

_INVITATION_SECONDS = 7 * 24 * 3600
_DOUBTS_AT_ONCE = 200


def _invitation(tool: Tool, instructor: Account) -> str:
    expires = time.time() + _INVITATION_SECONDS
    return tool.keys.make_pass("register", expires, by=instructor.label, id=secrets.token_hex(8))


class Register(Handler):
    """The LMS opens this in a frame, where the site's cookie is not sent. So an instructor's invitation lets it in."""

    roles, is_from_elsewhere = None, True

    async def get(self) -> None:
        tool, url = self.service.lti, self.given("openid_configuration")
        invitation = tool.keys.read_pass("register", self.given("invitation"))
        account = self.service.account(self.bearer or self.browser.token)
        instructor = account if account and account.role == INSTRUCTOR else None
        if not (instructor or invitation) or tool.platforms.has_used(invitation.get("id", "")):
            raise Refused(
                403, "To register an LMS, give it a new address from the site's LMS page. Only an instructor has that."
            )
        if not origin(url):
            raise Refused(
                400, "Paste this address into the LMS's form for dynamic registration. The LMS must use HTTPS."
            )
        if instructor and not (invitation or self.bearer):
            # Any site could have sent their browser here.
            asked = {name: self.given(name) for name in ("openid_configuration", "registration_token")}
            go_on = f"?{urlencode(asked | {'invitation': _invitation(tool, instructor)})}"
            return self.show("lti/confirm.html", lms=origin(url), go_on=go_on)
        who = instructor.label if instructor else invitation["by"]
        platform = await setup.register(url, self.given("registration_token"), self.address, self.service.course)
        if platform.key in tool.clients:
            raise Refused(409, f"{platform.issuer} is already registered with this client id, and stays as it was.")
        tool.platforms.register(platform, invitation.get("id", ""))
        tool.follow(self.service.course)
        log(self.service.course, who, f"registered the LMS {platform.issuer}, with the client id {platform.client_id}")
        # The page's one line of script has the LMS close its dialog.
        self.set_policy(f"{POLICY}; script-src 'nonce-{(nonce := secrets.token_hex(16))}'")
        return self.show("lti/registered.html", platform=platform, nonce=nonce)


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
        self.show(
            "lti/page.html",
            tool=tool,
            problems=following.problems | self.service.problems,
            marks=marks,
            doubts=sorted(doubts, key=lambda each: not each[2])[:_DOUBTS_AT_ONCE],
            doubt_count=len(doubts),
            roster=roster,
            address=self.address,
            invitation=_invitation(tool, self.account),
            variables=VARIABLES,
            canvas_json=setup.canvas_json(self.address, self.service.course),
        )

    async def submit(self) -> None:
        tool, following, action, key = self.service.lti, self.service.following, self.field("do"), self.field("key")
        if action == "admit" and (newcomer := tool.platforms.newcomers.get(key)):
            tool.platforms.admit(newcomer)
            done = f"let {newcomer.title} in from {newcomer.platform.issuer}, adding {newcomer.what_to_add}"
        elif action == "dismiss" and (newcomer := tool.platforms.newcomers.pop(key, None)):
            done = f"did not let {newcomer.title} in"
        elif action == "part" and (person := tool.people.by_key.get(key)):
            done = f"took back that {person.student} is {person.same_as}"
            tool.people.part(key)
            await following.enrol()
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
        elif action in ("settle", "likely", "new"):
            done = await self._settle(action)
        elif action == "rotate":
            tool.keys.rotate()
            done = "replaced the key for LMSs"
        else:
            raise UsageError("That is no longer on the page. Reload it.")
        tool.follow(self.service.course)
        log(self.service.course, self.account.label, done)
        self.redirect(self.link("staff", "lms"), status=303)

    async def _settle(self, the_rest: str) -> str:
        """Those for whom nothing was chosen stay in doubt, unless the button says what `the_rest` are."""
        people, roster = self.service.lti.people, (await self.service.term.get(afresh=True)).roster
        has_work = defaultdict(set)
        attempted = [(name, folder) for name, folders in self.service.attempts.by_folder.items() for folder in folders]
        for name, folder in (*roster.records, *attempted):
            has_work[name].update(roster.credited(name, folder))
        decisions = {}
        for key, alike in people.doubts(roster).items():
            chosen = self.field(f"who-{key}")
            likely = alike[0] if the_rest == "likely" and len(alike) == 1 else ""
            if chosen == "new" or (the_rest == "new" and not (alike or chosen or self.field(f"id-{key}"))):
                decisions[key] = ""
            elif typed := self.field(f"id-{key}") or chosen.removeprefix("is ") or likely:
                found = [each for each in roster.called(typed) if each != roster.person(people.by_key[key].student)]
                if len(found) != 1:
                    raise UsageError(f"Nothing was changed: {typed!r} is not the id of one other student.")
                decisions[key] = found[0]
        done = [f"{people.by_key[key].student} is {student or 'someone new'}" for key, student in decisions.items()]
        people.settle(decisions, roster, has_work)
        await self.service.following.enrol()
        return f"decided who is who: {'; '.join(done)}"
