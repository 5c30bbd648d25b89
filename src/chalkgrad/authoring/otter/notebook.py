"""The master notebook for nbgrader, cell by cell."""

import re
from typing import Any
from urllib.parse import quote

from nbformat import NotebookNode, v4
from traitlets.config import Config

from chalkgrad.authoring.master import set_flags
from chalkgrad.authoring.otter.answers import region, with_regions
from chalkgrad.authoring.otter.reading import Question
from chalkgrad.authoring.otter.tests import Test, passed, tests_of
from chalkgrad.authoring.script import NEW_CELL
from chalkgrad.errors import UsageError
from chalkgrad.kinds.ordinary.prompts import PROMPT
from chalkgrad.kinds.ordinary.stubs import Regions
from chalkgrad.marks import total
from chalkgrad.notebooks.cells import Cell, mapping, text_of

_RESPONSE = "YOUR ANSWER HERE"
_OTTERS_LINE = re.compile(
    r"^(import otter|grader = otter\.Notebook\(.*\)|grader\.(check|check_all|export)\(.*\)"
    r"|[%!]pip install( -\S+)* otter-grader\S*) *$\n?",
    re.MULTILINE,
)
_NEEDS_OTTER = re.compile(r"^[^#\n]*(\b(import|from) otter\b|\bgrader\.\w+\()|# BEGIN PLUGIN", re.MULTILINE)
_SEED_LINE = re.compile(r"^.*# SEED[ \t]*$\n?", re.MULTILINE)


