"""A script as a list of pieces, and the ones that a choice of exercises needs."""

import itertools
import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import cached_property

from nbformat import NotebookNode

from chalkgrad.authoring.master import identify
from chalkgrad.notebooks.cells import CHECK_PREFIX, Role
from chalkgrad.notebooks.items import HEADING
from chalkgrad.program.statements import Statement, statements_in

_SECTION = re.compile(r"^(?=## )", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Piece:
    """A code cell, or a text cell up to its next section or item."""

    cell: NotebookNode
    source: str
    role: Role
    topic: int
    """0 is the introduction. A section that asks nothing shares the topic of the next one."""
    item: str = ""
    """The item that it asks for, answers or checks."""
    in_experiment: bool = False

    @cached_property
    def statements(self) -> tuple[Statement, ...]:
        return statements_in(self.source) if self.cell.cell_type == "code" else ()

    @cached_property
    def binds(self) -> set[str]:
        """A check's names are private to it."""
        return set() if self.role is Role.CHECK else {name for each in self.statements for name in each.binds}

    @cached_property
    def needs(self) -> set[str]:
        """The names that it reads before it has bound them. A function may read any, whenever it is called."""
        bound: set[str] = set()
        needed: set[str] = set()
        for each in self.statements:
            needed |= each.reads - bound
            bound |= each.binds
        return needed


def outline(cells: list[NotebookNode]) -> list[Piece]:
    named = [(cell, *_role(cell)) for cell in cells]
    pieces: list[Piece] = []
    topic, has_item, in_experiment = 0, True, False
    for index, (cell, role, name) in enumerate(named):
        if role is not Role.TEXT:
            has_item |= bool(name)
            topic = max(topic, 1 if name else 0)
            pieces.append(Piece(cell, cell.source, role, topic, name, in_experiment))
            continue
        for section in filter(str.strip, _SECTION.split(cell.source)):
            if section.startswith("## "):
                topic, has_item = topic + has_item, False
                in_experiment = section.startswith("## Experiment")
            # The item's own words run from its heading to the end of the cell.
            asked = _asked_by(section, named[index + 1 :])
            start = max((each.start() for each in HEADING.finditer(section)), default=0) if asked else len(section)
            for text, item in ((section[:start], ""), (section[start:], asked)):
                if text.strip():
                    pieces.append(Piece(cell, text.strip("\n"), role, topic, item, in_experiment))
    return pieces


def _role(cell: NotebookNode) -> tuple[Role, str]:
    name, flags = identify(cell)
    if flags.get("solution"):
        return Role.WRITTEN if flags.get("grade") else Role.ANSWER, name
    return (Role.CHECK, name.removeprefix(CHECK_PREFIX)) if flags.get("grade") else (Role(name), "")


def _asked_by(section: str, following: list[tuple[NotebookNode, Role, str]]) -> str:
    heading = "".join(HEADING.findall(section)[-1:])
    later = [(role, name) for _, role, name in following if role in (Role.ANSWER, Role.WRITTEN)]
    if not heading or not later:
        return ""
    return next((name for role, name in later if role is Role.ANSWER and f"`{name}`" in heading), later[0][1])


def needed_pieces(
    pieces: list[Piece],
    chosen: set[str],
    is_whole: bool,
    graded_with: Callable[[str], set[str]],
    in_words: Container[str],
) -> dict[Piece, str]:
    """The pieces to keep, in order. An answer that is left out but has to be supplied comes with who needs it.

    `graded_with` gives the names that an exercise's graders use. The items `in_words` are set by their text alone.
    """
    answers = {piece.item: piece for piece in pieces if piece.role in (Role.ANSWER, Role.WRITTEN)}
    place = {piece: index for index, piece in enumerate(pieces)}
    kept: dict[Piece, str] = {}

    def keep(piece: Piece, reason: str) -> None:
        if piece in kept:
            return
        kept[piece] = f"`{piece.item}`" if piece.item in chosen and piece.role is not Role.CHECK else reason
        for name in sorted(piece.needs):
            for other in _providers(name, piece, pieces):
                keep(other, kept[piece])

    def teach(answer: Piece, reason: str) -> None:
        for piece in pieces[: place[answer]]:
            is_relevant = answer.role is Role.WRITTEN or answer.in_experiment or not piece.in_experiment
            if piece.topic == answer.topic and not piece.item and is_relevant:
                keep(piece, f"the experiment above {reason}" if piece.role is Role.EXPERIMENT else reason)

    for name, answer in answers.items():
        if name not in chosen:
            continue
        own = [piece for piece in pieces if piece.item == name]
        for piece in own:
            keep(piece, f"the check of `{name}`")
        teach(answer, f"`{name}`")
        for other in sorted(graded_with(name) & answers.keys()):
            if answers[other].role is Role.ANSWER:
                keep(answers[other], f"the grading of `{name}`")
        # "The gradient of `loss`" cannot be answered without that function, and the text that defines it.
        for other in sorted(set(re.findall(r"`(\w+)[`(]", " ".join(piece.source for piece in own))) & answers.keys()):
            if name in in_words and answers[other].role is Role.ANSWER and place[answers[other]] < place[answer]:
                keep(answers[other], f"the text of `{name}`")
                teach(answers[other], f"`{name}`")
    for piece in pieces:
        if piece.role is Role.SETUP or (not piece.item and (is_whole or piece.topic == 0)):
            keep(piece, "the set-up" if piece.role is Role.SETUP else "an experiment")
    # An experiment that another one draws on comes with the text above it.
    for text, code in itertools.pairwise(pieces):
        if code in kept and code.role is Role.EXPERIMENT and text.role is Role.TEXT and not text.item:
            keep(text, kept[code])
    # A class that is written in steps has all those that come before its use.
    for step in reversed(list(answers.values())):
        bases = {name for each in step.statements for name in each.decorated_with} & answers.keys()
        users = [piece for piece in kept if place[piece] > place[step] and piece.needs & bases]
        users += [answers[name] for name in chosen if place[answers[name]] > place[step] and graded_with(name) & bases]
        if users:
            keep(step, kept[min(users, key=place.__getitem__)])
    return {piece: kept[piece] for piece in pieces if piece in kept}


def called_by(pieces: list[Piece], chosen: set[str]) -> set[str]:
    """The exercises without which the set-up or a chosen one's reference cannot run."""
    answers = [piece for piece in pieces if piece.role is Role.ANSWER]
    running = [piece for piece in pieces if piece.role is Role.SETUP or (piece in answers and piece.item in chosen)]
    for piece in running:
        for other in (each for each in answers if each not in running):
            extended = {name for each in other.statements for name in each.decorated_with}
            if piece.needs & (other.binds | (extended if pieces.index(other) < pieces.index(piece) else set())):
                running.append(other)
    return {piece.item for piece in running}


def _providers(name: str, reader: Piece, pieces: list[Piece]) -> list[Piece]:
    """The cells from which `reader` gets `name`. An experiment may need others that made it or changed it."""
    answers = [piece for piece in pieces if piece.role is Role.ANSWER and name in piece.binds]
    if reader.role not in (Role.EXPERIMENT, Role.WRITTEN):
        return answers
    earlier = [piece for piece in pieces[: pieces.index(reader)] if piece.role is Role.EXPERIMENT]
    last = max((index for index, piece in enumerate(earlier) if name in piece.binds), default=None)
    if last is None:
        return answers
    changing = [
        piece for piece in earlier[last + 1 :] if any(name in each.usage[0].stores for each in piece.statements)
    ]
    return [*answers, earlier[last], *changing]
