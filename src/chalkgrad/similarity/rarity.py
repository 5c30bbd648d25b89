"""How much likelier it is that two answers to one question are this alike if one is a copy than if neither is.

A copy computes the same, or is altered to some degree. For each degree of likeness, the class shows how often an honest classmate
comes that close. The ratio is the mean over the degrees, so under chance it averages about 1 however common the answer is.
"""

import math
from collections import Counter
from collections.abc import Callable, Set
from dataclasses import dataclass

import numpy as np

from chalkgrad.similarity.questions import Question
from chalkgrad.similarity.traits import Outline, Trait

# At degree 0 they compute the same. The others are the least share of two answers' traits that both have.
_LEAST_OVERLAP = (1.0, 0.8, 0.6, 0.4)
_SHARE_OF_COPIES = (0.8, 0.04, 0.05, 0.04, 0.04)
_SHARE_WITH_ONLY_THE_MISTAKE = 0.03
UNLIKE = len(_SHARE_OF_COPIES)
# Up to this degree, the ways in which two answers are written are compared too.
_NEAR = 3
_BEYOND_THE_CLASS = 10
# A small class cannot show what is common, so it is joined by imagined classmates who answer as the catalogue does.
_IMAGINED_RIGHT, _IMAGINED_WRONG = 6, 2
# Neighbouring traits overlap, so it takes many to make one coincidence. The first few happen by chance.
_TRAITS_IN_A_COINCIDENCE = {"code": 15, "text": 8}
_BY_CHANCE = 4.0
_MOST_EVIDENCE = 30.0


