"""Running code that the course itself wrote, which is trusted and so needs no process of its own."""

import contextlib
import functools
from collections.abc import Sequence
from pathlib import Path

from chalkgrad.program.program import Program
from chalkgrad.sandboxed.messages import Kind
from chalkgrad.sandboxed.namespace import Namespace, Step


class LocalRunner:
    def __init__(self, program: Program, folder: Path, remembered: int = 32) -> None:
        self._folder = folder
        self.namespace = Namespace(problems=program.problems)
        self.errors = list(filter(None, program.problems.values()))
        # The same request comes again for each student, and for each mistake that is tried.
        self._answer = functools.lru_cache(maxsize=remembered)(self.namespace.answer)
        self.load(program.steps())

    def load(self, steps: Sequence[Step]) -> None:
        with contextlib.chdir(self._folder):
            replies = [self.namespace.load(step) for step in steps]
        self.errors += [reply.text for reply in replies if reply.kind != Kind.VALUE]
        self._answer.cache_clear()

    def ask(self, request: bytes) -> bytes:
        return self._answer(request)

    def close(self) -> None:
        self._answer.cache_clear()
