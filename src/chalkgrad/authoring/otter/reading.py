"""Reading a master notebook's blocks and settings, by the rules of Otter Assign."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from chalkgrad.errors import UsageError
from chalkgrad.notebooks.cells import Cell, Notebook, mapping

_FENCED = re.compile(r"^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$", re.MULTILINE | re.DOTALL)
_BOUNDARY = re.compile(r"\s*#\s*(?:(begin|end)\s+(question|prompt|solution|tests)|assignment\s+config)", re.IGNORECASE)
_IGNORED_CELL = re.compile(r"##\s*ignore\s*##|#\s*ignore", re.IGNORECASE)
_IGNORED_LINES = re.compile(r"^[ \t]*(?i:# *BEGIN *IGNORE)(?s:.*?)# END IGNORE[ \t]*$\n?|^.*# IGNORE[ \t]*$\n?", re.M)


@dataclass
class Question:
    """Cells between questions are one with no name."""

    name: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    cells: list[tuple[str, Cell]] = field(default_factory=list)
    """Each with its innermost block: question, prompt, solution or tests."""


def settings_in(text: str, place: str) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        raise UsageError(f"the settings in {place} are not YAML: {' '.join(str(error).split())}") from error
    if not isinstance(settings, dict):
        raise UsageError(f"the settings in {place} are not lines of `key: value`")
    return settings


def _cells(notebook: Notebook) -> Iterator[Cell]:
    """Where an editor has no raw cells, a fence in a text cell stands for one."""
    for cell in notebook.cells:
        parts = _FENCED.split(cell.source) if cell.kind == "markdown" else [cell.source]
        for index, part in enumerate(parts):
            if len(parts) == 1:
                yield cell
            elif part.strip():
                yield replace(cell, kind="raw" if index % 2 else "markdown", source=part.strip("\n"))


def read_master(notebook: Notebook, folder: Path) -> tuple[dict[str, Any], list[Question]]:
    config: dict[str, Any] = {}
    questions, blocks = [Question()], [""]
    for cell in (cell for cell in _cells(notebook) if not _IGNORED_CELL.match(cell.source)):
        found, place = _BOUNDARY.match(cell.source), f"cell {cell.number}"
        is_alone = found and not cell.source[found.end() :].partition("\n")[0].strip()
        # Taken for text, it would release its block. But in code, a solution or a prompt begins a region.
        if found and is_alone and cell.kind != "raw" and (found[2] or "").lower() not in ("solution", "prompt"):
            raise UsageError(f"{place}, `{found[0].strip()}`, has to be a raw cell")
        if not found or cell.kind == "code" or (cell.kind != "raw" and not is_alone):
            source = cell.source if blocks[-1] == "tests" else _IGNORED_LINES.sub("", cell.source)
            if blocks[-1] != "tests" and re.search(r"# *(BEGIN|END) *IGNORE", source):
                raise UsageError(f"BEGIN IGNORE and END IGNORE do not pair up in {place}")
            questions[-1].cells.append((blocks[-1], replace(cell, source=source)))
        elif not found[1]:
            own = settings_in(cell.source, place)
            if file := own.pop("config_file", None):
                config |= settings_in((folder / str(file)).read_text("utf-8-sig", errors="replace"), file)
            config |= own
        elif (edge := found[1].lower(), block := found[2].lower()) == ("end", blocks[-1]):
            questions += [Question()] * (blocks.pop() == "question")
        elif edge == "end" or blocks[-1] != ("" if block == "question" else "question"):
            where = f"inside a {blocks[-1]} block" if blocks[-1] else "outside any question"
            raise UsageError(f"{place}, `{found[0].strip()}`, cannot stand {where}")
        else:
            blocks.append(block)
            if block == "question":
                settings = settings_in(cell.source, place)
                name = re.sub(r"[^A-Za-z0-9_-]", "_", str(settings.get("name", "")))
                if not name or name in (each.name for each in questions):
                    raise UsageError(f"the question in {place} needs a `name` that no other has")
                questions.append(Question(name, settings))
    if blocks[-1]:
        raise UsageError(f"the {blocks[-1]} block of {questions[-1].name} has no `# END {blocks[-1].upper()}`")
    if len(questions) == 1:
        raise UsageError("it is no Otter master notebook, since no raw cell begins with `# BEGIN QUESTION`")
    if (language := str(mapping(notebook.metadata.get("kernelspec")).get("language", "python"))).lower() != "python":
        raise UsageError(f"it is written in {language}, and only Python runs here")
    return config, questions
