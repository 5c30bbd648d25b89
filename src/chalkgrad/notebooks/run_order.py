"""The order in which Restart and Run All would run a submission's statements, and where it would meet each check."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from chalkgrad.notebooks.cells import CHECK_PREFIX, Cell, Role
from chalkgrad.program.program import Placed
from chalkgrad.program.statements import statements_in


def place(cells: Iterable[Cell]) -> list[Placed]:
    return [Placed(statement, cell.label) for cell in cells for statement in statements_in(cell.source)]


def run_order(
    exercises: Collection[str],
    given: list[Placed],
    originals: dict[Cell, Cell | None],
    own: dict[Cell, list[Placed]],
    answers: dict[str, tuple[Cell, Placed]],
) -> tuple[list[Placed], dict[str, int]]:
    """The statements, and how many of them come before each exercise's check.

    `given` come from the release and run first, so that no answer suffers from a set-up cell that was moved or deleted.
    `originals` gives each submitted cell's released one, and `own` the statements that the student wrote in it.
    """
    order, bound = list(given), set[str]()
    last_before: dict[str, Placed] = {}
    for cell, original in originals.items():
        role = original.role if original and cell.kind == "code" else None
        if original and role is Role.SETUP:
            # In its own place, a set-up cell wins a name back from the cells above it.
            # And a step that it gives of the student's class has to follow that class.
            order += [
                each for each in place([original]) if (each.statement.binds | each.statement.decorated_with) & bound
            ]
        if original and role is Role.CHECK and order:
            exercise = original.name.removeprefix(CHECK_PREFIX)
            if exercise not in last_before and (exercise not in answers or answers[exercise][1] in order):
                last_before[exercise] = order[-1]
        order += _with_experiment(cell, own[cell], exercises) if role is Role.EXPERIMENT else own.get(cell, [])
        bound |= {name for each in own.get(cell, []) for name in each.statement.binds}
    # Without a check cell after it, an answer is taken as its own cell leaves it.
    last_before = {name: own[cell][-1] for name, (cell, _) in answers.items()} | last_before
    for name, (_, step) in answers.items():
        # A step of a class has to follow the class, wherever its cell was moved.
        for base in (answers[each][1] for each in step.statement.decorated_with & answers.keys()):
            if order.index(step) < order.index(base):
                order.remove(step)
                order.insert(order.index(base) + 1, step)
                last_before[name] = step
    places = {placed: index + 1 for index, placed in enumerate(order)}
    return order, {name: places[placed] for name, placed in last_before.items()}


def _with_experiment(cell: Cell, own: list[Placed], exercises: Collection[str]) -> list[Placed]:
    """All of an experiment cell's statements: the student's `own`, among those of the release."""
    added = {(each.statement.line, each.statement.source): each for each in own}
    found = [
        added.get((each.statement.line, each.statement.source)) or replace(each, is_experiment=True)
        for each in place([cell])
    ]
    # An experiment that takes an exercise's name for a variable is the author's slip.
    return [each for each in found if not each.is_experiment or each.statement.binds.isdisjoint(exercises)]
