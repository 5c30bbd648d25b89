"""`chalkgrad desk` over HTTP: the login, the XSRF check, and a server that has no course."""

import re
from types import SimpleNamespace

import pytest
import requests
from desk_support import HOSTILE, fresh_class, picture, recorded, serving
from jupyter_server.auth import User

from chalkgrad.desk.actions import ABOUT_A_QUESTION
from chalkgrad.desk.server import Page

pytestmark = pytest.mark.end_to_end

PLACE = {"assignment": "quiz", "question": "why", "tab": "1", "marker": "ann"}


def session():
    made = requests.Session()
    made.trust_env = False
    return made


def test_the_routes(built_quiz, tmp_path):
    course = fresh_class(built_quiz, tmp_path / "course")
    with serving(["-m", "chalkgrad", "desk", "--no-browser", "--port=0"], course.root / "source", tmp_path) as (
        root,
        token,
    ):
        assert root.startswith("http://127.0.0.1:")
        desk, staff = f"{root}chalkgrad/desk/", session()
        staff.mount(
            "http://", requests.adapters.HTTPAdapter(max_retries=requests.adapters.Retry(connect=8, backoff_factor=0.1))
        )
        page = staff.get(desk, params={"token": token})
        assert "script-src 'self';" in page.headers["Content-Security-Policy"]
        xsrf = {"X-XSRFToken": re.search('data-xsrf="(.*?)"', page.text)[1]}

        def ask(action, **body):
            return staff.post(f"{desk}api/{action}", json=PLACE | body, headers=xsrf)

        config = (course.root / "nbgrader_config.py").rename(tmp_path / "away")
        source = (course.root / "source").rename(tmp_path / "source away")
        assert "no course folder" in ask("overview").json()["message"]
        # An nbgrader course need not have a config.
        source.rename(course.root / "source")
        assert [each["name"] for each in ask("overview").json()["assignments"]] == [PLACE["assignment"]]
        config.rename(course.root / "nbgrader_config.py")

        key = next(row["id"] for row in ask("board", names=True).json()["answers"] if row["name"] == "student-h")
        mark = PLACE | {"answer": key, "id": "1", "version": ask("look", answer=key).json()["version"], "adjustment": 2}
        stranger = session()
        stranger.cookies["_xsrf"] = staff.cookies["_xsrf"]
        before = (course.root / "gradebook.db").read_bytes()
        for action in ("overview", *ABOUT_A_QUESTION):
            address = f"{desk}api/{action}"
            assert stranger.post(address, json=mark, headers=xsrf).status_code == 403
            assert staff.post(address, json=mark).status_code == 403
            assert staff.post(address, json=mark, headers={"X-XSRFToken": "00"}).status_code == 403
            assert staff.get(address, params=mark).status_code == 405
        for address in (
            desk,
            desk[:-1],
            f"{desk}static/link.js",
            f"{desk}file/quiz/{key}/2",
            f"{root}lab/open-chalkgrad-desk",
        ):
            assert staff.get(address).status_code == 200
            assert stranger.get(address, allow_redirects=False).headers["Location"].startswith("/login?")
        assert (course.root / "gradebook.db").read_bytes() == before

        assert ask("save", **mark).ok and recorded(course, "student-h")[0] == 2
        assert ask("save", **mark | {"id": "2"}).status_code == 409
        html, photo, missing = (staff.get(f"{desk}file/quiz/{key}/{number}") for number in (1, 2, 3))
        assert (html.text, html.headers["Content-Type"], html.headers["X-Content-Type-Options"]) == (
            HOSTILE,
            "text/plain",
            "nosniff",
        )
        assert photo.content == picture() and "student-h" not in str(photo.headers) and missing.status_code == 404


@pytest.mark.parametrize(("user", "login"), [(User("ann"), "ann"), (User("3f9c", "Anonymous Io"), "")])
def test_only_a_real_login_names_the_marker(user, login):
    assert Page.login.fget(SimpleNamespace(current_user=user)) == login
