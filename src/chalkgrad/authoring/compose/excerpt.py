"""What one assignment gives to a composed one: its cells, graders, catalogue, data and pictures."""

import ast
import functools
import re
from collections.abc import Iterator

import nbformat
from nbformat import NotebookNode

from chalkgrad.authoring import script as scripts
from chalkgrad.authoring.compose import renaming
from chalkgrad.authoring.compose.graders import catalogue_for, graders_for, helpers_in
from chalkgrad.authoring.compose.outline import Piece, called_by, needed_pieces, outline
from chalkgrad.authoring.compose.selection import Selection
from chalkgrad.authoring.pictures import named_in
from chalkgrad.authoring.points import without_points
from chalkgrad.catalogue.variants import catalogue_files
from chalkgrad.errors import CourseError
from chalkgrad.files import files_in
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.notebooks.cells import Role
from chalkgrad.notebooks.items import HEADING, ItemKind, with_rubric_worth, without_markers
from chalkgrad.program.statements import statements_in

CREDITS = "DATA.md"
# The paragraph with this label, and those that follow it up to the next label or heading.
_HOW_THIS_WORKS = re.compile(r"^\*\*How this works\..*?(?=\n\n(?:\*\*|#)|\Z)", re.MULTILINE | re.DOTALL)


def _free_names(source: str) -> set[str]:
    statements = statements_in(source)
    return {name for each in statements for name in each.reads} - {name for each in statements for name in each.binds}


