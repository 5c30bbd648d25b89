"""Marks that go back to an LMS which fails, throttles, hangs, and has marks of its own."""

import asyncio
import random
import time
from datetime import UTC, datetime, timedelta

import pytest
from every_kind import answered
from lms_platform import CANVAS, TEACHER, running_lms
from lti_support import enter, linked
from site_support import eventually
from support import configure

from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.notebooks.cells import CHECK_PREFIX
from chalkgrad.site.lti import client, sending
from chalkgrad.site.lti.keys import Keys
from chalkgrad.site.lti.platforms import read_platform
from chalkgrad.site.lti.published import Mark

WRONG_CHOICE = {"shifted": 'shifted = "A"'}


class Sender:
    """The site's outbox, with nothing else of the site."""

    def __init__(self, lms, folder):
        self.lms, self._folder, self._keys = lms, folder, Keys(folder)
        lms.config.fetch_public_key = lambda url: {"keys": self._keys.public_keys()}
        lms.know_tool(lms.address)
        lms.add_link("quiz", 100)
        self.restart()

    def restart(self):
        earlier = getattr(self, "outbox", None)
        self.outbox, self.client = (
            sending.Outbox(self._folder),
            client.Client(read_platform(self.lms.entry()), self._keys),
        )
        self.outbox.parcels = earlier.parcels if earlier else {}

    def want(self, user, given):
        if user not in self.lms.members:
            self.lms.add(user)
        where = self.client.platform.key, "quiz", self.lms.column_url("quiz"), user, self.lms.offers_results
        parcel = sending.Parcel(*where, Mark(given, 12, ""))
        self.outbox.parcels[parcel.key] = parcel
        return parcel

    def once(self):
        asyncio.run(self.outbox.send(self.client))
        return [self.outbox.delivery(each).state for each in self.outbox.parcels.values()]

    def until_done(self):
        return eventually(lambda: "waiting" not in (states := self.once()) and states, 60)


