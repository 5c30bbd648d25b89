"""What is compared in each question: the students' own part, beside the answers that the course itself knows."""

import functools
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass, field

from chalkgrad.catalogue.variants import read_catalogue
from chalkgrad.course import Assignment
from chalkgrad.notebooks.built import read_master, read_release
from chalkgrad.notebooks.items import Item, items
from chalkgrad.similarity.traits import Outline, code_outline, text_outline, words_in
from chalkgrad.similarity.work import Work

# A function this short is a placeholder, such as `return np.zeros_like(a)`, unless the reference is as short.
_LEAST_TRAITS = 3
_LEAST_TOPIC_WORDS = 3


@dataclass
class Question:
    item: Item
    """The master's."""
    stub: str
    exercises: Set[str]
    other_routes: list[str]
    mistakes: list[str]
    _outlines: dict[str, Outline] = field(default_factory=dict)

    @property
    def is_text(self) -> bool:
        return self.item.cell.kind != "code"

    @functools.cached_property
    def _released(self) -> Outline:
        if self.is_text:
            return text_outline(f"{self.item.question}\n{self.stub}")
        return code_outline(self.stub, self.exercises)

    def outline(self, answer: str) -> Outline:
        """Without what was released: anyone may quote the question, and everyone keeps the stub's code."""
        if answer not in self._outlines:
            whole = text_outline(answer) if self.is_text else code_outline(answer, self.exercises)
            self._outlines[answer] = whole.without(self._released)
        return self._outlines[answer]

    @property
    def reference(self) -> Outline:
        return self.outline(self.item.model_answer)

    @property
    def right(self) -> list[Outline]:
        return [self.reference, *map(self.outline, self.other_routes)]

    @property
    def wrong(self) -> list[Outline]:
        return [self.outline(each) for each in self.mistakes]


def read_questions(assignment: Assignment) -> list[Question]:
    master, released = read_master(assignment), items(read_release(assignment))
    routes = read_catalogue(assignment.graders / "alternatives.py", "alternative", master)
    mistakes = read_catalogue(assignment.graders / "mistakes.py", "mistake", master)
    return [
        Question(
            item,
            released[name].cell.source if name in released else "",
            frozenset(master.exercises),
            [each.source for each in routes.of(name)],
            [each.source for each in mistakes.of(name)],
        )
        for name, item in items(master).items()
    ]


def attempts(works: list[Work], questions: list[Question]) -> list[list[Outline]]:
    """By question and then by student. A placeholder or an excuse is left empty: all who give up do so alike."""
    topics = _topics(questions)
    found = []
    for work in works:
        answers = [work.answers.get(each.item.name, "") for each in questions]
        own = [each.outline(answer) for each, answer in zip(questions, answers, strict=True)]
        repeats = Counter(own)
        for number, each in enumerate(questions):
            is_short = len(own[number].traits) < min(_LEAST_TRAITS, len(each.reference.traits))
            if not each.item.is_assigned and (is_short or repeats[own[number]] > 1):
                own[number] = Outline()
        is_nearly_blank = sum(map(bool, own)) <= len(own) / 2
        for number, each in enumerate(questions):
            if is_nearly_blank and each.is_text and len(_words(answers[number]) & topics[number]) < _LEAST_TOPIC_WORDS:
                own[number] = Outline()
        found.append(own)
    return [list(column) for column in zip(*found, strict=True)]


def _words(text: str) -> set[str]:
    return {word[0].casefold() for word in words_in(text) if len(word[0]) > 3}


def _topics(questions: list[Question]) -> list[set[str]]:
    """The words of each question and its model answer that at most one other question uses."""
    own = [_words(f"{each.item.question} {each.item.model_answer}") for each in questions]
    uses = Counter(word for words in own for word in words)
    return [{word for word in words if uses[word] <= 2} for words in own]
