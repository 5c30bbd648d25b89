"""Entering from an LMS: launches, who is who, the roster, due dates and setting up."""

import html
import json
import re
import stat
import zoneinfo
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode

import jwt
import pytest
from every_kind import answered
from hypothesis import given, settings
from hypothesis import strategies as st
from lms_platform import ASSISTANT, CLAIM, LEARNER, ROLE, TEACHER, running_lms
from lti_support import begin, enter, launch, linked
from site_support import eventually, serving, session
from support import as_bytes, configure, gradebook_scores

from chalkgrad.course import Course
from chalkgrad.files import zipped
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.deadlines import later
from chalkgrad.gradebook.roster import Roster
from chalkgrad.gradebook.schedule import read_schedule
from chalkgrad.site.lti.enrolling import days_to
from chalkgrad.site.lti.messages import role_in_course
from chalkgrad.site.lti.platforms import origin

slow = pytest.mark.end_to_end
DUE = "$Canvas.assignment.dueAt.iso8601"


def people(course):
    with open_gradebook(course) as gradebook:
        return Roster(course, gradebook).people


def signed_in(site, browser):
    return browser.get(site.address).status_code == 200


@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        (LEARNER, "student"),
        (["Learner"], "student"),
        (TEACHER, "instructor"),
        (ASSISTANT, "marker"),
        ([*LEARNER, f"{ROLE}institution/person#Instructor", f"{ROLE}system/person#Administrator"], "student"),
        ([f"{ROLE}institution/person#Instructor"], ""),
        ([f"{ROLE}membership#Mentor"], ""),
        ([f"{ROLE}membership#ContentDeveloper", None, 3], ""),
    ],
)
def test_only_a_role_in_this_course_counts(roles, expected):
    assert role_in_course(roles) == expected


def test_an_origin_is_its_scheme_host_and_port():
    assert origin("https://LMS.example:443/a?b") == origin("https://lms.example") == "https://lms.example"
    assert origin("https://lms.example@other.example/") != "https://lms.example" != origin("https://lms.example:8443")
    assert {origin(each) for each in ("http://lms.example", "file:///etc", "javascript:1", "https://", "http://[")} == {
        ""
    }


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(["Europe/London", "Australia/Sydney"]),
    st.sampled_from([datetime(2026, 3, 27, 23, 59), datetime(2026, 4, 3, 12), datetime(2026, 10, 2, 8)]),
    st.integers(1, 60 * 24 * 30),
)
def test_an_extension_leads_to_the_students_own_due_date(zone, due, minutes):
    course, due = SimpleNamespace(zone=zoneinfo.ZoneInfo(zone)), due.replace(tzinfo=UTC)
    own = due + timedelta(minutes=minutes)
    reached = later(due, timedelta(days=days_to(course, due, own + timedelta(seconds=59))), course.zone)
    # The last hour of a day of 25 cannot be written as days and hours.
    assert reached == own or (timedelta() < reached - own <= timedelta(hours=1) and minutes > 24 * 60 - 1)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"client_id": ""}, "needs client_id"),
        ({"context_ids": "c1"}, "a list for context_ids"),
        ({"keys_url": "http://lms.example/keys"}, "no https://"),
        ({"context_id": ["c1"]}, "no key 'context_id'"),
    ],
)
def test_a_faulty_entry_is_named(quiz, chalkgrad, entry, words):
    urls = dict.fromkeys(("issuer", "login_url", "token_url", "keys_url"), "https://lms.example")
    configure(quiz, f"c.Chalkgrad.lti_platforms = [{urls | {'client_id': 7} | entry!r}]")
    assert words in chalkgrad("serve", "--port=0", status=1)


