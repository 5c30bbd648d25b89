"""Reading an LMS course's columns and members."""

import contextlib
from collections.abc import Container

from tornado.httputil import url_concat

from chalkgrad.site.lti.client import Client, LmsError, json_in
from chalkgrad.site.lti.courses import LmsCourse, column_key
from chalkgrad.site.lti.messages import MANAGE_COLUMNS, READ_COLUMNS, READ_MEMBERS, User, read_member, text


async def read_columns(client: Client, course: LmsCourse, names: list[str]) -> None:
    """Deep linking gives each column its assignment's name, so marks can go to one whose link nobody has opened."""
    scope = next((each for each in (READ_COLUMNS, MANAGE_COLUMNS) if each in course.scopes), "")
    if not (scope and course.columns_url):
        return
    unlisted = dict(course.columns)
    async for page in client.pages(course.columns_url, scope, "application/vnd.ims.lis.v2.lineitemcontainer+json"):
        for each in (each for each in json_in(page, list) if isinstance(each, dict)):
            unlisted.pop(key := column_key(text(each, "id")), None)
            # A launch knows better, since a link can be pointed at another assignment.
            if text(each, "resourceId") in names and key not in course.columns:
                course.add_column(text(each, "id"), text(each, "resourceId"), text(each, "resourceLinkId"))
    for key, column in unlisted.items():
        await client.ready()
        try:
            await client.call(column.url, scope, "application/vnd.ims.lis.v2.lineitem+json")
        except LmsError as error:
            if error.status in (404, 410):
                del course.columns[key]


async def read_roster(
    client: Client, course: LmsCourse, done_with: Container[str]
) -> tuple[list[User], dict[str, list[User]]]:
    """Everyone, and by assignment its link's members. One link is always read, for the ids that come only with it."""
    everyone, by_assignment = await _read_members(client, course), {}
    for name in [each for each in course.links if each not in done_with] or [*course.links][-1:]:
        # Not every LMS lists a link's members, and their launches tell the same.
        with contextlib.suppress(LmsError):
            by_assignment[name] = await _read_members(client, course, course.links[name])
    return everyone, by_assignment


async def _read_members(client: Client, course: LmsCourse, link: str = "") -> list[User]:
    """For a link, the LMS lists those who can open it, and adds what their launch would say of them."""
    url, users = url_concat(course.members_url, {"rlid": link}) if link else course.members_url, []
    async for page in client.pages(url, READ_MEMBERS, "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"):
        if not isinstance(members := json_in(page).get("members"), list):
            raise LmsError("The LMS's roster has no list of members.", False)
        users += [read_member(each) for each in members if isinstance(each, dict)]
    return [each for each in users if each.id and each.role]
