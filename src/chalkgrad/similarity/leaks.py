"""Answers that are the reference's own."""

from chalkgrad.notebooks.items import Item
from chalkgrad.similarity.pairs import Shared
from chalkgrad.similarity.traits import code_traits, text_traits
from chalkgrad.similarity.work import Work

# Lengths in traits, of which a line of code has about ten. Honest students hit upon a short reference, names and all.
_LEAST_VERBATIM = 25
_LEAST_RENAMED = 80
_VERBATIM_IN_ALL = 80
_LEAST_QUOTED = 12


def like_the_reference(work: Work, items: dict[str, Item]) -> list[Shared]:
    """The answers that come from the solutions, which the package holds, if there is too much of that for chance."""
    found, length = [], 0
    for name, answer in work.answers.items():
        model = items[name].model_answer
        if items[name].is_secret:
            continue
        if items[name].cell.kind != "code":
            quoted = (text_traits(answer) & text_traits(model)) - text_traits(items[name].question)
            if len(quoted) >= _LEAST_QUOTED:
                found.append(Shared(name, "the model answer's words", len(quoted)))
                length += _VERBATIM_IN_ALL
        elif "BEGIN SOLUTION" in answer:
            found.append(Shared(name, "the reference's own comment, BEGIN SOLUTION", 0))
            length += _VERBATIM_IN_ALL
        elif _is_copy(answer, model, True, _LEAST_VERBATIM) or _is_copy(answer, model, False, _LEAST_RENAMED):
            found.append(Shared(name, "the reference's code", len(code_traits(model, with_names=True))))
            length += int(found[-1].weight)
    return found if length >= _VERBATIM_IN_ALL else []


def _is_copy(answer: str, reference: str, with_names: bool, least: int) -> bool:
    theirs = code_traits(reference, with_names)
    return len(theirs) >= least and len(theirs & code_traits(answer, with_names)) >= 0.95 * len(theirs)