def test_a_launch_signs_in_once_and_a_faulty_one_never(quiz):
    with linked(quiz) as (site, lms):
        lms.add("7", name="Made <i>Up", email="up@example.edu")
        browser, form = begin(lms, "7")
        cookies = browser.cookies.copy()
        assert session().post(form["launch_url"], data=form).status_code == 401
        page = browser.post(form["launch_url"], data=form)
        assert page.url == f"{site.address}/assignments/quiz" and "Made &lt;i&gt;Up" in page.text
        assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
        assert session().post(form["launch_url"], data=form, cookies=cookies).status_code == 401

        faults = [
            {"lasts": -120},
            {"aud": "another"},
            {"aud": ["1007", "another"], "azp": "another"},
            {"iss": lms.address[:-1]},
            {f"{CLAIM}version": "1.1"},
            {f"{CLAIM}message_type": "LtiSubmissionReviewRequest"},
            {f"{CLAIM}deployment_id": "d2"},
            {f"{CLAIM}context": None},
            {f"{CLAIM}roles": [f"{ROLE}membership#Mentor"]},
            {f"{CLAIM}resource_link": "text"},
            {"sub": ""},
        ]
        for claims in faults:
            browser, page = launch(lms, "7", **claims)
            assert page.status_code in (401, 403) and not signed_in(site, browser), claims

        with running_lms() as other:
            for forge in (
                lambda token, claims: jwt.encode(claims, None, "none"),
                lambda token, claims: jwt.encode(
                    claims, "k" * 32, "HS256", jwt.get_unverified_header(token) | {"alg": "HS256"}
                ),
                lambda token, claims: jwt.encode(claims, other.registration.get_platform_private_key(), "RS256"),
                lambda token, claims: lms.registration.platform_encode_and_sign(claims | {"nonce": "another"}),
                lambda token, claims: "junk",
            ):
                browser, form = begin(lms, "7")
                token = forge(form["id_token"], jwt.decode(form["id_token"], options={"verify_signature": False}))
                assert browser.post(form["launch_url"], data=form | {"id_token": token}).status_code == 401
                assert not signed_in(site, browser)

        lms.context = "course-2"
        browser, page = launch(lms, "prof")
        assert page.status_code == 403 and "add 'course-2' to context_ids" in html.unescape(page.text)
        assert "<b>course" not in page.text and not signed_in(site, browser)
        assert session().get(f"{site.address}/lti/login?iss=https://lms.example&login_hint=1").status_code == 403

        lms.context = "course-1"
        lms.registration.new_key()
        assert eventually(lambda: launch(lms, "7")[1].status_code == 200, 10)


@slow
def test_roles_and_a_roster_of_several_pages(quiz):
    with linked(quiz, "moodle") as (site, lms):
        for number in range(120):
            lms.add(str(number), name=f"Made Up{number}", email=f"s{number}@example.edu")
        lms.add("ta", ASSISTANT, "Made-up Assistant")
        refusals = iter([None, (429, {}, {"Retry-After": 1}), (503, {})])
        lms.trouble = lambda method, path: next(refusals, None) if path == "/members" else None
        professor, assistant = enter(site, lms, "prof"), enter(site, lms, "ta")
        assert professor.landed.url.endswith("/staff/assignments/quiz")
        assert "Made-up Assistant" in assistant.open("/desk/").text and assistant.open("/staff/lms").status_code == 403
        assert eventually(lambda: people(quiz) == sorted(f"s{number}@example.edu" for number in range(120)))
        assert launch(lms, "ta", None)[1].status_code == launch(lms, "0", None)[1].status_code == 403

        lms.add_link("second", custom={"assignment": "quiz"})
        launch(lms, "ta", "second")
        assert "Columns: quiz, quiz." in professor.open("/staff/lms").text
        del lms.members["ta"], lms.columns["second"]
        key = re.search(r'name="key" value="(\w+)"', professor.open("/staff/lms").text)[1]
        professor.send("/staff/lms", do="read", key=key)
        assert eventually(lambda: not signed_in(site, assistant.browser)) and signed_in(site, professor.browser)
        assert eventually(lambda: "Columns: quiz." in professor.open("/staff/lms").text)
        configure(quiz, "c.Chalkgrad.lti_platforms = [{'key_url': ''}]")
        assert eventually(lambda: "has no key" in professor.open("/staff/lms").text)
        configure(quiz, "c.Chalkgrad.lti_platforms = []")
        assert eventually(lambda: not signed_in(site, professor.browser))


