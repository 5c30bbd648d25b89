"""What sheets add to a download: when each submission came in, whose it is, and who is in its group."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from chalkgrad.errors import ChalkgradError
from chalkgrad.gradebook.roster import Identity
from chalkgrad.lms.cells import plain_id
from chalkgrad.lms.matching import Claim, Match, Matcher, with_aliases
from chalkgrad.lms.sheet import Person, read_sheet
from chalkgrad.lms.times import TimeReader, time_columns


@dataclass
class Details:
    who: Identity
    person: Person | None = None
    time: datetime | None = None
    group: str = ""
    members: dict[Person, Identity] = field(default_factory=dict)
    is_alone: bool = False
    """Whether a sheet of groups puts them in none."""
    is_draft: bool | None = None
    problems: list[str] = field(default_factory=list)


def read_details(
    claims: dict[str, Claim], times: Path | None, groups: Path | None, reader: TimeReader
) -> tuple[dict[str, Details], list[tuple[Matcher, list[int]]]]:
    """By the id in the download. Also each sheet, with the columns in which it may excuse someone from this work."""
    sheets = []
    details = {key: Details(claim.who) for key, claim in claims.items()}
    if groups:
        matcher, matches = _match(groups, claims, details)
        sheets.append((matcher, list[int]()))
        if matcher.sheet.group_column in (None, matcher.sheet.id_column):
            raise ChalkgradError(f"{groups} needs a row for each student, with their id and a column called Group.")
        for key, match in matches.items():
            if match.problem:
                details[key].problems.append(f"collected alone, because {groups.name} has {match.problem}")
            elif match.group or match.rows[0].group:
                _add_group(details[key], matcher, match)
            else:
                details[key].is_alone = True
    if times:
        matcher, matches = _match(times, claims, details)
        marks = [index for index, key in enumerate(matcher.sheet.keys) if key in ("grade", "mark", "score", "status")]
        sheets.append((matcher, [*time_columns(matcher.sheet), *marks]))
        found = reader.column(matcher.sheet, [person.row for match in matches.values() for person in match.rows])
        for key, match in matches.items():
            if match.group and not details[key].group and not match.problem:
                _add_group(details[key], matcher, match)
            details[key].is_draft = match.is_draft
            own = {found[person.row] for person in match.rows if person.row in found}
            if len(own) == 1 and not match.problem:
                details[key].time = own.pop()
            else:
                problem = match.problem or ("several times for this group" if own else "no time in the row")
                details[key].problems.append(f"no time is recorded, because {times.name} has {problem}")
    return details, sheets


def _match(path: Path, claims: dict[str, Claim], details: dict[str, Details]) -> tuple[Matcher, dict[str, Match]]:
    sheet = read_sheet(path)
    if sheet is None or not sheet.body:
        raise ChalkgradError(f"{path} lists no students. It must be CSV or .xlsx, with a row and an id for each.")
    matcher = Matcher(sheet, (claim.who for claim in claims.values()))
    matches = matcher.match({key: Claim(details[key].who, claim.known_as) for key, claim in claims.items()})
    if not any(match.rows for match in matches.values()):
        who, example = next(iter(claims.values())).who, "".join(each.id for each in matcher.people[:1])
        raise ChalkgradError(
            f"Nobody in {path} is in the download, so nothing was collected. The sheet has ids such as {example!r}, and "
            f"the download has {who.id!r} ({who.name}). Is it another assignment's sheet, or another kind of id?"
        )
    for key, match in matches.items():
        if not match.problem and not match.group:
            details[key].who, details[key].person = with_aliases(details[key].who, match.rows[0]), match.rows[0]
    return matcher, matches


def _add_group(own: Details, matcher: Matcher, match: Match) -> None:
    """Moodle names the group. Canvas names one member, whose row gives the group."""
    own.group = match.group or match.rows[0].group.encode(errors="replace").decode()
    rows = match.rows if match.group else matcher.group_of(match.rows[0])
    # A list of groups may leave out most of the class. If it has this member's id in the LMS, it has the others' too.
    has_lms_ids = not match.group and match.rows[0].id == plain_id(own.who.id)
    own.members = {person: matcher.identity(person, own.who.system, has_lms_ids) for person in rows}
    if not match.group:
        own.members[match.rows[0]] = Identity(
            own.who.system, own.who.id, own.members[match.rows[0]].name, own.who.aliases
        )
