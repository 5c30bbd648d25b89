"""Python files beside the master notebook that have solution regions. Students get stubs, and hand in their own."""

import re
from typing import NamedTuple

from traitlets.config import Config

from chalkgrad.errors import CourseError


class Regions(NamedTuple):
    """nbgrader's `ClearSolutions` settings. Workers cannot load nbgrader, and it clears only notebooks."""

    begin: str = "BEGIN SOLUTION"
    end: str = "END SOLUTION"
    stub: str = "# YOUR CODE HERE\nraise NotImplementedError()"

    @classmethod
    def of(cls, config: Config) -> "Regions":
        section, usual = config.ClearSolutions, cls()
        stub = section.get("code_stub", None)
        stub = stub.get("python") if isinstance(stub, dict) else stub
        return cls(
            section.get("begin_solution_delimeter", usual.begin),
            section.get("end_solution_delimeter", usual.end),
            stub if isinstance(stub, str) else usual.stub,
        )


def stubs_of(files: dict[str, bytes], regions: Regions) -> dict[str, bytes]:
    """What students get in place of those of the files that hold a solution."""
    cleared = {name: _cleared(name, data, regions) for name, data in files.items() if name.lower().endswith(".py")}
    return {name: data for name, data in cleared.items() if data != files[name]}


def _cleared(name: str, data: bytes, regions: Regions) -> bytes:
    """As bytes, so that the file keeps its encoding and its line endings."""
    kept, begun = [], 0
    for number, line in enumerate(data.splitlines(keepends=True), start=1):
        comment = b"".join(line.partition(b"#")[1:])
        begins, ends = regions.begin.encode() in comment, regions.end.encode() in comment
        if (begins and begun) or (ends and not begun):
            raise CourseError(f"The solution regions of {name} do not pair up at line {number}.")
        if begins:
            indent, ending = re.split(rb"\S", line)[0], line[len(line.rstrip(b"\r\n")) :]
            kept += [indent + each + ending for each in regions.stub.encode().splitlines()]
            begun = number
        elif ends:
            begun = 0
        elif not begun:
            kept.append(line)
    if begun:
        raise CourseError(f"The solution region at line {begun} of {name} has no `{regions.end}`.")
    return b"".join(kept)


def students_copy(name: str, folder: str, handed_in: dict[str, bytes], given: set[str]) -> bytes | None:
    """The file in its place, or else right beside the notebook, since an LMS flattens folders.

    `given` are the names of the assignment's files, of which another may belong there.
    """
    places = [name, *{name.rpartition("/")[2]} - given]
    paths = (f"{folder}/{place}".removeprefix("./") for place in places)
    return next((handed_in[path] for path in paths if path in handed_in), None)