class Excerpt:
    def __init__(self, selection: Selection) -> None:
        self.selection, self.assignment = selection, selection.assignment
        self.scheme = MarkScheme(self.assignment)
        script, pasted = scripts.current_script(self.assignment)
        if pasted:
            raise CourseError(f"source/{self.assignment.name} has new pictures. Run `chalkgrad build` first.")
        self._all = outline(scripts.cells_of(script))
        self._checks = [check for checks in self.scheme.checks.values() for check in checks]
        self._grader_files = sorted({check.item.path for check in self._checks})
        graded_with = functools.cache(self._graded_with)
        in_words = {name for name, item in self.scheme.items.items() if item.kind is not ItemKind.FUNCTION}
        self.pieces = needed_pieces(self._all, selection.chosen, selection.is_whole, graded_with, in_words)
        self.supplied = {
            piece.item: user
            for piece, user in self.pieces.items()
            if piece.role is Role.ANSWER and piece.item not in selection.chosen
        }
        """Each exercise that is left out but needed, and what needs it."""
        called = called_by(list(self.pieces), selection.chosen)
        self.to_ask = {name: user for name, user in self.supplied.items() if name not in called}
        """Those of them that no chosen exercise's reference calls."""
        absent = {name for piece in self._all if piece.role is Role.ANSWER for name in piece.binds}
        absent -= self.bound(Role.ANSWER, Role.SETUP) | self.imported
        unusable = {
            (each.name, each.exercise)
            for each in (*self.scheme.mistakes.variants, *self.scheme.alternatives.variants)
            if each.exercise in selection.chosen and _free_names(each.source) & absent
        }
        self.catalogue = [
            (kind, text)
            for kind in ("mistakes", "alternatives")
            for path in catalogue_files(self.assignment.graders / f"{kind}.py")
            if (text := catalogue_for(path, selection.chosen, unusable))
        ]
        self.names: dict[str, str] = {}
        """New names for those that another excerpt has taken."""
        self.file_names: dict[str, str] = {}
        self.rules_above = ""
        """The "How this works" that heads an assignment of several parts."""

    def _graded_with(self, exercise: str) -> set[str]:
        tests = [graders_for(path, self._checks, {exercise})[0] for path in self._grader_files]
        return {name for source in tests for _, _, name in renaming.asked_for(ast.parse(source))}

    def bound(self, *roles: Role) -> set[str]:
        """The names that the kept cells of these roles give a value, other than by importing it."""
        statements = [each for piece in self.pieces if piece.role in roles for each in piece.statements]
        return {name for each in statements if not each.is_import for name in each.binds}

    @property
    def imported(self) -> set[str]:
        return {name for piece in self.pieces for each in piece.statements if each.is_import for name in each.binds}

    @property
    def helpers(self) -> set[str]:
        return {name for _, text in self.catalogue for name in helpers_in(text)}

    @property
    def how_this_works(self) -> str:
        found = (_HOW_THIS_WORKS.search(piece.source) for piece in self._all if piece.topic == 0)
        return next((each[0] for each in found if each), "")

    def data(self) -> dict[str, bytes]:
        """Less the files that only cells which are left out speak of."""
        code = [piece for piece in self._all if piece.role is not Role.TEXT]
        files = {
            name: data
            for name, data in self.assignment.authors_data().items()
            if not any(name in each.source for each in code) or any(name in each.source for each in self.pieces)
        }
        return files if files.keys() - {CREDITS} else {}

    def pictures(self) -> dict[str, bytes]:
        shown = [name for piece in self.pieces if piece.cell.cell_type == "markdown" for name in named_in(piece.source)]
        return {name: self.assignment.script.with_name(name).read_bytes() for name in shown}

    def with_file_names(self, text: str) -> str:
        for old, new in self.file_names.items():
            text = re.sub(rf"(?<![\w.-]){re.escape(old)}(?![\w-])", new, text)
        return text

    def grader_files(self) -> Iterator[tuple[str, bytes]]:
        """By names that say where they came from. Two files may be given the same one."""
        origin = re.sub(r"\W", "_", self.assignment.name)
        for path in self._grader_files:
            if text := "\n".join(filter(None, graders_for(path, self._checks, self.selection.chosen))):
                yield f"test_from_{origin}.py", renaming.in_graders(text, self.names).encode()
        for kind, text in self.catalogue:
            yield f"{kind}_from_{origin}.py", renaming.in_catalogue(text, self.names).encode()
        for name, path in files_in(self.assignment.graders).items():
            if path not in self._grader_files and not re.fullmatch(r"(mistakes|alternatives)(_from_.*)?\.py", name):
                yield name, path.read_bytes()

    def cells(self, under_a_title: bool) -> list[NotebookNode]:
        """`under_a_title` moves every heading down, so that the assignment's own title heads a part."""
        cells: list[NotebookNode] = []
        last = None
        for piece in self.pieces:
            source = self.with_file_names(self._source(piece, under_a_title))
            if last and last.cell is piece.cell:
                cells[-1].source += f"\n\n{source}"
            elif source:
                cells.append(nbformat.from_dict({**piece.cell, "source": source, "metadata": self._metadata(piece)}))
                last = piece
        return cells

    def _source(self, piece: Piece, under_a_title: bool) -> str:
        source = piece.source
        if piece.role is Role.WRITTEN and piece.item in self.selection.points:
            source = with_rubric_worth(self.scheme.items[piece.item], self.selection.points[piece.item])
        if piece.item in self.supplied:
            source = f"# `{piece.item}` is given: there is nothing to do here.\n{without_markers(source).rstrip()}"
        if piece.cell.cell_type == "code":
            return renaming.in_notebook(source, self.names)
        if piece.role is Role.TEXT and piece.topic == 0 and not piece.item:
            source = self._introduction(source)
        source = HEADING.sub(lambda heading: without_points(heading[0]), source)
        if under_a_title and piece.role is Role.TEXT:
            # Every second part is a block of code, in which # starts a comment.
            parts = source.split("```")
            parts[::2] = [re.sub(r"(?m)^(?=#{1,5} )", "#", part) for part in parts[::2]]
            source = "```".join(parts)
        return renaming.in_text(source, self.names)

    def _introduction(self, text: str) -> str:
        """The aims of a whole assignment would be untrue of a few exercises, but its notation holds."""
        rules = self.how_this_works
        # Rules that run to several paragraphs may say what those above do not.
        if self.rules_above and (rules == self.rules_above or "\n\n" not in rules):
            text = text.replace(rules, "")
        paragraphs = list(filter(None, text.split("\n\n")))
        if not self.selection.is_whole and text.startswith("# "):
            labelled = next((i for i, each in enumerate(paragraphs) if each.startswith("**")), len(paragraphs))
            paragraphs = [paragraphs[0].partition("\n")[0], *paragraphs[labelled:]]
        return "\n\n".join(paragraphs)

    def _metadata(self, piece: Piece) -> dict[str, object]:
        metadata = scripts.own_metadata(piece.cell)
        if piece.item in self.supplied:
            return {"tags": ["setup"]}
        if piece.role not in (Role.ANSWER, Role.WRITTEN):
            return metadata
        tags = metadata.get("tags", [])
        tags = [f"written:{self.names.get(piece.item, piece.item)}" if "written:" in tag else tag for tag in tags]
        if piece.item in self.selection.points:
            tags = [tag for tag in tags if not tag.startswith("points:")]
            tags.append(f"points:{self.selection.points[piece.item]:g}")
        return {**metadata, "tags": tags}
