"""`chalkgrad report`: one page on how the class did, from which each name leads to that student's work."""

import os
import re
import statistics
from pathlib import Path
from urllib.parse import quote

from chalkgrad import __version__
from chalkgrad.course import Assignment, Course
from chalkgrad.errors import ChalkgradError
from chalkgrad.files import digest, write_whole
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.deadlines import Deadlines
from chalkgrad.gradebook.roster import Roster
from chalkgrad.gradebook.standing import Standing, standings
from chalkgrad.pages.feedback import Page, write_all
from chalkgrad.pages.histogram import histogram
from chalkgrad.pages.tally import OUTCOMES, Tally, commonest_first, joined
from chalkgrad.pages.templates import template


def write_report(course: Course, assignment: Assignment, output: Path | None = None) -> Path:
    with open_gradebook(course) as gradebook:
        roster = Roster(course, gradebook)
        excused = {person for name, person in Deadlines(course, gradebook, roster).excused if name == assignment.name}
    everyone = standings(course, assignment, roster)
    scores = {each.student: each.scores for each in everyone if each.scores}
    if not scores:
        raise ChalkgradError(f"Nothing is marked yet. Run `chalkgrad grade {assignment.name}`.")
    marks = {each.student: each.marks for each in everyone if each.scores and each.marks}
    tally = Tally()
    for student, own in marks.items():
        tally.add(student, own, scores[student])

    output = output or course.root / "reports" / f"{assignment.name}.html"
    # The report has pages of its own: those in feedback/ may be stale, and are released to students.
    folder = output.with_name(f"{output.stem}_students")
    pages = [
        Page(student, notebook, scores[student], folder / page_name(student))
        for student in marks
        for notebook in [course.folder("autograded", assignment.name, student) / assignment.notebook_name]
    ]
    written = _renewed(pages, folder)
    links = {page.student: quote(os.fsencode(f"{folder.name}/{page.target.name}")) for page in written}
    for student in [each.student for each in everyone if each.student not in links]:
        work = other_work(course, assignment.name, student, student in scores and student not in marks)
        links[student] = relative_link(work, output)
    credited = {person for each in everyone for person in roster.credited(assignment.name, each.student)}
    not_awaited = {*credited, *excused, *course.excluded}
    absent = [person for person in roster.people if person not in not_awaited]

    totals, out_of = [each.total for each in scores.values()], max(each.out_of for each in scores.values())
    page = template("report.html").render(
        name=assignment.name,
        handed_in=len(everyone),
        scores=scores,
        links=links,
        full_names={student: full_name(roster, assignment, student) for student in (*links, *absent)},
        absent=absent,
        median=statistics.median(totals),
        mean=statistics.fmean(totals),
        out_of=out_of,
        graders_points=max((each.points for each in marks.values()), default=0),
        graders_mean=statistics.fmean([each.earned for each in marks.values()] or [0]),
        to_read=sum(len(each.unmarked) for each in scores.values()),
        bars=histogram(totals, out_of),
        outcomes=tally.outcomes,
        kinds=[kind for kind in OUTCOMES if any(counts[kind] for counts in tally.outcomes.values())],
        misconceptions=commonest_first(tally.misconceptions),
        uncatalogued=commonest_first(joined(tally.uncatalogued)),
        is_explained=any(check.advice for own in marks.values() for each in own.exercises for check in each.checks),
        attention=[(each.student, line) for each in everyone for line in _attention(each)],
    )
    write_whole(output, page)
    return output


def _renewed(pages: list[Page], folder: Path) -> list[Page]:
    """Write the pages whose marked notebook or marks have changed, and return all that are there."""
    record = folder / ".written"
    before = set(record.read_text().split()) if record.exists() else set()
    sources = {
        page.student: digest(__version__, page.student, repr(page.scores), str(page.marked.stat().st_mtime_ns))
        for page in pages
    }
    stale = [page for page in pages if sources[page.student] not in before or not page.target.exists()]
    record.unlink(missing_ok=True)
    for page in (page for page, problem in write_all(stale, jobs=None) if problem):
        del sources[page.student]
    if sources:
        write_whole(record, "\n".join(sources.values()))
    return [page for page in pages if page.student in sources]


def full_name(roster: Roster, assignment: Assignment, student: str) -> str:
    """A group's folder goes by its members."""
    people = roster.credited(assignment.name, student)
    return " & ".join(roster.name(each) or each for each in people) if people[1:] else roster.name(people[0])


def page_name(student: str) -> str:
    """An id may be too long or too odd for an address."""
    return f"{student if re.fullmatch(r'[A-Za-z0-9_][A-Za-z0-9_.@-]*', student) else digest(student)[:16]}.html"


def _attention(standing: Standing) -> list[str]:
    is_blank = standing.marks is not None and not any(standing.marks.answered.values())
    return standing.attention + ["nothing is answered; was the wrong copy handed in?"] * is_blank


def other_work(course: Course, name: str, student: str, has_only_scores: bool) -> Path:
    """With no marked notebook of ours, there may be a feedback page, such as nbgrader's, or else what was handed in."""
    pages = course.folder("feedback", name, student).glob("*.html") if has_only_scores else ()
    return min(pages, default=course.folder("submitted", name, student))


def relative_link(path: Path, report: Path) -> str:
    return quote(os.fsencode(os.path.relpath(path.resolve(), report.parent.resolve()))) if path.exists() else ""
