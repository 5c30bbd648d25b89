"""How much likelier it is that two students wrote the same computation in the same way if one copied than if neither did.

Each value that both compute is a choice: `@` or `np.dot`, which operand first, a step of its own or not. A choice weighs by
how few of the class make it there. It weighs less if the student has made it before, since a habit is one coincidence
however often it shows. How far students keep to their habits is fitted to the class.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chalkgrad.similarity.traits import Choice, Outline, Site

# The shares of the choices that a copier may make afresh, each with how likely that is.
_REDONE = {"spelling": {0.05: 0.7, 0.25: 0.25, 1.0: 0.05}, "layout": {0.05: 0.4, 0.3: 0.4, 1.0: 0.2}}
# After how many choices a student's own record counts as much as the class's. The class picks one of these.
_STEADINESS = (0.03, 0.1, 0.3, 1, 3, 10, 100)
# Where few students compute a value, they are joined by this many who choose as the class does at others of its kind.
_BORROWED = 4.0
# The catalogue has this many votes at each of its sites.
_IMAGINED = 3.0
# How often a copier's edit is a given way of writing, however rare that is in the class.
_ODD_EDITS = 0.05
_Option = tuple[str, bool]
"""A way of writing, and whether its operands are in the usual order. So it can be recognised at another site."""
_UNSEEN = ("any other", False)
_MOST_EVIDENCE = 30.0


@dataclass
class _Tally:
    """Who chose what at one site. Option 0 is the usual one."""

    question: int
    options: list[_Option]
    students: np.ndarray
    chosen: np.ndarray
    counts: np.ndarray


class Habits:
    def __init__(self, answers: list[list[Outline]], known: list[list[Outline]], twins: np.ndarray) -> None:
        """`answers` is by question and then by student, and `known` has each question's catalogue."""
        self._size = len(twins)
        ring = np.bincount(twins)[twins]
        # The members of a ring must not vouch for one another.
        votes = np.minimum(ring, 2) / ring
        self._chances: dict[tuple[int, str], list[tuple[_Tally, np.ndarray]]] = defaultdict(list)
        for aspect in _REDONE:
            tallies = [
                tally
                for number, (own, catalogue) in enumerate(zip(answers, known, strict=True))
                for tally in _tallies(number, aspect, own, catalogue, votes)
            ]
            for tally, chances in zip(tallies, _chances(tallies, self._size), strict=True):
                self._chances[tally.question, aspect].append((tally, chances))

    def evidence(self, question: int, versions: np.ndarray, is_near: np.ndarray) -> np.ndarray:
        """The log of the ratio for each two students. It is 0 unless their `versions` of the answer are near."""
        total = np.zeros((self._size, self._size), np.float32)
        for aspect, redone in _REDONE.items():
            if not (sites := self._chances[question, aspect]):
                continue
            # There is a column for each option at each site.
            starts = np.cumsum([0, *(len(tally.options) for tally, _ in sites)])
            chance = np.zeros((self._size, starts[-1]), np.float32)
            could = np.zeros(chance.shape, bool)
            for start, (tally, chances) in zip(starts, sites, strict=False):
                chance[tally.students, start + tally.chosen] = chances
                could[tally.students, start : start + len(tally.options)] = True
            for version in np.unique(versions):
                rows, others = np.flatnonzero(versions == version), np.flatnonzero(is_near[version, versions])
                columns = np.flatnonzero(chance[rows].any(axis=0))
                own, theirs = chance[np.ix_(rows, columns)], np.ix_(others, columns)
                same, shared = (chance[theirs] > 0).T.astype(np.float32), could[theirs].T.astype(np.float32)
                surprise, ratios = (own > 0) / np.maximum(own, 1e-9), []
                for share, prior in redone.items():
                    # A disguise may be a way that honest students avoid. That is no evidence for a copy, but none against.
                    afresh = np.where(own > 0, np.minimum(share * (1 + _ODD_EDITS * surprise), 1), 1)
                    kept = np.log1p((1 - share) * surprise / afresh)
                    ratios.append(kept @ same + np.log(afresh) @ shared + math.log(prior))
                total[np.ix_(rows, others)] += np.logaddexp.reduce(ratios)
        return np.minimum((total + total.T) / 2, _MOST_EVIDENCE)