@pytest.fixture(params=["canvas", "moodle"])
def sender(request, tmp_path, monkeypatch):
    monkeypatch.setattr(sending, "_LONGEST_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(client, "_LONGEST_PAUSE_SECONDS", 0.01)
    with running_lms(request.param) as lms:
        yield Sender(lms, tmp_path)


def test_each_mark_arrives_once_through_failures_lost_replies_and_restarts(sender):
    lms, chance = sender.lms, random.Random(0)
    lms.trouble = lambda method, path: chance.choice([(500, {}), 502, (401, {}), *[None] * 7])
    for number in range(24):
        sender.want(str(number), number / 2)
    for _ in range(3):
        sender.once()
        sender.restart()
    assert set(sender.until_done()) == {"arrived"}
    assert lms.marks == {("quiz", str(number)): round(number / 24 * 100, 5) for number in range(24)}
    assert {len(each) for each in lms.taken.values()} == {1} and not lms.attempts_used


@pytest.mark.parametrize("reads_back", [True, False])
def test_a_newer_mark_follows_at_once_and_an_older_one_never(sender, reads_back):
    lms = sender.lms
    lms.offers_results = reads_back
    lms.trouble = lambda method, path: 504 if path.endswith("scores") else None
    for given in (3, 13.2, 6):
        sender.want("1", given)
        assert sender.once() == ["waiting"]
    lms.trouble = lambda method, path: None
    assert sender.until_done() == ["arrived"] and lms.marks == {("quiz", "1"): 50}
    # Canvas takes the same score with the same stamp again, which changes nothing.
    assert [*{each["timestamp"]: each["scoreGiven"] for each in lms.taken["quiz", "1"]}.values()] == [3, 13.2, 6]


def test_a_mark_entered_in_the_lms_stays_until_the_staff_replace_it(sender):
    lms = sender.lms
    sender.want("1", 6)
    sender.until_done()
    lms.marks |= {("quiz", "1"): 0, ("quiz", "2"): 77}
    first, _ = sender.want("1", 9), sender.want("2", 9)
    assert sender.until_done() == ["kept", "kept"] and "77 out of 100" in sender.outbox.delivery(_).reason
    sender.outbox.send_again([first])
    assert sender.until_done() == ["arrived", "kept"] and lms.marks == {("quiz", "1"): 75, ("quiz", "2"): 77}


def test_a_refusal_is_kept_with_its_reason_and_holds_up_nobody(sender):
    lms = sender.lms
    lms.add("1", TEACHER)
    refused, _ = sender.want("1", 6), sender.want("2", 6)
    assert sender.until_done() == ["refused", "arrived"]
    assert ("422" if lms.kind == "canvas" else "400") in sender.outbox.delivery(refused).reason
    sender.restart()
    calls = len(lms.calls)
    assert sender.once() == ["refused", "arrived"] and len(lms.calls) == calls
    lms.add("1")
    sender.outbox.send_again([refused])
    assert sender.until_done() == ["arrived", "arrived"]


def test_a_throttle_is_obeyed_and_a_hang_ends(sender, monkeypatch):
    lms, asked = sender.lms, []
    monkeypatch.setattr(client, "TIME_OUT_SECONDS", 0.5)

    def trouble(method, path):
        asked.append(time.monotonic())
        if len(asked) == 2:
            return (
                (429, {}, {"Retry-After": 1}) if lms.kind == "moodle" else (403, "403 Forbidden (Rate Limit Exceeded)")
            )
        if len(asked) == 3:
            time.sleep(1)
        return None

    sender.want("0", 0)
    sender.until_done()
    lms.trouble = trouble
    parcels = [sender.want(user, 6) for user in "12"]
    assert sender.once() == ["arrived", "waiting", "waiting"]
    assert "did not answer" in sender.outbox.delivery(parcels[1]).reason and asked[2] - asked[1] >= 1
    assert set(sender.until_done()) == {"arrived"}


def test_a_redirect_or_another_host_is_not_followed(sender):
    with running_lms() as elsewhere:
        sender.lms.trouble = lambda method, path: (
            (307, {}, {"Location": elsewhere.address}) if "columns" in path else None
        )
        sender.want("1", 6)
        assert sender.once() == ["refused"]
        sender.lms.services = elsewhere.address
        sender.want("2", 6)
        assert sender.once() == ["refused", "waiting"] and not elsewhere.calls


@pytest.mark.end_to_end
@pytest.mark.parametrize("kind", ["canvas", "moodle"])
def test_marks_follow_publishing_the_desk_an_extension_and_a_restart(quiz, chalkgrad, kind):
    due = datetime.now(UTC).replace(second=0, microsecond=0) - timedelta(days=2, hours=5)
    configure(quiz, "c.Chalkgrad.late_penalty_per_day = 0.25")
    chalkgrad("schedule", "quiz", "--due", f"{due:%Y-%m-%d %H:%M} UTC")
    with linked(quiz, kind) as (site, lms):
        for user in ("late", "excused", "extended", "idle"):
            lms.add(user, name=f"Made {user}", variables={"$User.username": user})
        for user in ("late", "excused", "extended"):
            enter(site, lms, user).hand_in(answered(**WRONG_CHOICE))
        professor = enter(site, lms, "prof")
        assert eventually(lambda: len(quiz.students("quiz")) == 3)
        chalkgrad("excuse", "quiz", "excused")
        chalkgrad("extend", "quiz", "extended", "--days", "5")
        assert "when you publish" in professor.open("/staff/lms").text and not lms.taken
        professor.send("/staff/commands/publish", assignment="quiz", force="on")
        assert eventually(lambda: lms.marks == {("quiz", "late"): 2})
        assert lms.taken["quiz", "late"][0][CANVAS]["submitted_at"] == due.isoformat()
        page = eventually(lambda: "1 arrived" in (text := professor.open("/staff/lms").text) and text)
        assert "Excused" in page and "extension still runs" in page

        lms.trouble = lambda method, path: (503, "Down for <i>repairs") if "columns/" in path else None
        chalkgrad("extend", "quiz", "late", "--days", "1")
        with open_gradebook(quiz) as gradebook:
            gradebook.find_grade(f"{CHECK_PREFIX}shifted", "quiz", "quiz", "late").manual_score = 1
            gradebook.db.commit()
        assert eventually(lambda: "Down for &lt;i&gt;repairs" in professor.open("/staff/lms").text)
        site.kill()
        chalkgrad("extend", "quiz", "extended", "--days", "0")
        lms.trouble = lambda method, path: None
        site.start()
        lms.know_tool(site.address)
        assert eventually(lambda: lms.marks == {("quiz", "late"): 4.5, ("quiz", "extended"): 2})
        assert [each["scoreGiven"] for each in lms.taken["quiz", "late"]] == [2, 4.5] and not lms.attempts_used