@slow
def test_a_known_student_stays_one_and_a_doubt_goes_to_the_staff(quiz, chalkgrad):
    work = as_bytes(answered())
    Path("download.zip").write_bytes(zipped({"roeann_123_900_quiz.ipynb": work, "poebo_456_901_quiz.ipynb": work}))
    chalkgrad("collect", "quiz", "download.zip")
    chalkgrad("grade", "quiz")
    with linked(quiz) as (site, lms):
        invited, _ = site.invite("ab1", "cd2")
        invited.hand_in(answered())
        lms.add("u1", name="Other Name", variables={"$User.username": "AB1"})
        lms.add("u2", name="Annie Roe", variables={"$Canvas.user.id": "123"})
        lms.add("u3", name="Bo Poe")
        lms.add("u4", name="Someone Else", email="cd2@example.edu")
        assert "(ab1)" in enter(site, lms, "u1").landed.text and "(roeann_123)" in enter(site, lms, "u2").landed.text
        doubted = enter(site, lms, "u4")
        assert "(cd2)" not in doubted.landed.text
        professor = enter(site, lms, "prof")
        page = eventually(lambda: "Is poebo_456" in (text := professor.open("/staff/lms").text) and text)
        assert "needs your attention" in professor.open("/staff").text
        assert people(quiz) == ["ab1", "cd2", "poebo_456", "roeann_123"]

        doubted.hand_in(answered())
        assert eventually(lambda: len(gradebook_scores(quiz, "quiz")) == 4)
        keys = {student: key for key, student in re.findall(r'name="who-(\w+)" value="is (.*?)"', page)}
        assert sorted(keys) == ["cd2", "poebo_456"]
        for typed, words in (
            ({"cd2": "ab1"}, "have both handed in"),
            (dict.fromkeys(keys, "cd2"), "for several people"),
        ):
            fields = {f"id-{keys[each]}": student for each, student in typed.items()}
            assert words in professor.send("/staff/lms", do="settle", **fields).text
        assert professor.send("/staff/lms", do="new").text.count("<fieldset") == 2
        assert (
            professor.send("/staff/lms", do="settle", **{f"who-{keys['cd2']}": "is cd2"}).text.count("<fieldset") == 1
        )
        professor.send("/staff/lms", do="part", key=keys["cd2"])
        assert eventually(lambda: "cd2@example.edu" in people(quiz))
        assert "Who is who" not in professor.send("/staff/lms", do="likely").text
        assert eventually(lambda: people(quiz) == ["ab1", "cd2", "poebo_456", "roeann_123"])
        chalkgrad("publish", "quiz", "--force")
        assert eventually(lambda: lms.marks == {("quiz", user): 9 for user in ("u1", "u2", "u3", "u4")})

        lms.add("u5", name="Later Comer", email="ef3@example.edu", variables={"$User.username": "ef3"})
        enter(site, lms, "u5")
        assert eventually(lambda: "ef3" in people(quiz))
        assert "(ef3)" in site.invite("EF3@example.edu")[0].open().text and len(people(quiz)) == 5


@slow
def test_two_people_with_one_address_stay_two(quiz):
    with linked(quiz) as (site, lms):
        for user in ("1", "2"):
            lms.add(user, name=f"Twin {user}", email="family@example.edu")
        first, second = enter(site, lms, "1"), enter(site, lms, "2")
        attempt = first.hand_in(answered())["id"]
        professor = enter(site, lms, "prof")
        field = eventually(lambda: re.search(r'name="(who-\w+)"', professor.open("/staff/lms").text))[1]
        professor.send("/staff/lms", do="settle", **{field: "new"})
        assert eventually(lambda: len(people(quiz)) == 2)
        assert second.open(f"/attempts/{attempt}").status_code == 404


