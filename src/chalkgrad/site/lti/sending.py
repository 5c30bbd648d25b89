"""Taking marks to the LMS, once and in order.

What should be there is worked out afresh from the gradebook. Only what was sent is stored, and before it is sent.
"""

import asyncio
import random
import time
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tornado.httputil import url_concat

from chalkgrad.files import digest
from chalkgrad.marks import mark_text
from chalkgrad.site.lti.client import Client, LmsError, json_in
from chalkgrad.site.lti.messages import READ_RESULTS, SEND_SCORES, text
from chalkgrad.site.lti.published import Mark
from chalkgrad.site.store import load, save

WAITING, ARRIVED, REFUSED, KEPT = "waiting", "arrived", "refused", "kept"
"""A mark is `KEPT` back where someone has entered another in the LMS."""
_LONGEST_WAIT_SECONDS = 900
# An LMS may round to two places.
_SAME_POINTS = 0.0051


@dataclass(frozen=True)
class Parcel:
    """A mark, and where it should be."""

    platform: str
    column: str
    url: str
    user: str
    can_read_back: bool
    mark: Mark

    @property
    def key(self) -> str:
        return digest(self.platform, self.column, self.user)[:32]


@dataclass(frozen=True)
class Delivery:
    given: float
    out_of: float
    stamp: str
    """An LMS refuses a score that is stamped before the one it has. A mark that is sent again keeps its stamp."""
    earlier: list[float] = field(default_factory=list)
    """The shares that were sent before this one, any of which the LMS may hold."""
    state: str = WAITING
    reason: str = ""
    overrules: bool = False
    may_have_arrived: bool = False

    @property
    def share(self) -> float:
        return self.given / self.out_of


def _stamp_after(earlier: Delivery | None) -> str:
    """Moodle tells only whole seconds apart."""
    times = [datetime.now(UTC), *([datetime.fromisoformat(earlier.stamp) + timedelta(seconds=1)] if earlier else [])]
    return max(times).isoformat(timespec="milliseconds")


def _below(url: str, name: str) -> str:
    """Moodle's address for a column has a query."""
    parts = urlsplit(url)
    return parts._replace(path=f"{parts.path.rstrip('/')}/{name}").geturl()


