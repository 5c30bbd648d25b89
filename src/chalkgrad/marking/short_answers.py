"""Formulas, values and choices: that graders and notebook agree, and the wrong answers that the graders list."""

import ast
import itertools
from typing import Any

from chalkgrad.catalogue.variants import Variant
from chalkgrad.checks.one_line import ShortAnswer
from chalkgrad.core.compare import RTOL
from chalkgrad.core.forms import letters_in
from chalkgrad.core.values import all_numbers
from chalkgrad.errors import CourseError
from chalkgrad.notebooks.items import Item, ItemKind

# Each wrong set of options is an entry of the catalogue.
_MAX_OPTIONS = 8


def listed_mistakes(item: Item, told: ShortAnswer, right: Any) -> list[Variant]:
    """`right` is the reference's answer."""
    if told.kind is not item.kind:
        raise CourseError(
            f'`{item.name}` is graded as a {told.kind.value}, so its cell needs the tag "{told.kind.value}".'
        )
    if item.kind is ItemKind.FORMULA:
        _require_closed_form(item, told)
        return []
    if item.kind is ItemKind.CHOICE:
        return _wrong_choices(item, dict(told.wrong), letters_in(right))
    found = []
    for number, (wrong, advice) in enumerate(told.wrong, start=1):
        # Whoever is as near to a wrong value as they would have to be to the right one gets its advice.
        rtol = (RTOL if told.rtol is None else told.rtol) + (told.atol or 0) / (
            abs(all_numbers(wrong)).max(initial=0) + 1e-3
        )
        source = f"{item.name} = {wrong!r}"
        found.append(Variant(item.name, f"wrong_value_{number}", source, advice, float(rtol)))
    return found


def _require_closed_form(item: Item, told: ShortAnswer) -> None:
    if objection := item.objection(item.cell.source):
        raise CourseError(f"The reference of `{item.name}` would earn a student nothing: {objection}.")
    definition = ast.parse(item.cell.source).body[-1]
    assert isinstance(definition, ast.FunctionDef)
    parameters = tuple(each.arg for each in definition.args.args)
    if told.symbols and told.symbols != parameters:
        raise CourseError(
            f'formula("{item.name}", ...) needs a range for each of {", ".join(parameters)}, in that order.'
        )


def _wrong_choices(item: Item, advice: dict[str, str], right: str) -> list[Variant]:
    options = item.options
    if not 2 <= len(set(options)) == len(options) <= _MAX_OPTIONS:
        raise CourseError(
            f"The text above the choice `{item.name}` must list 2 to {_MAX_OPTIONS} options, like `- **A.** Nothing.`"
        )
    if not set(right) <= set(options) or not (item.several or len(right) == 1):
        raise CourseError(f'`{item.name}` must be one of its options, like "{options[0]}", or a list of them.')
    if unknown := sorted(advice.keys() - set(options)):
        raise CourseError(f"There is advice for {', '.join(unknown)}, which `{item.name}` does not offer.")
    if not item.several:
        wrong = [letter for letter in options if letter != right and letter in advice]
        return [Variant(item.name, f"option_{each}", f'{item.name} = "{each}"', advice[each]) for each in wrong]
    found = []
    for size in range(len(options) + 1):
        for chosen in itertools.combinations(options, size):
            if slips := sorted((set(chosen) ^ set(right)) & advice.keys()):
                text = " ".join(f"{letter}: {advice[letter]}" for letter in slips)
                found.append(Variant(item.name, f"options_{''.join(chosen)}", f"{item.name} = {list(chosen)}", text))
    return found