def largest_ring(students: int) -> int:
    """What more students than this have in common is taken to come from the lectures or the book."""
    return max(12, students // 20)


@dataclass(frozen=True)
class Likeness:
    """Of each two students' answers. The diagonal is what an exact copy of that student's answer would give."""

    ratio: np.ndarray
    """The log of the likelihood ratio."""
    ratio_if_rewritten: np.ndarray
    """The same for a copier who writes every operation afresh, so that only what is computed tells."""
    degree: np.ndarray
    has_rare_stretch: np.ndarray


def likeness(
    question: Question,
    answers: list[Outline],
    mistakes: list[str],
    twins: np.ndarray,
    written_alike: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Likeness:
    """`twins` numbers the students so that those with the same code throughout have the same number.

    A version is what an answer computes. The way it is written is weighed by `written_alike`: see `habits`.
    """
    answers, right, wrong = (
        [Outline(each.meaning, each.traits) for each in own] for own in (answers, question.right, question.wrong)
    )
    numbers = {each: number for number, each in enumerate(dict.fromkeys([*answers, *right, *wrong]))}
    versions, of_student = list(numbers), np.array([numbers[each] for each in answers])
    holders = np.bincount(of_student, minlength=len(versions)).astype(np.float32)
    imagined = np.zeros(len(versions), np.float32)
    for known, count in ((right, _IMAGINED_RIGHT), (wrong, _IMAGINED_WRONG)):
        np.add.at(imagined, [numbers[each] for each in known], count / max(len(known), 1))

    has, traits = _table(versions)
    shared, lengths = has @ has.T, np.array([len(each.traits) for each in versions], np.float32)
    np.fill_diagonal(shared, lengths)
    overlap = shared / np.maximum(np.add.outer(lengths, lengths) - shared, 1)
    degrees = 1 + sum((overlap < least).astype(np.int8) for least in _LEAST_OVERLAP) + np.zeros_like(shared, np.int8)
    np.fill_diagonal(degrees, np.where(lengths > 0, 0, UNLIKE))

    pairs = np.ix_(of_student, of_student)
    degree, is_twin = degrees[pairs], np.equal.outer(twins, twins)
    answered = lengths[of_student] > 0
    # The members of a ring must not vouch for one another.
    ring = is_twin.sum(axis=1)
    size = answered.sum() - ring + 1 + imagined.sum()
    ratio = np.zeros(degree.shape, np.float32)
    for level, share in enumerate(_SHARE_OF_COPIES):
        is_close = degrees <= level
        close = (is_close @ holders)[of_student]
        outside = close - ((degree <= level) & is_twin).sum(axis=1) + (is_close @ imagined)[of_student]
        ratio += share * _surprise(degree <= level, is_twin, outside, size, _unseen(close[answered]))
    kinds = np.unique(mistakes, return_inverse=True)[1]
    is_same = np.equal.outer(kinds, kinds) & np.array([bool(each) for each in mistakes])
    mistake = _SHARE_WITH_ONLY_THE_MISTAKE * _surprise(is_same, is_twin, (is_same & ~is_twin).sum(axis=1), size, 1.0)

    known_traits = frozenset().union(*(each.traits for each in (*right, *wrong)))
    weights = _rarity(has, traits, known_traits, holders, overlap >= _LEAST_OVERLAP[1])
    stretch = (has * weights) @ has.T
    # A trait that only one version has is left out of the table, which would be too large with them all.
    elsewhere = known_traits.union(traits)
    alone = np.array([len(each.traits - elsewhere) for each in versions]) * (holders <= largest_ring(len(answers)))
    stretch[np.diag_indices_from(stretch)] += alone * math.log(_size(holders))
    # Between long answers that differ, a few shared traits say little.
    stretch *= shared / np.maximum(np.minimum.outer(lengths, lengths), 1)
    stretch = np.maximum(stretch / _TRAITS_IN_A_COINCIDENCE["text" if question.is_text else "code"] - _BY_CHANCE, 0)
    stretch = np.minimum(stretch, _MOST_EVIDENCE)[pairs]

    def evidence(ratio: np.ndarray) -> np.ndarray:
        ratio = np.maximum(_against_the_class(ratio, is_twin, size) + mistake, stretch > 0)
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(ratio) + stretch, np.float16)

    as_written = ratio * np.exp(written_alike(of_student, degrees <= _NEAR))
    return Likeness(evidence(as_written), evidence(ratio), degree, stretch > 0)


def _against_the_class(ratio: np.ndarray, is_twin: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Choices that come together, as in code from a lecture, are less rare than they seem one by one.

    The ratios of an answer with honest classmates should average 1. Where the rest average more, that is divided out.
    Nor can a class show that something is very much rarer than one in its own size.
    """
    outside = np.where(is_twin, 0, ratio)
    rest = ((outside.sum(axis=1, dtype=np.float64)[:, None] - outside) / size[:, None]).astype(np.float32)
    ratio = ratio / np.maximum(np.maximum(rest, rest.T), 1)
    return np.asarray(ratio / (1 + ratio / np.float32(_BEYOND_THE_CLASS * size.max())))


def _table(versions: list[Outline]) -> tuple[np.ndarray, list[Trait]]:
    """Which version has which of the traits that several versions have."""
    counts = Counter(trait for each in versions for trait in each.traits)
    columns = {trait: column for column, trait in enumerate(each for each in counts if counts[each] > 1)}
    has = np.zeros((len(versions), len(columns)), np.float32)
    for row, each in zip(has, versions, strict=True):
        row[[columns[trait] for trait in each.traits if trait in columns]] = 1
    return has, list(columns)


def _unseen(close: np.ndarray) -> float:
    """How many classmates to expect close to an answer that none was seen close to: Good and Turing's estimate."""
    return min(1.0, (np.count_nonzero(close == 2) + 1) / (np.count_nonzero(close == 1) + 1))


def _surprise(
    is_close: np.ndarray, is_twin: np.ndarray, outside: np.ndarray, size: np.ndarray, unseen: float
) -> np.ndarray:
    """One over the chance of coming so close, judged from the rest of the class, and by the commoner of the two answers."""
    others = np.maximum(outside[:, None].astype(np.float32) - ~is_twin, 0)
    chance = np.minimum((others + np.where(others < 0.01, np.float32(unseen), 1)) / size[:, None].astype(np.float32), 1)
    return np.asarray(is_close / np.maximum(chance, chance.T))


def _size(holders: np.ndarray) -> float:
    return float(holders.sum()) + 20


def _rarity(
    has: np.ndarray, traits: list[Trait], known: Set[Trait], holders: np.ndarray, is_near: np.ndarray
) -> np.ndarray:
    """The surprise of sharing each trait, and 0 unless it belongs to one family of near copies and almost nobody else."""
    owners = holders @ has
    in_a_family = np.max(((is_near * holders) @ has) * has, axis=0, initial=0)
    outsiders = owners - in_a_family
    is_rare = (outsiders <= 1 + holders.sum() / 200) & (owners <= largest_ring(int(holders.sum())))
    is_new = np.array([trait not in known for trait in traits], bool)
    return np.asarray(np.log(_size(holders) / np.maximum(owners - 1, 1)) * is_rare * is_new, np.float32)