class Outbox:
    """Lives on the event loop. One `send` runs for each platform at most, so a student's marks never overtake."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "marks"
        self._sent = {path.stem: Delivery(**load(path)) for path in self._folder.glob("*.json")}
        self._failures: dict[str, tuple[int, float]] = {}
        """How many in a row, and when to try again."""
        self._again: set[str] = set()
        self._unreadable: set[str] = set()
        self.parcels: dict[str, Parcel] = {}

    def delivery(self, parcel: Parcel) -> Delivery:
        """Of this very mark."""
        last, mark = self._sent.get(parcel.key), parcel.mark
        if not last:
            return Delivery(mark.given, mark.out_of, _stamp_after(None))
        is_same = (last.given, last.out_of) == (mark.given, mark.out_of)
        if is_same and parcel.key not in self._again:
            return last
        earlier = last.earlier if is_same else [*last.earlier, last.share]
        overrules = parcel.key in self._again and last.state == KEPT
        return Delivery(mark.given, mark.out_of, _stamp_after(last), earlier, overrules=overrules)

    def send_again(self, parcels: list[Parcel]) -> None:
        self._again |= {each.key for each in parcels}

    def _is_due(self, parcel: Parcel) -> bool:
        delivery, (_, next_try) = self.delivery(parcel), self._failures.get(parcel.key, (0, 0))
        return delivery.state == WAITING and (
            delivery is not self._sent.get(parcel.key) or next_try <= time.monotonic()
        )

    async def send(self, client: Client) -> None:
        """One pass over what waits for this platform."""
        for key in [key for key, each in self.parcels.items() if each.platform == client.platform.key]:
            if (parcel := self.parcels.get(key)) and self._is_due(parcel):
                await client.ready()
                # The mark may have changed meanwhile, or been withheld.
                if parcel := self.parcels.get(key):
                    await self._deliver(client, parcel)

    async def _deliver(self, client: Client, parcel: Parcel) -> None:
        delivery = self.delivery(parcel)
        self._again.discard(parcel.key)
        try:
            held = await self._held(client, parcel)
            if held and delivery.may_have_arrived and _is_near(held, delivery.share):
                delivery = replace(delivery, state=ARRIVED)
            elif held and not delivery.overrules and not _is_ours(held, delivery):
                words = f"The LMS holds {' out of '.join(map(mark_text, held))}, which did not come from here."
                delivery = replace(delivery, state=KEPT, reason=words)
            else:
                delivery = await self._post(client, parcel, delivery)
        except LmsError as error:
            delivery = replace(delivery, reason=str(error))
        if delivery.state == ARRIVED:
            delivery = replace(delivery, earlier=[], reason="")
        failures = self._failures.pop(parcel.key, (0, 0))[0] + 1
        if delivery.state == WAITING:
            wait = min(2 ** min(failures, 20), _LONGEST_WAIT_SECONDS) * random.uniform(0.5, 1)
            self._failures[parcel.key] = failures, time.monotonic() + wait
        await self._keep(parcel, delivery)

    async def _post(self, client: Client, parcel: Parcel, delivery: Delivery) -> Delivery:
        unsure = replace(delivery, may_have_arrived=True)
        await self._keep(parcel, unsure)
        score = _score(parcel, delivery)
        try:
            await client.call(_below(parcel.url, "scores"), SEND_SCORES, "application/vnd.ims.lis.v1.score+json", score)
        except LmsError as error:
            if error.status == 409 or (error.status == 400 and "before last updated" in str(error)):
                if delivery.may_have_arrived and not self._reads_back(parcel):
                    return replace(delivery, state=ARRIVED)
                return replace(delivery, stamp=_stamp_after(delivery), reason=str(error))
            if not error.may_pass:
                return replace(delivery, state=REFUSED, reason=str(error))
            return replace(delivery if 400 <= error.status < 500 else unsure, reason=str(error))
        return replace(delivery, state=ARRIVED)

    def _reads_back(self, parcel: Parcel) -> bool:
        return parcel.can_read_back and parcel.key not in self._unreadable

    async def _held(self, client: Client, parcel: Parcel) -> tuple[float, float] | None:
        """The mark that the LMS has, and what it is out of. None if it has none, or will not say."""
        self._unreadable.discard(parcel.key)
        if not parcel.can_read_back:
            return None
        url = url_concat(_below(parcel.url, "results"), {"user_id": parcel.user})
        try:
            async for page in client.pages(url, READ_RESULTS, "application/vnd.ims.lis.v2.resultcontainer+json", 1):
                for each in (each for each in json_in(page, list) if isinstance(each, dict)):
                    given, out_of = each.get("resultScore"), each.get("resultMaximum") or 1
                    if text(each, "userId") == parcel.user and {type(given), type(out_of)} <= {int, float}:
                        return given, out_of  # type: ignore[return-value]
        except LmsError as error:
            if error.may_pass:
                raise
            self._unreadable.add(parcel.key)
        return None

    async def _keep(self, parcel: Parcel, delivery: Delivery) -> None:
        await asyncio.to_thread(save, self._folder / f"{parcel.key}.json", asdict(delivery))
        self._sent[parcel.key] = delivery


def _is_near(held: tuple[float, float], share: float) -> bool:
    return abs(held[0] - share * held[1]) < min(_SAME_POINTS, held[1] / 1000)


def _is_ours(held: tuple[float, float], delivery: Delivery) -> bool:
    """Moodle cuts a mark that is above the maximum."""
    return any(_is_near(held, each) or _is_near(held, min(each, 1)) for each in (*delivery.earlier, delivery.share))


def _score(parcel: Parcel, delivery: Delivery) -> dict[str, Any]:
    """Always a number and FullyGraded, since anything else clears the LMS's mark. No comment: Canvas would add each."""
    handed_in = parcel.mark.handed_in
    return {
        "userId": parcel.user,
        "scoreGiven": delivery.given,
        "scoreMaximum": delivery.out_of,
        "timestamp": delivery.stamp,
        "activityProgress": "Completed",
        "gradingProgress": "FullyGraded",
        "https://canvas.instructure.com/lti/submission": {
            "new_submission": False,
            # With this Canvas keeps any mark that it has, also one of ours.
            "prioritize_non_tool_grade": not (delivery.earlier or delivery.overrules),
            **({"submitted_at": handed_in} if handed_in else {}),
        },
    }
