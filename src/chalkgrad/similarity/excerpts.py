"""An answer as the page shows it: without the released text, and with what it shares with another marked."""

import itertools
from collections import Counter
from typing import NamedTuple

from chalkgrad.similarity.questions import Question
from chalkgrad.similarity.traits import MAX_CHARACTERS, words_in

_SHARED_IN_A_LINE = 0.75


class Piece(NamedTuple):
    text: str
    is_shared: bool


def excerpt(question: Question, answer: str, other: str) -> list[Piece]:
    own = question.outline(answer)
    shared = own.places.keys() & question.outline(other).places.keys()
    in_shared = Counter(place for trait in shared for place in own.places[trait])
    if question.is_text:
        return _text(answer[:MAX_CHARACTERS], set(in_shared), f"{question.item.question}\n{question.stub}")
    in_any = Counter(place for places in own.places.values() for place in places)
    released = {line.strip() for line in question.stub.split("\n")} | {""}
    # A line that is compared is the student's own, even if the stub has one like it elsewhere.
    return [
        Piece(f"{line}\n", in_shared[number] >= _SHARED_IN_A_LINE * in_any[number] > 0)
        for number, line in enumerate(answer[:MAX_CHARACTERS].split("\n"), start=1)
        if in_any[number] or line.strip() not in released or line.lstrip().startswith(("def ", "class "))
    ]


def _text(answer: str, shared: set[int], released: str) -> list[Piece]:
    """`shared` holds the numbers of words. What lies between two shared words is marked with them."""
    marked, words = [False] * len(answer), words_in(answer)
    for number in shared:
        start, end = words[number - 1].end() if number - 1 in shared else words[number].start(), words[number].end()
        marked[start:end] = [True] * (end - start)
    quoted, pieces, position = {line.strip() for line in released.split("\n")} - {""}, list[Piece](), 0
    for line in answer.splitlines(keepends=True):
        if line.strip() not in quoted:
            for is_shared, run in itertools.groupby(enumerate(line, position), lambda each: marked[each[0]]):
                pieces.append(Piece("".join(letter for _, letter in run), is_shared))
        position += len(line)
    return pieces