class Writer:
    def __init__(self, course: Config, config: dict[str, Any], left_out: list[str]) -> None:
        self.cells: list[NotebookNode] = []
        self._config, self._left_out, self._regions = config, left_out, Regions.of(course)
        self._hiding = [
            course.ClearHiddenTests.get(f"{edge}_test_delimeter", f"{edge.upper()} HIDDEN TESTS")
            for edge in ("begin", "end")
        ]
        seed, generate = mapping(config.get("seed")), mapping(config.get("generate"))
        variable = seed.get("variable") or generate.get("seed_variable")
        value = seed.get("autograder_value") if seed.get("variable") else generate.get("seed")
        both = f"__import__('numpy').random.seed({value!r}); __import__('random').seed({value!r})"
        self._seeding = "" if value is None else f"{variable} = {value!r}" if variable else both

    def _hidden(self, code: str) -> str:
        return f"### {self._hiding[0]}\n{code}\n### {self._hiding[1]}"

    def _add(self, kind: str, source: str, original: Cell | None = None) -> NotebookNode:
        """With Otter's ids, the cells of a notebook that Otter handed out are recognised too."""
        cell: NotebookNode = NEW_CELL.get(kind, v4.new_raw_cell)(source)
        wanted = text_of(original.saved.get("id")) if original else ""
        is_free = re.fullmatch(r"[\w-]{1,64}", wanted, re.ASCII) and all(each.id != wanted for each in self.cells)
        cell.id = wanted if is_free else f"imported-{len(self.cells)}"
        if original and original.tags:
            cell.metadata.tags = sorted({"skip-execution" if tag == "otter_ignore" else tag for tag in original.tags})
        self.cells.append(cell)
        return cell

    def add_setup(self, unpacking: str) -> None:
        """What Otter's autograder does before the notebook runs. Only a test cell can hide it."""
        hook = f"get_ipython().events.register('pre_run_cell', lambda _: exec({self._seeding!r}, globals()))"
        if code := "\n".join(filter(None, (unpacking, self._seeding and hook))):
            cell = self._add("code", f"# Used when the notebook is marked.\n{self._hidden(code)}")
            set_flags(cell, "marking-setup", grade=True, locked=True, points=0)

    def add(self, question: Question, as_numpy_1: bool) -> None:
        answers = self._add_work(question)
        tests = tests_of(question, mapping(self._config.get("tests")).get("ok_format", True), as_numpy_1)
        groups = [tests] if tests and question.settings.get("all_or_nothing") else [[each] for each in tests]
        for number, group in enumerate(groups, start=1):
            cell = self._add("code", self._tests(question.name, group, is_first=number == 1))
            points = total([each.points for each in group])
            set_flags(cell, f"{question.name}-test-{number}", grade=True, locked=True, points=points)
        points = question.settings.get("points") or 0
        if not question.settings.get("manual"):
            if points and not tests:
                self._left_out.append(f"{question.name} has no tests and is not manual, so its points are left out.")
            return
        if tests and points:
            self._left_out.append(f"{question.name} is manual, but its points go to its tests, as in Otter's marks.")
        points = 0 if tests or not isinstance(points, int | float) else points
        if len(answers) == 1 and "nbgrader" in answers[0].metadata:
            set_flags(answers[0], question.name, grade=True, solution=True, points=points)
        else:
            # Were the points on one of several cells, leaving that one blank would lose them all.
            cell = self._add("markdown", f"*{question.name} is marked by hand.*")
            set_flags(cell, question.name, task=True, locked=True, points=points)

    def _tests(self, name: str, tests: list[Test], is_first: bool) -> str:
        shown = [each for each in tests if not each.is_hidden]
        parts = [f"# {'Test' if shown else 'Hidden test'} of {name}"]
        parts += [self._hidden(self._seeding)] * bool(is_first and self._seeding)
        parts += [self._hidden(each.code) if each.is_hidden else each.code for each in tests]
        return "\n".join([*parts, passed(shown) if shown else self._hidden(passed(tests))])

    def _add_work(self, question: Question) -> list[NotebookNode]:
        """Adds all but the tests. Returns the cells in which a student answers."""
        answers, written = [], None
        solutions = [cell for block, cell in question.cells if block == "solution"]
        is_unmarked = all(
            cell.kind == "code" and with_regions(cell, self._regions) == cell.source for cell in solutions
        )
        needs_response = question.settings.get("manual") and all(block != "prompt" for block, _ in question.cells)
        for block, cell in (each for each in question.cells if each[0] != "tests"):
            name = f"{question.name or 'cell'}-answer-{len(self.cells) + 1}"
            if cell.kind == "code":
                source = self._code(cell, block, question.name, is_unmarked)
                if source.strip() or not cell.source.strip():
                    added = self._add("code", source, cell)
                    answers += [added] * (block in ("prompt", "solution"))
                    if self._regions.begin in source:
                        set_flags(added, name, solution=True)
            elif block not in ("prompt", "solution") or "otter_include" in cell.tags:
                self._add(cell.kind, self._text(cell), cell)
            elif block == "solution" and written:
                start, _, end = written.source.rpartition("\n")
                written.source = f"{start}\n\n{self._text(cell)}\n{end}"
            elif block == "prompt" or needs_response:
                text = self._text(cell).split("\n")
                lines = (
                    region([], text, self._regions) if block == "prompt" else region(text, [_RESPONSE], self._regions)
                )
                answers.append(written := self._add("markdown", "\n".join(lines), cell))
                set_flags(written, name, grade=True, solution=True, points=0)
            else:
                # Nothing is asked here, and nbgrader clears a Markdown cell only if someone is to mark it.
                comments = [f"# {line}" for line in self._text(cell).split("\n")]
                set_flags(self._add("code", "\n".join(region(comments, [], self._regions))), name, solution=True)
        return answers

    def _text(self, cell: Cell) -> str:
        """With its pictures inside, since nbgrader would release the attachments of a solution that it clears."""
        text = cell.source
        if any(each in text for each in (self._regions.begin, self._regions.end, *self._hiding)):
            raise UsageError(f"the text of cell {cell.number} has words that begin or end a region in nbgrader")
        for name, forms in mapping(cell.saved.get("attachments")).items():
            for form, data in mapping(forms).items():
                address = f"data:{form};base64,{''.join(text_of(data).split())}"
                text = text.replace(f"attachment:{name}", address).replace(f"attachment:{quote(name)}", address)
        return text

    def _code(self, cell: Cell, block: str, name: str, is_unmarked: bool) -> str:
        source = _OTTERS_LINE.sub("", with_regions(cell, self._regions))
        if block == "solution" or self._config.get("strip_solutions_from_all_cells"):
            if _SEED_LINE.search(source) and not self._seeding:
                self._left_out.append(
                    f"Cell {cell.number} has a `# SEED` line, and the config has no seed to mark with."
                )
            source = _SEED_LINE.sub("", source)
        if variable := (seed := mapping(self._config.get("seed"))).get("variable"):
            assigned = rf"(?m)^([ \t]*{re.escape(str(variable))}) *=(?!=).*"
            source = re.sub(assigned, rf"\1 = {seed.get('student_value')}", source)
        if _NEEDS_OTTER.search(source):
            self._left_out.append(f"Cell {cell.number} uses Otter itself or a plugin, and will fail until you edit it.")
        if block == "solution" and is_unmarked and re.search(r"(?m)^\s*[^#\s]", source) and "..." not in source:
            self._left_out.append(
                f"No line of {name} is marked as its solution, so all of cell {cell.number} is withheld."
            )
            return "\n".join(region([source], ["..."], self._regions))
        if PROMPT in source and self._regions.begin not in source:
            return "\n".join([source, *region([], [], self._regions)])
        return source
