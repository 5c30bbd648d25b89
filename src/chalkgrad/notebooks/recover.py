"""Rebuilding the released notebook around a student's answers and own cells."""

import ast
import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from chalkgrad.notebooks.align import Aligner, words
from chalkgrad.notebooks.cells import CHECK_PREFIX, Cell, Notebook, Role
from chalkgrad.notebooks.items import items
from chalkgrad.notebooks.modules import inlined, module_cells, modules_of
from chalkgrad.notebooks.run_order import place, run_order
from chalkgrad.notebooks.written import added_lines, written_answers
from chalkgrad.program.program import Placed, Program
from chalkgrad.program.statements import Statement, is_stub, statements_in

_HIDDEN_TESTS = re.compile(r"\A# BEGIN HIDDEN TESTS\n.*\n# END HIDDEN TESTS\n")


@dataclass(frozen=True)
class Slot:
    """A cell of the rebuilt notebook: a released cell, the student's version of one, or a cell of their own."""

    released: Cell | None
    student: Cell | None


@dataclass(frozen=True)
class Recovered:
    slots: list[Slot]
    program: Program
    answers: dict[str, str]
    """The source of each exercise that is answered, and of each written answer."""
    repairs: tuple[str, ...]
    recognised: bool


def _blank(cell: Cell) -> Cell:
    return replace(cell, source=f"{cell.name} = ...")


class Recovery:
    """Knows one released notebook. `roots` are the names that the graders may ask for."""

    def __init__(self, released: Notebook, roots: Iterable[str]) -> None:
        self.released = released
        self.roots = set(roots)
        self.aligner = Aligner(released)
        self.setup = place(released.having(Role.SETUP))
        self.stubs = {
            # nbgrader's own `generate_assignment` leaves no name in the stub of a value.
            cell.name: next(each for each in place([cell, _blank(cell)]) if cell.name in each.statement.binds)
            for cell in released.having(Role.ANSWER)
        }
        # An answer may lean on an import or a helper that the student met in the experiment or beside a stub.
        self.lent = [
            each
            for each in place(released.having(Role.EXPERIMENT) + released.having(Role.ANSWER))
            if (each.statement.is_import or each.statement.is_definition) and not each.statement.binds & {*self.stubs}
        ]

    def recover(self, submitted: Notebook, modules: dict[str, bytes] | None = None) -> Recovered:
        """`modules` are the student's `.py` files."""
        submitted = inlined(submitted, modules_of(self.released))
        return _Rebuilding(self, submitted, module_cells(modules or {}, self.released, submitted)).result()

    def is_stub(self, statement: Statement, name: str) -> bool:
        stub = self.stubs[name].statement
        if not stub.is_definition:
            return statement.essence == stub.essence
        if not (isinstance(statement.node, ast.ClassDef) and isinstance(stub.node, ast.ClassDef)):
            return is_stub(statement.node)
        given = {each.name for each in stub.node.body if isinstance(each, ast.FunctionDef) and not is_stub(each)}
        fields = {ast.dump(each) for each in stub.node.body if isinstance(each, ast.Assign)}
        members = [each for each in statement.node.body if not isinstance(each, (ast.Expr, ast.Pass))]
        members = [each for each in members if not (isinstance(each, ast.Assign) and ast.dump(each) in fields)]
        return statement.essence == stub.essence or (
            any(map(is_stub, members)) and all(is_stub(each) or getattr(each, "name", "") in given for each in members)
        )


