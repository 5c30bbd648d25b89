"""Assignments that need a package which is not installed. A command on the whole course goes on without them."""

from collections.abc import Callable

from chalkgrad.core.words import in_words
from chalkgrad.course import Assignment
from chalkgrad.errors import CourseError
from chalkgrad.running.packages import distributions


def _is_installed(package: str) -> bool:
    try:
        distributions([package])
    except CourseError:
        return False
    return True


def unmet_need(assignment: Assignment) -> str:
    """One line that names the assignment and what it lacks, or nothing."""
    try:
        missing = [package for package in assignment.packages if not _is_installed(package)]
    except CourseError:
        # A faulty list is no reason to pass over the assignment. Whatever goes on to use it reports the fault.
        return ""
    return f"{assignment.name} needs {in_words(missing)} to be installed beside chalkgrad." if missing else ""


def with_needs_met(assignments: list[Assignment], were_named: bool, tell: Callable[[str], None]) -> list[Assignment]:
    """Tells of each that is left out. It is an error to leave out one that was named, or all of them."""
    needs = {each: need for each in assignments if (need := unmet_need(each))}
    if needs and (were_named or len(needs) == len(assignments)):
        raise CourseError(" ".join(needs.values()))
    for need in needs.values():
        tell(f"{need} It is skipped.")
    return [each for each in assignments if each not in needs]