def _tallies(
    question: int, aspect: str, answers: list[Outline], known: list[Outline], votes: np.ndarray
) -> Iterator[_Tally]:
    made: dict[Site, dict[int, Choice]] = defaultdict(dict)
    foreseen: dict[Site, list[Choice]] = defaultdict(list)
    for student, answer in enumerate(answers):
        for choice in answer.choices:
            made[choice.site][student] = choice
    for choice in (choice for each in known for choice in each.choices):
        foreseen[choice.site].append(choice)
    for site, own in made.items():
        if len(own) < 2:
            continue
        students, listed = np.array(list(own)), foreseen[site]
        choices = [*own.values(), *listed]
        weights = [*votes[students].tolist(), *(_IMAGINED / len(listed) for _ in listed)]
        ways = [(each.layout, ()) if aspect == "layout" else (each.spelling, each.order) for each in choices]
        counts: dict[tuple[str, tuple[int, ...]], float] = defaultdict(float)
        for way, weight in zip(ways, weights, strict=True):
            counts[way] += weight
        spelling, order = max(counts, key=counts.__getitem__)
        labels = [(way[0], way[1] == order) for way in ways]
        options = list(dict.fromkeys([(spelling, True), *labels]))
        chosen = np.array([options.index(each) for each in labels])
        yield _Tally(question, options, students, chosen[: len(own)], np.bincount(chosen, weights))


def _chances(tallies: list[_Tally], size: int) -> list[np.ndarray]:
    """For each site, the chance that each of its students would choose as they did, given all their other choices."""
    if not tallies:
        return []
    # Sites are of one kind if they have the same usual option.
    kinds: dict[_Option, dict[_Option, float]] = {
        each.options[0]: {each.options[0]: 1, _UNSEEN: 0.5} for each in tallies
    }
    for tally in tallies:
        kind = kinds[tally.options[0]]
        for option, count in zip(tally.options, tally.counts, strict=True):
            kind[option] = kind.get(option, 0) + count
    numbers = {option: at for at, option in enumerate(dict.fromkeys(each for own in kinds.values() for each in own))}
    choices, chances, sides, options = [], [], [], []
    for tally in tallies:
        kind = kinds[tally.options[0]]
        places, counts = np.array([list(kind).index(each) for each in tally.options]), np.zeros(len(kind))
        counts[places] = tally.counts
        did = np.eye(len(kind))[places[tally.chosen]]
        borrowed = _BORROWED * _scaled(np.maximum(np.array(list(kind.values())) - did, 0.1))
        choices.append(did)
        chances.append(_scaled(np.maximum(counts - did, 0) + borrowed).ravel())
        sides.append((2 * tally.students[:, None] + (np.arange(len(kind)) > 0)).ravel())
        options.append((tally.students[:, None] + size * np.array([numbers[each] for each in kind])).ravel())
    # There is an entry for each option of each choice that anybody made.
    widths = np.concatenate([np.full(*each.shape) for each in choices])
    of_choice = np.repeat(np.arange(len(widths)), widths)
    did, chance = np.concatenate([each.ravel() for each in choices]), np.concatenate(chances)
    # One habit is to keep to the usual or not, and another is to favour an option.
    for habit in (np.concatenate(sides), np.concatenate(options)):
        own = np.unique(habit * len(widths) + of_choice, return_inverse=True)[1]
        seen, expected = (np.bincount(habit, each)[habit] - np.bincount(own, each)[own] for each in (did, chance))
        tries = (chance * (weight + seen) / (weight + expected) for weight in _STEADINESS)
        chance = max(
            (each / np.bincount(of_choice, each)[of_choice] for each in tries), key=lambda each: did @ np.log(each)
        )
    return np.split(chance[did > 0], np.cumsum([len(each.students) for each in tallies])[:-1])


def _scaled(weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
