"""Joining excerpts into one assignment, in which no name of one disturbs another."""

import itertools
import re
from collections.abc import Callable, Container, Iterator
from pathlib import PurePosixPath

import nbformat

from chalkgrad.authoring import script as scripts
from chalkgrad.authoring.build import built_from
from chalkgrad.authoring.changes import Changes, apply
from chalkgrad.authoring.compose.excerpt import CREDITS, Excerpt
from chalkgrad.authoring.compose.selection import select
from chalkgrad.authoring.new import require_free_name
from chalkgrad.course import Assignment, Course
from chalkgrad.errors import UsageError
from chalkgrad.notebooks.built import read_master
from chalkgrad.notebooks.cells import Role
from chalkgrad.program.statements import statements_in


def compose(
    course: Course, name: str, parts: list[str], without: list[str], agree: Callable[[dict[str, str]], None]
) -> list[str]:
    """Writes and builds the assignment, or leaves nothing. Returns what the instructor should know.

    `agree` gets each ASSIGNMENT:EXERCISE whose solution no reference needs but something else does, and may raise.
    """
    require_free_name(course, name)
    excerpts = [Excerpt(selection) for selection in select(course, parts, without)]
    if all(each.scheme.items[chosen].by_hand for each in excerpts for chosen in each.selection.chosen):
        raise UsageError("Those are all written questions. An assignment needs at least one exercise too.")
    agree({f"{each.assignment.name}:{given}": user for each in excerpts for given, user in each.to_ask.items()})
    _settle_names(excerpts)
    data = _gather(excerpts, [excerpt.data() for excerpt in excerpts])
    pictures = _gather(excerpts, [excerpt.pictures() for excerpt in excerpts])
    graders: dict[str, bytes] = {}
    for file, content in (pair for excerpt in excerpts for pair in excerpt.grader_files()):
        graders[file if graders.get(file, content) == content else _other_file_name(file, graders)] = content
    folders = {
        "solutions": {f"{name}.py": _script(name, excerpts).encode(), **pictures},
        "autograder": graders,
        "source": data,
    }
    files = {f"{part}/{file}": content for part, own in folders.items() for file, content in own.items()}
    apply(Changes(course.root, built_from(course, course.unmade(name), files)))
    return [note for excerpt in excerpts for note in _notes(excerpt, excerpts)]


def _settle_names(excerpts: list[Excerpt]) -> None:
    """A name that marks depend on belongs to one excerpt: the first that asks for it, or else the first that has it."""
    owners: dict[str, Excerpt] = {}
    claims = [(excerpt, excerpt.selection.chosen) for excerpt in excerpts]
    claims += [(excerpt, excerpt.bound(Role.ANSWER, Role.SETUP)) for excerpt in excerpts]
    for excerpt, names in claims:
        owners = dict.fromkeys(names, excerpt) | owners
    own = {excerpt: excerpt.bound(*Role) | excerpt.helpers | excerpt.selection.chosen for excerpt in excerpts}
    taken = set().union(*own.values())
    for excerpt in excerpts:
        imported = set().union(*(other.imported for other in excerpts if other is not excerpt))
        for name in sorted(own[excerpt]):
            if owners.get(name, excerpt) is not excerpt or name in imported:
                excerpt.names[name] = next(new for n in itertools.count(2) if (new := f"{name}_{n}") not in taken)
                taken.add(excerpt.names[name])


def _gather(excerpts: list[Excerpt], found: list[dict[str, bytes]]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    credits = []
    for excerpt, own in zip(excerpts, found, strict=True):
        for name, data in own.items():
            if name != CREDITS:
                if files.get(name, data) != data:
                    excerpt.file_names[name] = _other_file_name(name, files.keys() | own.keys())
                files[excerpt.file_names.get(name, name)] = data
        if CREDITS in own:
            credits.append(excerpt.with_file_names(own[CREDITS].decode()))
    return files | ({CREDITS: "\n".join(dict.fromkeys(credits)).encode()} if credits else {})


def _other_file_name(name: str, taken: Container[str]) -> str:
    path = PurePosixPath(name)
    return next(new for n in itertools.count(2) if (new := str(path.with_stem(f"{path.stem}_{n}"))) not in taken)


def _script(name: str, excerpts: list[Excerpt]) -> str:
    cells = []
    if len(excerpts) > 1:
        rules = max((excerpt.how_this_works for excerpt in excerpts), key=lambda text: text.count("\n\n") + bool(text))
        cells.append(nbformat.v4.new_markdown_cell(f"# {name}\n\n{rules}"))
        for excerpt in excerpts:
            excerpt.rules_above = rules
    cells += [cell for excerpt in excerpts for cell in excerpt.cells(under_a_title=len(excerpts) > 1)]
    numbers = itertools.count(1)
    for cell in (cell for cell in cells if cell.cell_type == "markdown"):
        cell.source = re.sub(r"(?m)^(#+ Question) \d+", lambda found: f"{found[1]} {next(numbers)}", cell.source)
    return scripts.as_script(cells)


def _notes(excerpt: Excerpt, excerpts: list[Excerpt]) -> Iterator[str]:
    origin, selection = excerpt.assignment.name, excerpt.selection
    for name, user in excerpt.supplied.items():
        note = f"{origin}:{name} is left out, but {user} needs it, so students are given its solution"
        yield note + (f", as `{excerpt.names[name]}`." if name in excerpt.names else ".")
    for name in sorted(selection.chosen & excerpt.names.keys()):
        yield f"{origin}:{name} is called `{excerpt.names[name]}` here, because another part uses that name."
    for name in sorted(selection.chosen & selection.points.keys()):
        item = excerpt.scheme.items[name]
        if item.by_hand and item.guide and not item.rubric and item.points != selection.points[name]:
            yield f"The marking guide of {origin}:{name} is prose that was written for {item.points:g} points. Edit it."
    if excerpt.assignment.packages and len(excerpts) > 1:
        yield f"{origin} allows {', '.join(excerpt.assignment.packages)}, so every exercise here may use that."


def give_aways(course: Course, new: Assignment) -> list[str]:
    """Where one composed assignment hands students what it, or another, asks of them, and `new` has a part in that.

    The masters are read, so that later edits count.
    """
    composed = [each for each in course.with_graders() if any(each.graders.glob("test_from_*.py")) or each == new]
    masters = {each.name: read_master(each) for each in composed if each.master.exists()}
    found = []
    for giver, master in masters.items():
        statements = [each for cell in master.having(Role.SETUP) for each in statements_in(cell.source)]
        given = {_as_first_named(name): name for each in statements if not each.is_import for name in each.binds}
        for asker in masters if giver == new.name else [new.name]:
            found += [
                f"{giver} gives students `{given[_as_first_named(name)]}`, and {asker} asks for `{name}`."
                for name in masters[asker].exercises
                if _as_first_named(name) in given
            ]
    return found


def _as_first_named(name: str) -> str:
    """Less the number that `compose` adds where two parts use one name."""
    return re.sub(r"(_[2-9])+$", "", name)