@slow
def test_a_students_own_due_date_is_their_extension(quiz, chalkgrad):
    configure(quiz, 'c.Chalkgrad.lms_timezone = "Europe/London"')
    chalkgrad("schedule", "quiz", "--due", "2036-03-28 23:59")
    due = read_schedule(quiz)["quiz"].due
    with linked(quiz) as (site, lms):
        dates = {
            "same": "2036-03-28T23:59:59Z",
            "longer": "2036-04-01T23:59:59+01:00",
            "unset": DUE,
            "absent": "2036-03-29T12:00:00Z",
        }
        for user, date in dates.items():
            lms.add(user, name=f"Made {user}", variables={DUE: date, "$User.username": user})
        assert "with your extension" not in enter(site, lms, "same").open().text + enter(site, lms, "unset").open().text
        enter(site, lms, "longer")

        def own(user):
            return read_schedule(Course(quiz.root), user)["quiz"].due

        assert eventually(lambda: own("longer") == datetime(2036, 4, 1, 22, 59, tzinfo=UTC))
        assert eventually(lambda: own("absent") == datetime(2036, 3, 29, 12, tzinfo=UTC))
        chalkgrad("extend", "quiz", "absent", "--days", "1")
        for user in ("absent", "longer"):
            lms.members[user].variables[DUE] = dates["same"]
            enter(site, lms, user)
        assert eventually(lambda: own("longer") == due) and own("absent") == due + timedelta(days=1)


@slow
def test_registering_letting_a_course_in_and_a_new_key(quiz, chalkgrad):
    Path("gradebook.db").unlink(missing_ok=True)
    chalkgrad("schedule", "quiz", "--due", "2036-03-28 23:59 UTC")
    with running_lms() as lms, running_lms() as elsewhere, serving(quiz) as site:
        (professor,), (marker,) = site.invite("prof", role="instructor"), site.invite("ta", role="marker")
        asked = {"openid_configuration": f"{lms.address}/configuration", "registration_token": "may-register"}
        for browser in (session(), marker.program):
            assert browser.get(f"{site.address}/lti/register", params=asked).status_code == 403
        assert f"with {lms.address}?" in professor.open(f"/lti/register?{urlencode(asked)}").text and not lms.calls
        page = html.unescape(professor.open("/staff/lms").text)
        assert (
            json.loads(re.search(r">(\{\n.*?)</textarea>", page, re.S)[1])["public_jwk_url"]
            == f"{site.address}/lti/keys"
        )
        invitation = re.search(r">(http\S+invitation=.*?)<", page)[1]

        lms.registration.set_iss(elsewhere.address)
        assert "speaks for another LMS" in session().get(invitation, params=asked).text
        lms.registration.set_iss(lms.address)
        assert "org.imsglobal.lti.close" in session().get(invitation, params=asked).text
        assert session().get(invitation, params=asked).status_code == 403

        lms.add("teacher", TEACHER)
        assert launch(lms, "teacher", None)[1].status_code == 403
        key = re.search(r'name="key" value="(\w+)"', professor.open("/staff/lms").text)[1]
        professor.send("/staff/lms", do="admit", key=key)
        (first,) = session().get(f"{site.address}/lti/keys").json()["keys"]
        assert first.keys() == {"kty", "n", "e", "kid", "alg", "use"}
        assert stat.S_IMODE(Path("site-data/lti/keys.json").stat().st_mode) == 0o600
        professor.send("/staff/lms", do="rotate")
        site.kill()
        site.start()
        lms.know_tool(site.address)
        new, old = session().get(f"{site.address}/lti/keys").json()["keys"]
        assert old == first != new

        token = re.search(r'name="JWT" value="(.*?)"', launch(lms, "teacher", None)[1].text)[1]
        assert jwt.get_unverified_header(token)["kid"] == new["kid"]
        assert session().post(f"{lms.address}/picked", data={"JWT": token}).status_code == 200
        assert lms.columns["quiz"]["scoreMaximum"] == 12
        assert lms.picked["submission"] == {"endDateTime": "2036-03-28T23:59:00+00:00"}

        lms.services = elsewhere.address
        teacher = enter(site, lms, "teacher")
        assert eventually(lambda: "which is not registered for it" in teacher.open("/staff/lms").text)
        assert not elsewhere.calls
