"""Answers that are the reference's own."""

from typing import NamedTuple

from chalkgrad.similarity.questions import Question
from chalkgrad.similarity.work import Work

# Lengths in traits, of which a line of code has about twelve. Honest students hit upon a short reference, names and all.
_ENOUGH = 100
_LEAST_VERBATIM = 32
_LEAST_QUOTED = 12
_SPELT_ALIKE = 0.9
# They hit upon its structure more often still, so a renamed answer counts for less unless it is long enough alone.
_RENAMED_COUNTS = 2 / 3
_LEAST_RENAMED = 25


class Borrowed(NamedTuple):
    question: Question
    what: str
    length: float


def like_the_reference(work: Work, questions: list[Question]) -> list[Borrowed]:
    """The answers that come from the solutions, which the package holds, if there is too much of that for chance."""
    found = [borrowed(each, work.answers.get(each.item.name, "")) for each in questions if not each.item.is_secret]
    taken = [each for each in found if each]
    return taken if sum(each.length for each in taken) >= _ENOUGH else []


def borrowed(question: Question, answer: str) -> Borrowed | None:
    outline, reference = question.outline(answer), question.reference
    own, theirs = outline.traits, reference.traits
    if question.is_text:
        return Borrowed(question, "The model answer's words", _ENOUGH) if len(own & theirs) >= _LEAST_QUOTED else None
    if "BEGIN SOLUTION" in answer:
        return Borrowed(question, "The reference's own comment, BEGIN SOLUTION", _ENOUGH)
    if not theirs or len(own & theirs) < 0.95 * len(theirs):
        return None
    # Every right answer by the same route computes what the reference does. A copy also spells it so.
    if len(outline.spellings & reference.spellings) < _SPELT_ALIKE * len(reference.spellings):
        return None
    if len(theirs) >= _LEAST_VERBATIM and (outline, outline.names) == (reference, reference.names):
        return Borrowed(question, "The reference's code, with its names", len(theirs))
    counted = len(theirs) * (1 if len(theirs) >= _ENOUGH else _RENAMED_COUNTS * (len(theirs) >= _LEAST_RENAMED))
    return Borrowed(question, "The reference's code, apart from names and layout", counted)
