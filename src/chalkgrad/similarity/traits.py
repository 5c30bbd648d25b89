"""What is compared of an answer: what it computes, the small patterns in that, and the choices made in writing it."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from chalkgrad.similarity.expressions import Value
from chalkgrad.similarity.flow import Flow
from chalkgrad.similarity.terms import Term

MAX_CHARACTERS = 20_000
_RUN = 4
_Node = TypeVar("_Node", Term, Value)

Trait = tuple[str, ...]
"""An operation with one of its operands, or a run of four words."""


class Site(NamedTuple):
    """A value that two answers may both compute."""

    key: int
    repeat: int
    """How often the answer has computed it before."""


class Choice(NamedTuple):
    """How the value at a site was written."""

    site: Site
    spelling: str
    order: tuple[int, ...]
    """The keys of the operands."""
    layout: str
    """Whether it is a step with a name, and what wraps it."""


@dataclass(frozen=True)
class Outline:
    """An answer as it is compared. It is false if there is nothing to compare."""

    meaning: frozenset[int | Trait] = frozenset()
    """The keys of all that it computes, or the whole text."""
    traits: frozenset[Trait] = frozenset()
    """These outlast small changes of meaning."""
    choices: tuple[Choice, ...] = ()
    places: dict[Trait, set[int]] = field(default_factory=dict, compare=False)
    """The lines of each operation, or the numbers of the words of each run."""
    names: frozenset[str] = field(default=frozenset(), compare=False)

    def __bool__(self) -> bool:
        return bool(self.traits)

    @functools.cached_property
    def spellings(self) -> frozenset[tuple[Site, str, tuple[int, ...]]]:
        return frozenset((each.site, each.spelling, each.order) for each in self.choices)

    def without(self, given: "Outline") -> "Outline":
        choices = tuple(each for each in self.choices if each not in given.choices)
        places = {trait: own for trait, own in self.places.items() if trait not in given.places}
        return Outline(self.meaning - given.meaning, self.traits - given.traits, choices, places, self.names)


def words_in(text: str) -> list[re.Match[str]]:
    """A pasted picture's data is no words."""
    return [each for each in re.finditer(r"(data:\S+)|\w+", text[:MAX_CHARACTERS]) if not each[1]]


def text_outline(text: str) -> Outline:
    words = tuple(word[0].casefold() for word in words_in(text))
    places: dict[Trait, set[int]] = defaultdict(set)
    for start in range(len(words) - _RUN + 1):
        places[words[start : start + _RUN]].update(range(start, start + _RUN))
    return Outline(frozenset([words]), frozenset(places), (), dict(places)) if places else Outline()


def code_outline(source: str, exercises: Set[str] = frozenset()) -> Outline:
    try:
        flow = Flow(source[:MAX_CHARACTERS], exercises)
    except RecursionError:
        return replace(text_outline(source), places={})

    def needs(value: Value) -> list[Value]:
        update = [flow.updates[value]] if value in flow.updates else []
        return [*sorted(value.inputs, key=lambda each: each.term.key), *update]

    values = list(_reached(flow.results, needs))
    ends = [each.term for each in (*flow.results, *(flow.updates[each] for each in values if each in flow.updates))]
    terms = list(_reached(ends, lambda term: term.parts))
    places: dict[Trait, set[int]] = defaultdict(set)
    choices, repeats = [], Counter[int]()
    for value in values:
        term = value.term
        places[_pattern(term)] |= value.lines
        if value.spelling:
            order = tuple(each.term.key for each in value.inputs)
            layout = " ".join(["named"] * bool(value.name) + sorted(value.wrappers))
            choices.append(Choice(Site(term.key, repeats[term.key]), value.spelling, order, layout))
            repeats[term.key] += 1
    traits = frozenset(trait for term in terms for trait in _traits(term)) or frozenset(map(_pattern, ends))
    names = frozenset(each.name for each in values)
    return Outline(frozenset(each.key for each in terms), traits, tuple(choices), dict(places), names)


def _reached(starts: list[_Node], needs: Callable[[_Node], Iterable[_Node]]) -> Iterator[_Node]:
    waiting, seen = list(starts), set[_Node]()
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            waiting += needs(node)
            yield node


def _pattern(term: Term) -> Trait:
    labels = [each.label for each in term.parts]
    return (term.label, *(sorted(labels) if term.commutes else labels))


def _traits(term: Term) -> Iterator[Trait]:
    for at, part in enumerate(term.parts):
        position = "" if term.commutes else str(at)
        yield (term.label, position, part.label)
        yield (term.label, position, *_pattern(part))
