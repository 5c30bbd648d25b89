"""What every submission to an ordinary assignment is marked with: its locked cells, and the files beside them."""

from typing import Any

from chalkgrad.course import Assignment
from chalkgrad.errors import CourseError
from chalkgrad.kinds.ordinary import STOCK_INSTEAD, recorded
from chalkgrad.kinds.ordinary.compiling import compile_cell
from chalkgrad.kinds.ordinary.marked_notebook import MarkedCell
from chalkgrad.kinds.ordinary.outputs import checks_of, remarks_in
from chalkgrad.kinds.ordinary.rebuild import is_locked
from chalkgrad.kinds.ordinary.stubs import stubs_of
from chalkgrad.marks import CheckMark
from chalkgrad.notebooks.cells import Cell, Notebook, Role, mapping
from chalkgrad.notebooks.recover import Slot
from chalkgrad.sandboxed.cell_request import CellRequest, Compiled


class Scheme:
    def __init__(self, assignment: Assignment) -> None:
        masters, self.released = (recorded.read_step(assignment, step) for step in ("source", "release"))
        record = recorded.current(assignment)
        self.ignored_warnings = record.ignored_warnings
        self._sources = {}
        for name, master in masters.items():
            language = mapping(master.metadata.get("kernelspec")).get("language", "python")
            if str(language).lower() != "python":
                raise CourseError(f"{name} is written in {language}, and only Python runs here. {STOCK_INSTEAD}")
            if name not in record.tests:
                _require_whole_tests(assignment, name, master, self.released[name])
            self._sources[name] = record.tests.get(name) or recorded.locked_sources(master, self.released[name])
        data = assignment.data_files()
        stubs = stubs_of(data, record.regions)
        self.file_names = set(data)
        self.solved_files = {name: data[name] for name in data.keys() & {*stubs, *record.students_files}}
        """The instructor's versions of the files that students fill in. No student's process gets them."""
        self.given_files = {name: each for name, each in data.items() if name not in self.solved_files} | stubs
        self._own_names: set[str] = set()
        self._meant_to_be_equal: dict[tuple[str, str], list[str]] = {}
        self._compile()

    def _compile(self) -> None:
        self._compiled = {
            (name, cell.name): self._compiled_cell(name, cell)
            for name, release in self.released.items()
            for cell in release.cells
            if is_locked(cell) and cell.kind == "code"
        }

    def _compiled_cell(self, name: str, cell: Cell) -> Compiled | None:
        source, is_test = self._sources[name].get(cell.name, cell.source), cell.role is Role.CHECK
        file, is_hidden = f"<cell {cell.name}>", source != cell.source
        try:
            return compile_cell(file, source, is_test, is_hidden, self._own_names)
        except SyntaxError as error:
            # The shell may yet make sense of a line such as `pip list`. A test fails, with none of its text.
            failing = f"raise SyntaxError({f'{error.msg} (line {error.lineno} of the test)'!r})"
            return compile_cell(file, failing, is_test, True, ()) if is_test else None

    def allow_what_the_masters_do(self, masters: dict[str, list[MarkedCell]]) -> bool:
        """An exercise may be to write `max`, and a test may use `mock.ANY`. Returns whether anything new was seen."""
        before = len(self._own_names), len(self._meant_to_be_equal)
        for name, cells in masters.items():
            for cell in cells:
                remarks = remarks_in(cell.outputs)
                self._own_names.update(remarks.get("rebound", ()), remarks.get("changed", ()))
                if remarks.get("equal_to_all") and cell.slot.released:
                    self._meant_to_be_equal[name, cell.slot.released.name] = remarks["equal_to_all"]
        if before == (len(self._own_names), len(self._meant_to_be_equal)):
            return False
        self._compile()
        return True

    def source(self, name: str, slot: Slot) -> str:
        if slot.released and is_locked(slot.released):
            return self._sources[name].get(slot.released.name, slot.released.source)
        return next((cell.source for cell in (slot.student, slot.released) if cell), "")

    def request(self, name: str, slot: Slot) -> CellRequest:
        if slot.released and (compiled := self._compiled.get((name, slot.released.name))):
            return CellRequest(slot.released.source, sorted(self._own_names), compiled)
        return CellRequest(self.source(name, slot), sorted(self._own_names))

    def checks(self, name: str, test: Cell, outputs: Any) -> tuple[CheckMark, ...]:
        compiled = self._compiled[name, test.name]
        assert compiled is not None
        return checks_of(test, outputs, compiled.token, self._meant_to_be_equal.get((name, test.name), ()))


def _require_whole_tests(assignment: Assignment, name: str, master: Notebook, release: Notebook) -> None:
    """For a notebook whose tests are taken from its master."""
    released = {cell.name for cell in release.cells}
    if any(cell.name not in released or recorded.has_autotests(cell) for cell in master.having(Role.CHECK)):
        raise CourseError(
            f"{name} has tests that are not in its release or come from AUTOTEST lines, and no gradebook holds them. "
            f"Run `nbgrader generate_assignment {assignment.name} --force`, and then `chalkgrad build {assignment.name}`."
        )