class _Rebuilding:
    def __init__(self, recovery: Recovery, submitted: Notebook, modules: list[Cell]) -> None:
        self._recovery = recovery
        self._released = recovery.released
        self._repairs: list[str] = []
        edition = self._released.own_metadata.get("script")
        self._is_earlier = submitted.own_metadata.get("script", edition) != edition
        cells = tuple(map(recovery.aligner.reworded, submitted.cells)) if self._is_earlier else submitted.cells
        self._cells = recovery.aligner.mend(cells, self._repairs)
        self._original = dict.fromkeys(modules) | {cell: recovery.aligner.original(cell) for cell in self._cells}
        self._statements = {cell: self._own_statements(cell) for cell in self._original if cell.kind == "code"}
        self._stubs: set[Placed] = set()
        self._superseded: set[Placed] = set()
        self._winners = {name: found for name in recovery.stubs if (found := self._find_answer(name))}

    def result(self) -> Recovered:
        written = written_answers(self._released, self._original)
        slots = self._slots(written)
        answers = {name: placed.statement.source for name, (_, placed) in self._winners.items()}
        answers |= {released.name: cell.source for released, cell in written.items() if cell.source}
        present = set(self._original.values())
        missing = [cell for cell in self._released.cells if cell.nbgrader and cell not in present]
        # Without their ids, cells with the same text cannot be told apart.
        texts = Counter(map(self._recovery.aligner.with_text_of, self._cells))
        texts.subtract(map(self._recovery.aligner.with_text_of, self._released.cells))
        restored = [
            cell.name for cell in missing if not (same := self._recovery.aligner.with_text_of(cell)) or texts[same] < 0
        ]
        # The exam edition has no checks to miss.
        if not any(cell and cell.role is Role.CHECK for cell in present):
            restored = [name for name in restored if not name.startswith(CHECK_PREFIX)]
        if restored := [name for name in restored if name not in answers]:
            asked = [name for name in restored if not name.startswith(CHECK_PREFIX)] or restored
            self._repairs.append(
                f"The notebook is of an earlier edition, and lacks: {', '.join(asked)}."
                if self._is_earlier
                else f"Missing cells were restored from the release: {', '.join(restored)}."
            )
        if self._cells and not any(cell.nbgrader for cell in self._cells):
            self._repairs.append("The cells' metadata was gone; answers were found by their content and place.")
        # Exercises recur as warm-ups, so one shared name beside other assignments' checks proves nothing.
        known = len(present - {None}) + len(self._winners)
        foreign = sum(self._original[cell] is None and "with check(" in cell.source for cell in self._cells)
        recognised = known >= len(self._released.cells) / 2 or (bool(self._winners) and foreign <= len(self._winners))
        return Recovered(slots, self._program(), answers, tuple(dict.fromkeys(self._repairs)), recognised)

    def _own_statements(self, cell: Cell) -> list[Placed]:
        """A cell's statements, less those that came with the release."""
        original = self._original[cell]
        if original is None or (original.kind == "code" and original.role in (Role.ANSWER, Role.WRITTEN)):
            return place([cell])
        if original.kind != "code":
            return []
        # Someone who tries the master notebook has edited nothing.
        if _HIDDEN_TESTS.sub("", cell.source) == original.source:
            return []
        released = statements_in(original.source)
        essences = {statement.essence for statement in released}
        fixed = {name for each in released for name in each.binds} if original.role is Role.SETUP else set()
        # A script does not keep its cells whole, so there an edit cannot be told.
        is_edited = cell.saved and words(cell.source) != words(original.source) and not self._is_earlier
        if is_edited and original.role is not Role.EXPERIMENT:
            self._repairs.append(f"The cell {original.name} was edited; the released one was used, with any additions.")
        return [
            each
            for each in place([cell])
            if each.statement.essence not in essences
            and not (each.statement.binds and each.statement.binds <= fixed)
            and not each.statement.source.startswith("with check(")
        ]

    def _find_answer(self, name: str) -> tuple[Cell, Placed] | None:
        """The real definition that the check cell would see. One in a text cell comes after all others."""
        found = [(cell, each) for cell in self._statements for each in self._statements[cell]]
        found = [(cell, each) for cell, each in found if name in each.statement.binds]
        self._stubs.update(each for _, each in found if self._recovery.is_stub(each.statement, name))
        real = [(cell, each) for cell, each in found if each not in self._stubs]
        if not real:
            return None
        if not self._recovery.stubs[name].statement.is_definition:
            # A value is what its own cell gives it. A later cell that uses the name again is no second answer.
            in_place = [pair for pair in real if getattr(self._original[pair[0]], "name", "") == name]
            if in_place and real[-1] not in in_place and isinstance(real[-1][1].statement.node, ast.Assign):
                self._repairs.append(
                    f"`{name}` is set again in {real[-1][1].cell}; the value in its own cell was marked."
                )
            real = in_place or real

        checks = [cell.number for cell, each in self._original.items() if each and each.name == CHECK_PREFIX + name]
        check = next((number for number in checks if number > real[0][0].number), math.inf)

        def rank(candidate: tuple[Cell, Placed]) -> tuple[bool, ...]:
            cell, statement = candidate[0], candidate[1].statement
            is_definition = statement.is_definition or bool(statement.error)
            return (
                is_definition,
                not statement.error,
                cell.saved.get("cell_type", "code") == "code",
                cell.number < check,
            )

        cell, winner = max(reversed(real), key=rank)
        later = [
            (other, each) for other, each in real[real.index((cell, winner)) + 1 :] if each.statement.is_definition
        ]
        self._superseded.update(each for other, each in later if other.saved.get("cell_type", "code") != "code")
        if rivals := [each.cell for _, each in later if each not in self._superseded]:
            is_one_guess = items(self._released)[name].is_secret
            marked = f"the answer in {winner.cell}" if is_one_guess else f"the better of {winner.cell} and {rivals[-1]}"
            self._repairs.append(f"`{name}` is defined more than once; {marked} was marked.")
        elif cell.file:
            return cell, winner
        elif sum(each.statement.is_definition or bool(each.statement.error) for _, each in found) > 1:
            self._repairs.append(f"`{name}` is defined more than once; the answer in {winner.cell} was marked.")
        elif cell.nbgrader.get("grade_id", name) != name or getattr(self._original[cell], "name", "") != name:
            self._repairs.append(f"`{name}` was found outside its own cell, in {winner.cell}.")
        elif not cell.nbgrader and any(each.nbgrader for each in self._cells):
            self._repairs.append(f"`{name}` was found in {winner.cell}, which is not the released cell.")
        if cell.saved.get("cell_type", "code") != "code":
            self._repairs.append(f"`{name}` was in a cell of another type, which was changed back to code.")
        return cell, winner

    def _program(self) -> Program:
        recovery, dropped = self._recovery, self._stubs | self._superseded
        own = {cell: [each for each in found if each not in dropped] for cell, found in self._statements.items()}
        bound = {name for each in itertools.chain(recovery.setup, *own.values()) for name in each.statement.binds}
        lent = [each for each in recovery.lent if not each.statement.binds <= bound]
        statements, checks = run_order(recovery.stubs, recovery.setup + lent, self._original, own, self._winners)
        unanswered = [stub for name, stub in recovery.stubs.items() if name not in self._winners]
        return Program(statements, recovery.roots, unanswered, checks)

    def _slots(self, written: dict[Cell, Cell]) -> list[Slot]:
        filled: dict[Cell, Cell] = dict(written)
        for released in self._released.having(Role.ANSWER):
            if released.name in self._winners:
                cell = self._winners[released.name][0]
                note = Cell(cell.number, "code", f"# `{released.name}` is answered in an earlier cell.")
                filled[released] = note if cell in filled.values() else cell
        # An assignment with a syntax error binds no name, but is still the attempt.
        for cell, statements in self._statements.items():
            original, is_broken = self._original[cell], any(each.statement.error for each in statements)
            if original and original.role is Role.ANSWER and is_broken and cell not in filled.values():
                filled.setdefault(original, cell)
        places = {original: cell.number for cell, original in self._original.items() if original and original.nbgrader}
        places |= {released: cell.number for released, cell in filled.items() if cell.number > 0}
        order = [places[released] for released in self._released.cells if released in places]
        if order != sorted(order):
            self._repairs.append("The cells were out of order, and were put back.")
        own: dict[Cell | None, list[Cell]] = defaultdict(list)
        anchor = None
        for cell in self._cells:
            original = self._original[cell]
            anchor = original or anchor
            if cell in filled.values() or (original and original.role is Role.WRITTEN):
                continue
            if original is None:
                own[anchor].append(cell)
            elif original.role is Role.EXPERIMENT and cell.kind == "code" and original not in filled:
                filled[original] = cell
            elif cell.kind == "code" and original.kind == "code":
                if any(each not in self._stubs for each in self._statements[cell]):
                    own[anchor].append(cell)
            elif (added := added_lines(cell, original)) and not any(added in each.source for each in written.values()):
                own[anchor].append(replace(cell, source=added))
        slots = [Slot(None, cell) for cell in own[None]]
        for released in self._released.cells:
            slots += [Slot(released, filled.get(released)), *(Slot(None, cell) for cell in own[released])]
        return slots
