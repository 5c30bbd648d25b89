"""Adding up the evidence of all answers for each two students, and joining those who are too alike into groups.

A class of n has n(n - 1)/2 pairs in which chance can strike, so a pair is listed when copying explains its answers at
least twice that many times better than chance does.
"""

import functools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chalkgrad.similarity.habits import Habits
from chalkgrad.similarity.questions import Question, attempts
from chalkgrad.similarity.rarity import UNLIKE, largest_ring, likeness
from chalkgrad.similarity.traits import Outline
from chalkgrad.similarity.work import Work

# A copier takes none, some or nearly all of the answers of each kind. These are the shares, and how likely each is.
_SHARES_COPIED = np.array([0.0, 0.5, 0.97], np.float32)
_PRIORS = {"code": (0.1, 0.45, 0.45), "short": (0.6, 0.1, 0.3), "text": (0.6, 0.1, 0.3)}
# The share of copiers who keep only what the code computes.
_REWRITERS = 0.2
# An error in a common answer's rarity is multiplied by the size of a ring.
_RING_MARGIN = 1.0
_LEAST_ODDS = 100
_MOST_UNDECIDED = 10
_UNDECIDED_WITHIN = _WEAK_BELOW = math.log(20)


def bar(students: int, ring: int = 2) -> float:
    """The weight at which a pair is listed, or a ring of this size."""
    return math.log(max(2 * math.comb(students, ring), _LEAST_ODDS))


class Shared(NamedTuple):
    """One answer that two students have alike."""

    question: Question
    degree: int
    """0 if they compute the same. See `rarity`."""
    respelt: int
    """How many of the operations that both have are written in different ways."""
    others: int
    """How many students outside their group come as close, in spelling too."""
    with_the_mistake: int | None
    """If both are wrong in the same way, how many outside their group are."""
    has_rare_stretch: bool
    weight: float

    @property
    def is_weak(self) -> bool:
        """Whether chance alone would often give two students as much."""
        return self.weight < _WEAK_BELOW


@dataclass(frozen=True)
class Group:
    """Two students, or a ring. Each link is the closest that joins one more member to it."""

    students: list[str]
    links: list[tuple[Work, Work, list[Shared]]]

    @property
    def answers(self) -> list[str]:
        """The names of those that make the case, the weightiest first."""
        shared = [each for _, _, own in self.links for each in own]
        strong = [each for each in shared if not each.is_weak]
        return list(dict.fromkeys(each.question.item.name for each in strong or shared))


