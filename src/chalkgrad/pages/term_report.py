"""`chalkgrad report` with no assignment: one page on the term so far, from which each mark leads to that work."""

import statistics
from pathlib import Path

from chalkgrad.course import Course
from chalkgrad.files import write_whole
from chalkgrad.gradebook.term import FALL, LOW_TOTAL, Work, read_term
from chalkgrad.pages.persistence import commonest_misconceptions, persistent_mistakes
from chalkgrad.pages.report import other_work, page_name, relative_link, write_report
from chalkgrad.pages.templates import template


def write_term_report(course: Course, output: Path | None = None) -> Path:
    term = read_term(course)
    output = output or course.root / "reports" / "term.html"
    reports = {each.name: write_report(course, course.assignment(each.name)) for each in term.assignments}
    shares = [each.share for each in term.students if each.share is not None]
    page = template("term_report.html").render(
        settings=course.settings,
        term=term,
        show_time=course.show_time,
        reports={name: relative_link(path, output) for name, path in reports.items()},
        link=lambda name, work: (
            relative_link(_place_of(course, name, work, reports[name]), output) if work.folder else ""
        ),
        median=statistics.median(shares) if shares else None,
        behind=sorted((each for each in term.students if each.behind), key=lambda each: each.share or 0),
        persistent=persistent_mistakes(term),
        commonest=commonest_misconceptions(term),
        low_total=LOW_TOTAL,
        fall=FALL,
    )
    write_whole(output, page)
    return output


def _place_of(course: Course, name: str, work: Work, report: Path) -> Path:
    """The class report's page on this work, or else nbgrader's feedback, or else what was handed in."""
    if work.marks and (page := report.with_name(f"{report.stem}_students") / page_name(work.folder)).exists():
        return page
    return other_work(course, name, work.folder, work.state == "marked" and not work.marks)
