"""How the supervisor asks a student's process to run one cell."""

from json import dumps, loads
from typing import NamedTuple

# Compiled code holds these texts as constants. The student's process puts objects in their places, which therefore
# have no name by which a notebook could replace them.
BUILTINS, WATCH = "\0builtins", "\0watch"
# Tests replace the first three to feed and to watch an answer, and the compiler needs to see `super`.
UNGUARDED = frozenset(("input", "print", "open", "super", "exit", "quit"))


class Compiled(NamedTuple):
    """One of the instructor's cells, which the supervisor has compiled."""

    file: str
    code: str
    """Marshalled, in base64: the statements, and the last expression or None."""
    token: str
    """Sent back only when all of the code has run."""
    warnings: list[tuple[str, int]]
    """The compiler's, with their lines. Under nbgrader they cost a test its marks."""
    capture: list[str] | None
    """The arguments of `%%capture`."""
    uses_shell: bool
    is_hidden: bool
    """Whether the code is other than the source that students have."""


class CellRequest(NamedTuple):
    source: str
    """Of a locked cell, only what students may see."""
    own_names: list[str] | None = None
    """The builtins that the master notebook itself rebinds. Any other is put back after the cell, unless this is None."""
    locked: Compiled | None = None

    def encode(self) -> bytes:
        return dumps(self).encode()

    @classmethod
    def decode(cls, message: str) -> "CellRequest":
        source, own_names, locked = loads(message)
        return cls(source, own_names, locked and Compiled(*locked))