class Evidence:
    def __init__(self, works: list[Work], questions: list[Question]) -> None:
        self._works, self._questions = works, questions
        self._answers = answers = attempts(works, questions)
        twins = _twins([own for each, own in zip(questions, answers, strict=True) if _kind(each) == "code"], len(works))
        habits = Habits(answers, [[*each.right, *each.wrong] for each in questions], twins)
        self._likenesses = [
            likeness(
                each,
                own,
                [work.mistakes.get(each.item.name, "") * bool(answer) for work, answer in zip(works, own, strict=True)],
                twins,
                functools.partial(habits.evidence, number),
            )
            for number, (each, own) in enumerate(zip(questions, answers, strict=True))
        ]
        self._answered = np.array([[bool(each) for each in own] for own in answers])
        by_kind = {kind: self._of_kind(kind, [each.ratio for each in self._likenesses]) for kind in _PRIORS}
        rewritten = self._of_kind("code", [each.ratio_if_rewritten for each in self._likenesses])
        by_kind["code"] = np.logaddexp(by_kind["code"] + math.log(1 - _REWRITERS), rewritten + math.log(_REWRITERS))
        self.weights = np.sum(list(by_kind.values()), axis=0)
        """For each two students, the log of how much better copying explains their answers than chance does."""
        count = len(works)
        self._bar = bar(count)
        # Each further twin is one more coincidence, while the number of possible rings grows more slowly.
        bars = [min(self._bar, bar(count, k) / max(k - 1, 1) + _RING_MARGIN) for k in np.bincount(twins)[twins]]
        self._is_listed = self.weights >= np.where(np.equal.outer(twins, twins), np.array(bars, np.float32), self._bar)
        # A copier of the code alone has other answers of their own.
        code_only = by_kind["code"].diagonal() + math.log(_PRIORS["short"][0] * _PRIORS["text"][0])
        self.too_common = int(np.count_nonzero(code_only < self._bar))
        """For how many students even an exact copy of all their code would not be listed."""

    def _of_kind(self, kind: str, ratios: list[np.ndarray]) -> np.ndarray:
        size = len(self._works)
        totals = np.log(np.array(_PRIORS[kind], np.float32))[:, None, None] + np.zeros((size, size), np.float32)
        for question, logs, answered in zip(self._questions, ratios, self._answered, strict=True):
            if _kind(question) == kind:
                ratio, both = np.exp(logs.astype(np.float32)), np.outer(answered, answered)
                for total, share in zip(totals[1:], _SHARES_COPIED[1:], strict=True):
                    total += np.log(share * ratio + 1 - share) * both
        return np.asarray(np.logaddexp.reduce(totals))

    def groups(self) -> list[Group]:
        """The strongest first."""
        group_of = list(range(len(self._works)))
        joins = []
        for a, b in self._strongest_first(self._is_listed):
            if (kept := group_of[a]) != (joined := group_of[b]):
                group_of = [kept if each == joined else each for each in group_of]
                joins.append((a, b))
        links = defaultdict(list)
        for a, b in joins:
            links[group_of[a]].append((a, b))
        return [self._group(each) for each in links.values()]

    def undecided(self, groups: list[Group]) -> list[Group]:
        """The closest pairs that fall short. An honest class of this size often has one or two like them."""
        group_of = {student: number for number, group in enumerate(groups) for student in group.students}
        numbers = np.array([group_of.get(work.student, -1 - at) for at, work in enumerate(self._works)])
        is_near = (self.weights >= self._bar - _UNDECIDED_WITHIN) & np.not_equal.outer(numbers, numbers)
        return [self._group([pair]) for pair in self._strongest_first(is_near)[:_MOST_UNDECIDED]]

    def _strongest_first(self, chosen: np.ndarray) -> list[tuple[int, int]]:
        pairs = np.argwhere(np.triu(chosen, 1))
        order = np.argsort(-self.weights[pairs[:, 0], pairs[:, 1]], kind="stable")
        return [(a, b) for a, b in pairs[order].tolist()]

    def _group(self, pairs: list[tuple[int, int]]) -> Group:
        members = sorted({each for pair in pairs for each in pair})
        outsiders = np.delete(np.arange(len(self._works)), members)
        links = [(self._works[a], self._works[b], self._shared(a, b, outsiders)) for a, b in pairs]
        return Group([self._works[each].student for each in members], links)

    def _shared(self, a: int, b: int, outsiders: np.ndarray) -> list[Shared]:
        """An answer that most of the class has too would only make the case look stronger than it is."""
        found = []
        for question, alike, own in zip(self._questions, self._likenesses, self._answers, strict=True):
            if (weight := float(max(alike.ratio[a, b], alike.ratio_if_rewritten[a, b]))) > 0:
                degree = int(alike.degree[a, b])
                mistakes = [work.mistakes.get(question.item.name) for work in self._works]
                agreed = len(own[a].spellings & own[b].spellings)
                respelt = len({each.site for each in own[a].choices} & {each.site for each in own[b].choices}) - agreed
                others = max(
                    sum(len(own[member].spellings & own[each].spellings) >= agreed for each in near)
                    for member in (a, b)
                    for near in [outsiders[alike.degree[member, outsiders] <= min(degree, UNLIKE - 1)]]
                )
                is_same_mistake = mistakes[a] and mistakes[a] == mistakes[b]
                alike_wrong = sum(mistakes[each] == mistakes[a] for each in outsiders) if is_same_mistake else None
                is_rare = bool(alike.has_rare_stretch[a, b])
                if is_rare or 2 * others <= len(outsiders):
                    found.append(Shared(question, degree, respelt, others, alike_wrong, is_rare, weight))
        return sorted(found, key=lambda each: -each.weight)


def _kind(question: Question) -> str:
    return "text" if question.is_text else "short" if question.item.is_secret else "code"


def _twins(code: list[list[Outline]], students: int) -> np.ndarray:
    """A number for each student, which those with the same code in every exercise share."""
    whole = [tuple(own[student] for own in code) for student in range(students)]
    counts = Counter(whole)
    first = {each: student for student, each in enumerate(whole)}
    return np.array(
        [
            first[each] if 2 * sum(map(bool, each)) > len(each) and counts[each] <= largest_ring(students) else student
            for student, each in enumerate(whole)
        ]
    )
