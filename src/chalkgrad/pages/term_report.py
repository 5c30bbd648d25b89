"""`chalkgrad report` with no assignment: one self-contained page on the term so far."""

import statistics
from pathlib import Path

from chalkgrad.course import Course
from chalkgrad.files import write_whole
from chalkgrad.gradebook.term import FALL, LOW_TOTAL, read_term
from chalkgrad.pages.persistence import commonest_misconceptions, persistent_mistakes
from chalkgrad.pages.templates import template


def write_term_report(course: Course, output: Path | None = None) -> Path:
    term = read_term(course)
    shares = [each.share for each in term.students if each.share is not None]
    page = template("term_report.html").render(
        settings=course.settings,
        term=term,
        median=statistics.median(shares) if shares else None,
        behind=sorted((each for each in term.students if each.behind), key=lambda each: each.share or 0),
        persistent=persistent_mistakes(term),
        commonest=commonest_misconceptions(term),
        low_total=LOW_TOTAL,
        fall=FALL,
    )
    output = output or course.root / "reports" / "term.html"
    write_whole(output, page)
    return output
