"""Weighing what two students share by how rare it is in the class.

Most answers are a line or two, which honest students write alike. So a likeness counts by its surprise: the log of one
over the chance that a classmate shares it. The answers' surprises combine into the odds of copying against chance.
A class of n has about n * n / 2 pairs in which chance can strike, and a pair is listed when its odds are well beyond that.
"""

import math
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chalkgrad.notebooks.items import Item
from chalkgrad.similarity.traits import Trait, code_traits, text_traits
from chalkgrad.similarity.work import Work

# A copier takes nearly every answer, or a few.
_SHARES_COPIED = (0.9, 0.3)
# Honest students are not independent: the strong ones agree, and so do the weak.
_MARGIN = 2.0
# A small class cannot show what is rare. These imagined classmates write short answers alike, and often as the reference.
_IMAGINED = 20
_SHARE_LIKE_THE_REFERENCE = 0.3
_RARE_SHARE, _RARE_COUNT = 0.03, 6
_MOST_COINCIDENCES = 4


class _Measure(NamedTuple):
    what: str
    alike: float
    """The share of their traits that makes two answers the same."""
    in_one: int
    """Neighbouring traits overlap, so it takes this many to make one coincidence."""


_CODE, _TEXT = _Measure("the same structure", 0.9, 16), _Measure("the same words", 0.5, 10)


class Shared(NamedTuple):
    item: str
    what: str
    weight: float


@dataclass(frozen=True)
class Pair:
    first: Work
    second: Work
    shared: list[Shared]

    @property
    def weight(self) -> float:
        return sum(each.weight for each in self.shared)


def similar_pairs(works: list[Work], items: dict[str, Item]) -> list[Pair]:
    """The most surprising first. `items` are the master's."""
    count = len(works)
    odds = np.zeros((len(_SHARES_COPIED), count, count), np.float32)
    surprises: dict[tuple[str, str], np.ndarray] = {}
    for item in (item for item in items.values() if not item.is_secret):
        measure, traits_of = (_CODE, code_traits) if item.cell.kind == "code" else (_TEXT, text_traits)
        # Anyone may quote the question.
        quoted = text_traits(item.question)
        traits = [traits_of(work.answers.get(item.name, "")) - quoted for work in works]
        alike = _surprise(traits, traits_of(item.model_answer), measure)
        # One symptom has many causes, so a bug counts only where the code agrees too.
        bug = _shared_bug([work.bugs.get(item.name, "") for work in works]) * (alike > 0)
        surprises[item.name, measure.what] = alike.astype(np.float16)
        surprises[item.name, "the same bug, which is in no catalogue"] = bug.astype(np.float16)
        answered = np.array([bool(each) for each in traits])
        for total, share in zip(odds, _SHARES_COPIED, strict=True):
            total += np.log(share * np.exp(alike + bug) * (alike > 0) + 1 - share) * np.outer(answered, answered)
    is_listed = np.triu(odds.max(axis=0) >= math.log((count + _IMAGINED) ** 2 / 2) + _MARGIN, 1)
    pairs = [
        Pair(works[a], works[b], [Shared(*key, float(each[a, b])) for key, each in surprises.items() if each[a, b] > 0])
        for a, b in np.argwhere(is_listed)
    ]
    return sorted(pairs, key=lambda pair: -pair.weight)


def _surprise(traits: Sequence[Set[Trait]], reference: Set[Trait], measure: _Measure) -> np.ndarray:
    """For each two students, and 0 where their answers are not alike."""
    size = len(traits) + _IMAGINED
    owners = Counter(trait for own in traits for trait in own)
    columns = {trait: column for column, trait in enumerate(trait for trait in owners if owners[trait] > 1)}
    has = np.zeros((len(traits), len(columns)), np.float32)
    for row, own in zip(has, traits, strict=True):
        row[[columns[trait] for trait in own if trait in columns]] = 1
    shared, lengths = has @ has.T, np.array([max(len(own), 1) for own in traits], np.float32)

    # The whole answer is the same, and so many classmates have it too.
    is_same = shared >= measure.alike * np.maximum.outer(lengths, lengths)
    is_reference = np.array([len(own & reference) >= measure.alike * len(own) for own in traits])
    expected = np.maximum(np.exp(-lengths / measure.in_one), _SHARE_LIKE_THE_REFERENCE * is_reference)
    classmates = np.maximum(is_same.sum(axis=1) - 1, 1) + _IMAGINED * expected
    whole = is_same * np.log(size / np.maximum.outer(classmates, classmates))

    # Or a long stretch is, which nearly nobody else has. That is more than one coincidence.
    rare = max(_RARE_COUNT, _RARE_SHARE * size)
    rarity = [
        math.log(size / (owners[each] - 1)) * (owners[each] <= rare and each not in reference) for each in columns
    ]
    overlap = shared / np.minimum.outer(lengths, lengths)
    stretch = (has * np.array(rarity, np.float32)) @ has.T / measure.in_one * overlap**2
    stretch = np.minimum(stretch, _MOST_COINCIDENCES * math.log(size)) * (stretch > math.log(size))
    return np.asarray(np.maximum(whole, stretch), np.float32)


def _shared_bug(bugs: list[str]) -> np.ndarray:
    """Half the surprise, since the code that causes the bug has already been counted."""
    _, kinds, counts = np.unique(bugs, return_inverse=True, return_counts=True)
    surprise = np.log((len(bugs) + _IMAGINED) / counts[kinds]) / 2 * np.array([bool(bug) for bug in bugs])
    return np.asarray(np.equal.outer(kinds, kinds) * surprise, np.float32)
