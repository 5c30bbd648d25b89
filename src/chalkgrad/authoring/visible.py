"""Running an exercise's visible check on the course's own answers, with the very `selfcheck.py` that students get."""

import functools
import sys
from types import ModuleType
from typing import Any, NamedTuple
from unittest import mock

from chalkgrad.authoring.bundle import bundled
from chalkgrad.catalogue.variants import Variant, reference_program
from chalkgrad.core.record import RECORD_FILE, read_record
from chalkgrad.core.tensors import seeded_torch
from chalkgrad.core.trial import Outcome
from chalkgrad.errors import CourseError
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.notebooks.cells import CHECK_LINE, CHECK_PREFIX
from chalkgrad.notebooks.run_order import place
from chalkgrad.running.limits import Overtime, cpu_limit
from chalkgrad.running.local import LocalRunner
from chalkgrad.sandboxed.messages import Kind

_SECONDS = 10


class VisibleResult(NamedTuple):
    problem: str
    outcomes: list[Outcome]
    """On the check cell's own examples, in brief."""


@functools.cache
def _selfcheck() -> Any:
    module = ModuleType("the students' selfcheck")
    # It must not take over the kernel of an author who builds from a notebook.
    with mock.patch.dict(sys.modules, {"IPython": None}):
        exec(bundled(), vars(module))
    return module


@functools.lru_cache(maxsize=1)
def _built_record(scheme: MarkScheme) -> dict[str, Any]:
    return read_record(scheme.assignment.source / RECORD_FILE)


def visible_check(
    scheme: MarkScheme, exercise: str, variant: Variant | None = None, record: dict[str, Any] | None = None
) -> VisibleResult:
    """With `record` as its selfcheck.json, or else the one that was built."""
    statements = place(cell for cell in scheme.master.cells if cell.name == CHECK_PREFIX + exercise)
    roots = scheme.roots | {name for each in statements for name in each.statement.reads}
    answers = LocalRunner(reference_program(scheme.master, roots, variant), scheme.assignment).namespace
    helper = _selfcheck()
    session = helper.Session(answers.names, _built_record(scheme) if record is None else record, explains=False)
    answers.names.update(check=helper.check, expect=helper.expect, CheckFailed=helper.CheckFailed)
    private = "check.privately({!r}, globals())".format
    steps = [each.step for each in statements]
    steps = [step._replace(source=private(step.source)) if CHECK_LINE.match(step.source) else step for step in steps]
    earlier = getattr(helper.check, "current", None)
    try:
        # A check cell that makes a layer must give the same record in every build.
        with cpu_limit(_SECONDS), seeded_torch():
            problems = [reply.text for step in steps if (reply := answers.load(step)).kind != Kind.VALUE]
    except Overtime:
        raise CourseError(f"{variant.name if variant else exercise} does not finish its visible check.") from None
    if getattr(helper.check, "current", None) is earlier:
        raise CourseError(f"The visible check of `{exercise}` does not start: {problems[0]}")
    verdict = session.verdicts.get(exercise)
    outcomes = helper.in_brief(helper.check.current.examples.outcomes)
    return VisibleResult((verdict and verdict.problem) or "".join(problems[:1]), outcomes)
