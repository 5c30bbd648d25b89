"""The routes that an LMS sends a browser to: signing in, and picking an assignment."""

import asyncio
from urllib.parse import urlencode

from chalkgrad.errors import Refused
from chalkgrad.site.accounts import INSTRUCTOR, STUDENT
from chalkgrad.site.handler import Handler
from chalkgrad.site.lti import launches, setup
from chalkgrad.site.lti.messages import Launch, text
from chalkgrad.site.lti.platforms import Platform

_ASKED = ("iss", "client_id", "lti_deployment_id", "login_hint", "lti_message_hint")


class _FromTheLms(Handler):
    roles, is_from_elsewhere = None, True


class PublicKeys(Handler):
    roles = None

    def get(self) -> None:
        self.finish({"keys": self.service.lti.keys.public_keys()})


class Login(_FromTheLms):
    def get(self) -> None:
        asked = {name: self.given(name) for name in _ASKED if self.given(name)}
        here = f"{self.link('lti', 'login')}?{urlencode(asked)}"
        # The LMS's hint can be used once, so a frame that keeps no cookie must be found out before that.
        if self.browser.is_in_frame and not self.browser.has_login("test"):
            if self.given("tested"):
                return self.show("lti/window.html", here=here)
            self.browser.remember_login("test", launches.LOGIN_SECONDS)
            return self.redirect(f"{here}&tested=1")
        platforms = [each.platform for each in self.service.lti.clients.values()]
        state, url = self.service.lti.logins.begin(platforms, asked, f"{self.address}/lti/launch")
        self.browser.remember_login(state, launches.LOGIN_SECONDS)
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
            service.following.hurry()
            if launch.user.due:
                await service.following.enrol()
        elif launch.user.role == INSTRUCTOR:
            service.following.hurry(course)
        if launch.linking:
            return await self._offer_assignments(platform, launch)
        if launch.assignment and launch.assignment not in names:
            raise Refused(
                404, f"This link is for {launch.assignment!r}, which the course does not have. Tell the staff."
            )
        self.browser.sign_in(token, may_be_framed=True)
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
        if not self.browser.has_login(state):
            raise Refused(
                401,
                f"This launch has been used, or did not begin in this browser. {launches.AGAIN} "
                "If it happens again, have the link open in a new window.",
            )
        login = tool.logins.end(state)
        self.browser.remember_login(state, 0)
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
        course, tool, offers = self.service.course, self.service.lti, []
        released = [each for each in course.assignments() if each.release.is_dir()]
        deadlines = (await self.service.term.get(afresh=True)).deadlines
        if unknown := [each for each in released if not deadlines.points.get(each.name)]:
            await asyncio.to_thread(setup.enter_points, course, unknown)
            deadlines = (await self.service.term.get(afresh=True)).deadlines
        for name in (each.name for each in released):
            points, dates = deadlines.points.get(name, 0), deadlines.dates(name)
            link = setup.link_to(name, points, dates, self.address)
            offers.append((name, points, dates.due, setup.picked(tool.keys, platform, launch, link)))
        self.show("lti/pick.html", offers=offers, to=text(launch.linking, "deep_link_return_url"))
