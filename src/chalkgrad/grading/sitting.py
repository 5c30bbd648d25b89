"""Marking the exercises of one submission so that one slip costs marks once."""

import contextlib
import inspect

from chalkgrad.grading.diagnose import diagnose
from chalkgrad.grading.judge import Attempt, Judge, earned
from chalkgrad.grading.session import Session, Workspace
from chalkgrad.marks import CheckMark, ExerciseMark
from chalkgrad.notebooks.recover import Recovered
from chalkgrad.student.messages import Kind, Reply


class Sitting:
    """One submission's exercises, in order, so that each knows which earlier ones failed."""

    def __init__(self, judge: Judge, recovered: Recovered, workspace: Workspace, for_reference: Workspace) -> None:
        self._judge, self._recovered = judge, recovered
        self._workspace, self._for_reference = workspace, for_reference
        self.session = Session(workspace, recovered.program)
        self._failed: list[str] = []
        self._ran_away: set[str] = set()

    def mark(self, name: str) -> ExerciseMark:
        kit = self._judge.kit
        program = self._recovered.program
        used = program.used_by(name) if self._failed else set()
        causes = [earlier for earlier in self._failed if earlier in used]
        attempts, note = self._attempts(name, causes)
        # A class written whole answers its later steps too, and a name can be bound in ways that no parser sees.
        answered = name in self._recovered.answers or earned(attempts) > 0
        if not all(attempt.passed for attempt in attempts):
            self._failed.append(name)
            self._judge.verify(attempts)
        if not answered:
            checks = [CheckMark(check.description, check.points, False, "not answered") for check in kit.checks[name]]
            return ExerciseMark(name, tuple(checks), answered=False)
        checks = [
            CheckMark(
                each.check.description, each.check.points, each.passed, each.reason, found.advice if found else ""
            )
            for each, found in zip(attempts, diagnose(self._judge, name, attempts), strict=True)
        ]
        return ExerciseMark(name, tuple(checks), note=note)

    def _attempts(self, name: str, causes: list[str]) -> tuple[list[Attempt], str]:
        """Judge an exercise as it stands and, if it fails, with the reference answering for the failed `causes`."""
        # Waiting again for an earlier exercise's endless loop would tell us nothing.
        own = None if self._ran_away.intersection(causes) else self._run(name, self.session)
        if own and all(attempt.passed for attempt in own):
            return own, ""
        reference = self._judge.kit.reference.answers.namespace
        helped, substituted = self._with_help(name, [each for each in causes if inspect.isfunction(reference[each])])
        notes = []
        if helped and (own is None or earned(helped) >= earned(own)):
            if own is None or earned(helped) > earned(own):
                notes.append(
                    f"Marked with a correct {_listed(substituted)} in place of yours, so that slip costs once."
                )
            own = helped
        own = own or self._run(name, self.session)
        if (blockers := [cause for cause in causes if cause not in substituted]) and not all(a.passed for a in own):
            notes.append(f"This builds on {_listed(blockers)}, which lost marks and may be what blocks it.")
        return own, " ".join(notes)

    def _with_help(self, name: str, functions: list[str]) -> tuple[list[Attempt], list[str]]:
        while functions:
            helper = Session(self._for_reference, self._judge.kit.program())
            session = Session(self._workspace, self._recovered.program, tuple(functions), helper, self.session.stopped)
            with contextlib.closing(session):
                attempts = self._run(name, session)
            calls = [call for attempt in attempts for call in attempt.calls]
            blocked = {Reply.decode(call.reply).text for call in calls if call.kind == Kind.BLOCKED}
            if blocked.isdisjoint(functions):
                return attempts, functions
            functions = [function for function in functions if function not in blocked]
        return [], []

    def _run(self, name: str, session: Session) -> list[Attempt]:
        attempts = self._judge.exercise(name, session.ask, session.start_check)
        if any(attempt.ended(Kind.RUNAWAY) for attempt in attempts):
            self._ran_away.add(name)
        # An answer that failed may have left its process in any state.
        if name in self._recovered.answers and not all(attempt.passed for attempt in attempts):
            session.close()
        return attempts

    def close(self) -> None:
        self.session.close()


def _listed(names: list[str]) -> str:
    return " and ".join(f"`{name}`" for name in names)
