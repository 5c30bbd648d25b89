"""Taking an upload: the limits on it, and its receipt."""

import asyncio
from datetime import timedelta

from chalkgrad.errors import Refused, SubmissionError
from chalkgrad.files import files_in
from chalkgrad.lms.unpack import unpack_files
from chalkgrad.site.attempts import Attempt, latest_usable
from chalkgrad.site.progress import Progress

MAX_A_MINUTE = 20
_MAX_ATTEMPTS = 1000
# In units of `size_limit_mb`.
_MAX_STORED = 20


async def hand_in(progress: Progress, by: str, uploads: dict[str, bytes], past_allowance: bool) -> Attempt:
    """`by` is the student, or the instructor who hands in for them. The time is that of `progress`."""
    service, (folder, members) = progress.service, progress.group
    is_own = by == progress.student
    async with service.turns[progress.name, folder]:
        if is_own:
            _require_room(progress, past_allowance)
            by = next(each for each in members if progress.term.roster.person(each) == progress.person)
        try:
            files = await asyncio.to_thread(_files, progress, uploads)
        except SubmissionError as error:
            raise Refused(400, f"Nothing was handed in: {error}.") from error
        attempt = await asyncio.to_thread(
            service.attempts.write, progress.name, folder, members, by, progress.now, files
        )
        service.attempts.add(attempt)
    service.marking.add(attempt)
    return attempt


def _require_room(progress: Progress, past_allowance: bool) -> None:
    settings, attempts, allowance = progress.service.course.settings, progress.attempts, progress.allowance
    if not (allowance.left or past_allowance):
        assert allowance.next_at
        wait = (allowance.next_at - progress.now).total_seconds()
        raise Refused(429, "You have used your attempts for now. The page still takes your work.", wait)
    for earlier in attempts[::-1][max(MAX_A_MINUTE, settings.attempts_per_hour) - 1 :][:1]:
        if (wait := (earlier.time + timedelta(minutes=1) - progress.now).total_seconds()) > 0:
            raise Refused(429, "Nothing was handed in: that is too many uploads in one minute.", wait)
    stored = sum(each.size for each in attempts)
    if len(attempts) >= _MAX_ATTEMPTS or stored >= _MAX_STORED * settings.size_limit_mb * 2**20:
        raise Refused(413, "Nothing was handed in: your attempts fill their space. Send the work to your instructor.")


def _files(progress: Progress, uploads: dict[str, bytes]) -> dict[str, bytes]:
    """Of an assignment's several notebooks and modules, those that are not uploaded stay as last handed in."""
    assignment = progress.assignment
    files = unpack_files(uploads, assignment.notebook_names, progress.service.course.settings.size_limit_mb)
    if not any(files.values()):
        raise SubmissionError("there is no file, or it is empty")
    modules = {name for name in files_in(assignment.release, links=True) if name.endswith(".py")}
    parts = {*assignment.notebook_names, *modules} - {"selfcheck.py"}
    earlier = latest_usable(progress.attempts)
    if not earlier or not files.keys() <= parts:
        return files
    return {name: (earlier.work / name).read_bytes() for name in earlier.files if name in parts} | files
