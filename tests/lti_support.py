"""A real site that is registered with the made-up LMS, and people who enter from it."""

import contextlib
from urllib.parse import parse_qsl, urlsplit

from lms_platform import TEACHER, running_lms
from site_support import Person, serving, session
from support import configure

from chalkgrad.site.lti.messages import VARIABLES


@contextlib.contextmanager
def linked(course, kind="canvas", host="127.0.0.1", **changes):
    with running_lms(kind, host) as lms:
        configure(course, f"c.Chalkgrad.lti_platforms = [{lms.entry(**changes)!r}]")
        lms.add("prof", TEACHER, "Made-up Professor")
        lms.add_link("quiz")
        with serving(course) as site:
            lms.know_tool(site.address, VARIABLES)
            yield site, lms


def begin(lms, user, link="quiz", **claims):
    """A browser that has been to the LMS, and the form that it is about to bring back."""
    browser = session()
    sent_to = browser.get(lms.login_url(user, link), allow_redirects=False).headers["Location"]
    assert sent_to.startswith(f"{lms.address}/login?")
    return browser, lms.launch_form(dict(parse_qsl(urlsplit(sent_to).query)), **claims)


def launch(lms, user, link="quiz", **claims):
    browser, form = begin(lms, user, link, **claims)
    return browser, browser.post(form["launch_url"], data=form)


def enter(site, lms, user):
    browser, page = launch(lms, user)
    assert page.status_code == 200, page.text
    person = Person(site, f"/{next(each.value for each in browser.cookies)}")
    person.browser, person.landed = browser, page
    return person
